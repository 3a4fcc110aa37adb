"""What is checked before a job exists."""

import pytest

from tests.support.researcher import upload


@pytest.fixture(autouse=True)
def _on_slurm(cluster):
    cluster.scheduler = "slurm"
    cluster.save()


def refusal(answer):
    assert answer.status_code == 400, answer.content
    [(field, [message])] = answer.json().items()
    return field, message


@pytest.mark.parametrize(
    ("body", "field", "message"),
    [
        (
            {"application": "gpuparalela", "cpus": 11},
            "cpus",
            "The application gpuparalela allows 2 to 10 CPUs, not 11.",
        ),
        ({"application": "gpuparalela", "cpus": 1}, "cpus", "allows 2 to 10 CPUs, not 1."),
        ({"application": "gpuparalela", "gpus": 5}, "gpus", "allows 0 to 4 GPUs, not 5."),
        ({"application": "gpuserial", "cpus": 2}, "cpus", "The application gpuserial allows 1 CPU, not 2."),
        ({"application": "gpuserial", "gpus": 1}, "gpus", "allows 0 GPUs, not 1."),
        (
            {"application": "gpuserial", "queue": "pequena", "walltime_seconds": 10800},
            "walltime_seconds",
            "The queue pequena allows a wall time of up to 2 h, not 3 h. It would fit in: media, grande.",
        ),
        ({"application": "gpuserial", "queue": "gpuparalela"}, "queue", "Choose among: pequena, media, grande."),
        ({"application": "matlab"}, "application", "Choose among: gpuparalela, gpuserial, script."),
        ({"cpus": 0}, "cpus", "allows 1 or more CPUs, not 0."),
        ({"application": "gpuparalela", "cpus": 0}, "cpus", "allows 2 to 10 CPUs, not 0."),
        ({"cpus": 5, "cpus_per_task": 2}, "cpus", "give a multiple of that, not 5"),
        ({"name": None}, "name", "required"),
        ({"name": "  "}, "name", "blank"),
        ({"name": "a\n#SBATCH -n 99"}, "name", "one line"),
        ({"array": "5-1"}, "array", "Write indices like"),
        ({"array": "0-999999999"}, "array", "at most 50000 tasks"),
        ({"walltime": 60}, "walltime", "no such field"),
        ({"script": " \n"}, "script", "The script is empty."),
        ({"script": None}, "script", "Give a script"),
        ({"script": None, "script_file": upload("job.sh", "")}, "script", "The script is empty."),
        ({"script": None, "script_file": upload("a.out", b"\x7fELF\0\1")}, "script", "not plain text"),
        ({"script": None, "script_file": upload("job.sh", "echo".encode("utf-16"))}, "script", "save a UTF-16"),
        ({"script": None, "script_file": upload("job.sh", "#" * (4 * 2**20 + 1))}, "script", "at most 4 MB"),
        ({"script": None, "script_path": "~/gone.sh"}, "script_path", "/home/gone.sh does not exist."),
        ({"script_path": "job.sh"}, "script", "More than one script"),
        ({"files": [upload("input", "1"), upload("input", "2")]}, "files", "Two files are named “input”"),
        ({"files": [upload(".portal", "1")]}, "files", "cannot be named “.portal”"),
        ({"files": [upload("é" * 200, "1")]}, "files", "cannot be named"),
        ({"script": None, "script_file": [upload("a.sh", "true"), upload("b.sh", "true")]}, "script_file", "only once"),
        ({"file_paths": ["missing.dat"]}, "file_paths", "/home/missing.dat does not exist."),
        ({"file_paths": ["~"]}, "file_paths", "holds the job's own folder"),
        ({"workdir": "nowhere"}, "workdir", "does not exist."),
        ({"workdir": "~", "files": [upload(".bash_profile", "1")]}, "files", ".bash_profile is there already"),
        ({"extra_directives": "--mem=lots"}, "extra_directives", "Slurm does not accept “lots” for --mem"),
        ({"application": "gpuserial", "extra_directives": "#SBATCH -n 2"}, "extra_directives", "allows 1 CPU, not 2."),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_makes_no_job(ada, body, field, message):
    refused_field, refused_message = refusal(ada.sends(**{"script": "true"} | body))
    assert refused_field == field
    assert message in refused_message
    assert not ada.user.jobs.exists()
    assert not ada.user.uploads.exists()


def test_directives_cannot_get_round_the_limits_but_the_form_can_bring_them_within(ada):
    script = "#!/bin/bash\n#SBATCH -n 4 -c 3\ntrue"
    assert refusal(ada.sends(script, application="gpuparalela")) == (
        "cpus",
        "Line 2: The application gpuparalela allows 2 to 10 CPUs, not 12.",
    )
    check = ada.checks(script, application="gpuparalela", cpus=6)
    assert (check["ok"], check["directives"], check["request"]["cpus"]) == (True, {"cpus": 12}, 6)


def test_defaults_fill_what_neither_the_form_nor_the_script_sets(ada, cluster):
    request = {"queue": "gpuparalela", "nodes": 1, "cpus": 2, "gpus": 0, "walltime_seconds": 120 * 3600}
    assert ada.checks("1", application="gpuparalela")["request"] == request
    cluster.queues.update(default_walltime_seconds=600)
    assert ada.checks("1")["request"] == {"queue": "pequena", "cpus": 1, "gpus": 0, "walltime_seconds": 600}


def test_memory_per_cpu_follows_an_override_of_the_cpus(ada):
    assert ada.checks("#SBATCH -n 8 --mem-per-cpu=1G", cpus=2)["request"]["memory_mb"] == 2048


@pytest.mark.parametrize(("script", "interpreter"), [("print(1)", "python3"), ("#SBATCH -t 5\necho 1", "bash")])
def test_without_a_shebang_directives_mean_bash_and_else_the_default_applies(ada, script, interpreter):
    [finding] = ada.checks(script, application="gpuserial")["findings"]
    assert finding["message"] == f"The script has no #! line, so it runs under {interpreter}."


def test_closed_queues_and_those_of_other_groups_are_refused_and_never_the_default(ada, cluster):
    cluster.queues.filter(name="pequena").update(is_open=False)
    cluster.queues.filter(name="media").update(groups="physics, chemistry")
    cluster.queues.filter(name="grande").update(groups="physics, ada")
    assert "is closed. Choose among: grande, gpuparalela." in refusal(ada.sends("true", queue="pequena"))[1]
    assert "only for the groups physics, chemistry" in refusal(ada.sends("#SBATCH -p media"))[1]
    assert ada.checks("true")["request"]["queue"] == "grande"


def test_the_cap_on_unfinished_jobs_is_for_each_user_and_queue(ada, eve, cluster):
    cluster.queues.update(max_jobs_per_user=2)
    first, _ = ada.submits("true"), ada.submits("true")
    assert "allows each user 2 unfinished jobs" in refusal(ada.sends("true"))[1]
    assert ada.sends("true", queue="media").status_code == eve.sends("true").status_code == 201
    ada.asks("cancel", first)
    assert ada.sends("true").status_code == 201


def test_a_required_account_is_asked_for_with_the_users_own(ada, cluster):
    cluster.requires_account = True
    cluster.save()
    ada.user.registrations.update(accounts=["climate", "ocean"])
    assert refusal(ada.sends("true")) == (
        "account",
        "This cluster needs an account to charge the job to. Yours: climate, ocean.",
    )
    assert '<option value="ocean">' in ada.opens("/submit/gpu/script/")
    assert ada.checks("#SBATCH -A ocean")["ok"]


def test_a_queues_own_directives_come_before_the_scripts(ada, cluster):
    cluster.queues.update(extra_directives="--mem=2G\n#SBATCH -t 10")
    check = ada.checks("#!/bin/sh\n#SBATCH -t 20")
    assert (check["request"]["memory_mb"], check["request"]["walltime_seconds"]) == (2048, 1200)
    assert check["directives"] == {"walltime_seconds": 1200}


def test_a_check_needs_no_registration_but_a_job_does(ada):
    ada.user.registrations.update(is_active=False)
    assert ada.checks("true")["ok"]
    assert "is not registered" in refusal(ada.sends("true"))[1]


def test_a_script_that_asks_for_all_time_and_memory_gets_the_most_that_the_queue_allows(ada, cluster):
    cluster.queues.update(default_walltime_seconds=600, max_memory_mb=2000)
    command = ada.checks("#!/bin/sh\n#SBATCH -t 0 --mem=0")["texts"]["command"]
    assert "--time=02:00:00" in command and "--mem=2000M" in command


def test_a_dry_run_looks_at_the_files_too(ada):
    assert [ada.checks("true", file_paths=["missing"], dry_run=dry)["ok"] for dry in (False, True)] == [True, False]
