"""The scheduler is asked for what the user meant, and for nothing that nobody said."""

import shlex
from dataclasses import asdict

import pytest
from django.utils import timezone

from clusters.models import ClusterStatus
from clusters.schedulers.status import Overview, QueueInfo
from tests.support.researcher import upload

HOUR = 3600


@pytest.fixture
def tells(cluster):
    """What Slurm has said of itself."""
    cluster.scheduler = "slurm"
    cluster.save()

    def note(**facts):
        hours = {"pequena": 2, "media": 120, "grande": 720, "gpuparalela": 120}
        queues = [
            QueueInfo(
                name, is_default=name == "pequena", limits={"max_walltime_seconds": most * HOUR}, cpus_per_node=16
            )
            for name, most in hours.items()
        ]
        values = {"overview": asdict(Overview(queues, [], **facts)), "overview_at": timezone.now()}
        ClusterStatus.objects.update_or_create(cluster=cluster, defaults=values | {"asked_at": timezone.now()})

    note()
    return note


def flags(researcher, directives="", script="true", **body):
    check = researcher.checks(f"#!/bin/bash\n#SBATCH {directives}\n{script}", **body)
    assert check["ok"], check["findings"]
    words = shlex.split(check["texts"]["command"].partition(" sbatch ")[2])[:-1]
    own = ("--parsable", "--chdir", "--open-mode", "--output", "--error", "--job-name")
    return " ".join(word for word in words if not word.startswith(own))


def refusals(researcher, directives="", **body):
    findings = researcher.checks(f"#!/bin/bash\n#SBATCH {directives}\ntrue", **body)["findings"]
    return " ".join(each["message"] for each in findings if each["level"] == "refuse")


@pytest.mark.parametrize(
    ("directives", "script", "body", "expected"),
    [
        ("", "true", {}, ""),
        ("", "./threads", {"cpus": 16}, "--ntasks=16 --cpus-per-task=1 --nodes=1"),
        ("", "mpirun ./ranks", {"cpus": 16}, "--ntasks=16 --cpus-per-task=1 --nodes=1"),
        ("-c 4", "./threads", {"cpus": 8}, "--ntasks=1 --cpus-per-task=8 --nodes=1"),
        ("-n 1", "srun ./threads", {"cpus": 8}, "--ntasks=1 --cpus-per-task=8 --nodes=1"),
        ("-c 4", "mpirun ./both", {"cpus": 32}, "--ntasks=8 --cpus-per-task=4"),
        ("-n 4", "srun ./ranks", {"cpus": 32}, "--ntasks=32 --cpus-per-task=1"),
        ("", "mpirun ./ranks", {"cpus": 32, "cpus_per_task": 1}, "--ntasks=32 --cpus-per-task=1"),
        ("-p pequena,media", "true", {}, "--partition=pequena,media"),
        ("-p pequena,media,grande -t 5:00:00", "true", {}, "--time=5:00:00 --partition=media,grande"),
        ("", "true", {"queue": "pequena"}, "--partition=pequena"),
        ("", "x", {"application": "gpuparalela"}, "--ntasks=2 --cpus-per-task=1 --nodes=1 --partition=gpuparalela"),
        ("--gres=gpu=2", "true", {}, "--gres=gpu:2"),
        ("--gpus=h100", "true", {"gpus": 2}, "--gres=gpu:h100:2"),
        ("--gres=gpu:1g.10gb+me:1", "true", {"gpus": 2}, "--gres=gpu:1g.10gb+me:2"),
        ("--uenv prgenv:1 --mount=a --mount=b", "true", {}, "--uenv=prgenv:1 --mount=a --mount=b"),
        ("-n1 hetjob -n3 -pmedia", "true", {"hold": True}, "--ntasks=1 --hold : --ntasks=3 --partition=media --hold"),
    ],
)  # fmt: skip
def test_sbatch_gets_these_flags_and_no_others(ada, tells, directives, script, body, expected):
    assert flags(ada, directives, script, **body) == expected


def test_an_administrators_default_and_tighter_cap_are_sent(ada, cluster, tells):
    cluster.applications.update(max_walltime_seconds=90 * 60)
    assert flags(ada) == "--time=01:30:00"
    assert "(120 h)" not in ada.opens("/submit/")
    cluster.queues.update(default_walltime_seconds=600)
    assert flags(ada) == "--time=00:10:00"


def test_a_site_that_routes_jobs_gets_no_queue_or_time_unless_the_application_is_kept_to_some(ada, cluster, tells):
    tells(routes_jobs=True)
    assert flags(ada) == ""
    assert flags(ada, application="gpuserial") == "--partition=pequena"
    cluster.applications.update(max_walltime_seconds=HOUR)
    assert flags(ada) == "--time=01:00:00"


def test_a_qos_lifts_the_schedulers_limit_but_not_an_administrators(ada, cluster, tells):
    tells(exemptions={"long": ["max_walltime_seconds"]})
    assert flags(ada, "--qos=long -t 3:00:00") == "--qos=long --time=3:00:00"
    assert "up to 2 h" in refusals(ada, "--qos=high -t 3:00:00")
    cluster.queues.update(max_walltime_seconds=HOUR)
    assert "up to 1 h" in refusals(ada, "--qos=long -t 3:00:00")


@pytest.mark.parametrize(
    ("directives", "body", "message"),
    [
        ("", {"cpus": 17}, "needs 17 CPUs on one node, and those of pequena have at most 16"),
        ("-n 1 hetjob -c 17", {}, "needs 17 CPUs on one node"),
        ("--ntasks-per-node=17", {}, "needs 17 CPUs on one node"),
        ("-c 17", {}, "needs 17 CPUs on one node"),
        ("--array=1-1001", {}, "indices up to 1000, not 1001"),
        ("--gpus-per-task=1", {}, "does not take --gpus-per-task alone"),
        ("--mem-per-gpu=1G", {}, "does not take --mem-per-gpu alone"),
        ("-N 1,2", {}, "has Slurm 22.05.8, which does not take --nodes=1,2"),
        ("-M other", {}, "could not follow a job on the Slurm cluster “other”"),
        ("--project=x", {}, "Did you mean --account=...?"),
        ("-n 6 hetjob -n 6", {"application": "gpuparalela"}, "allows 2 to 10 CPUs, not 12"),
        ("-n 1 hetjob -n 1 -p nowhere", {}, "has no queue “nowhere”"),
        ("-n 1 hetjob -n 1", {"cpus": 4}, "in the directives of each part"),
        ("-n 1 hetjob -n 1", {"array": "1-2"}, "cannot be an array"),
        ("-n 2 --tres-per-task=cpu=8,gres/gpu=1", {"application": "gpuparalela"}, "allows 2 to 10 CPUs, not 16"),
    ],
)
def test_what_the_cluster_would_refuse_is_refused(ada, tells, directives, body, message):
    tells(version="22.05.8", max_array_index=1000, name="lab")
    assert message in refusals(ada, directives, **body)


@pytest.mark.parametrize(
    "directives",
    ["-N 1,2", "-M lab", "--project=x", "--gpus-per-task=1 -n 2", "-N 1-3 -n 40", "-n 1 hetjob -n 64", "-O -N 1 -n 32"],
)
def test_what_this_cluster_takes_is_taken_without_a_word(ada, tells, directives):
    tells(version="24.11.5", name="lab", known_options=["project"])
    assert ada.checks(f"#!/bin/bash\n#SBATCH {directives}\ntrue")["findings"] == []


def test_a_queues_limits_count_the_parts_that_are_in_it(ada, cluster, tells):
    cluster.queues.filter(name="pequena").update(max_cpus=4)
    assert refusals(ada, "-n 3 hetjob -n 3 -p media") == ""
    assert "The queue pequena allows up to 4 CPUs, not 6" in refusals(ada, "-n 3 hetjob -n 3")


def test_burst_buffer_lines_reach_the_controller_in_their_part(ada, tells):
    script = "#!/bin/bash\n#SBATCH -n 1\n#DW jobdw capacity=1GB\n#SBATCH hetjob\n#BB name=a\ntrue\n#DW late"
    wrapper = ada.checks(script)["texts"]["wrapper"]
    assert wrapper.startswith("#!/bin/bash\n#DW jobdw capacity=1GB\n#SBATCH hetjob\n#BB name=a\nportal_")


@pytest.mark.parametrize(
    ("name", "application", "directive", "interpreter"),
    [
        ("sum.py", "script", "", "python3"),
        ("SUM.PY", "script", "#SBATCH -t 5", "python3"),
        ("plot.R", "gpuserial", "", "Rscript"),
        ("job.sh", "gpuserial", "", "bash"),
        ("job", "gpuserial", "", "python3"),
        ("job", "gpuserial", "#SBATCH -t 5", "bash"),
    ],
)
def test_without_a_shebang_a_script_runs_in_the_language_of_its_name(
    ada, tells, name, application, directive, interpreter
):
    [finding] = ada.checks(script_file=upload(name, f"{directive}\nx"), application=application)["findings"]
    assert finding["message"] == f"The script has no #! line, so it runs under {interpreter}."


def test_an_applications_own_python_is_kept_and_a_name_that_does_not_tell_is_refused(ada, cluster):
    cluster.applications.update(default_interpreter="/opt/conda/bin/python -u")
    assert "under /opt/conda/bin/python -u" in ada.checks(script_file=upload("a.py", "x"))["findings"][0]["message"]
    assert ada.checks(script_file=upload("a.m", "x"))["findings"][0]["code"] == "no_interpreter"


@pytest.mark.parametrize(
    ("script", "body", "threads"),
    [
        ("", {}, 1),
        ("", {"cpus": 4}, 4),
        ("false && time mpirun x", {"cpus": 4}, 1),
        ("echo -n '' # no mpirun", {"cpus": 4}, 4),
        (": run it without mpirun", {"cpus": 4}, 4),
        ("", {"cpus": 4, "cpus_per_task": 2}, 2),
    ],
)
def test_a_program_starts_as_many_threads_as_it_has_cpus(ada, monkeypatch, script, body, threads):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert ada.reads(ada.runs(f"{script}\necho $OMP_NUM_THREADS", **body)) == f"{threads}\n"


def test_a_range_of_nodes_is_narrowed_to_the_limits(ada, tells):
    assert flags(ada, "-N 1-9 --ntasks-per-node=4", application="gpuparalela").startswith("--nodes=1-2 ")


@pytest.mark.parametrize(("script", "codes"), [("train $optimiser", ["unused_columns"]), ("train $adam", [])])
def test_a_table_of_words_whose_names_the_script_lacks_is_asked_about(ada, tells, script, codes):
    assert [each["code"] for each in ada.checks(f"#!/bin/sh\n{script}", sweep="adam\nsgd\nlion")["findings"]] == codes
