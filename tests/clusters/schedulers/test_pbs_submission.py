"""From a script and a form to what qsub is told. Bash runs the commands, against stand-ins for the programs."""

import subprocess
from dataclasses import replace

import pytest

from clusters.schedulers import reading
from clusters.schedulers.base import Feature
from clusters.schedulers.pbs import OpenPBS, Torque
from clusters.schedulers.request import Array, Request
from clusters.schedulers.script import Expansion
from clusters.schedulers.status import JobRef
from clusters.schedulers.submission import Accepted, Dependency, JobSpec, Refused
from clusters.transport.paths import RemotePath
from clusters.transport.shell import quote

TORQUE, OPENPBS = Torque(), OpenPBS()
TOKEN = "a" * 32
QSUB = 'qsub() { [[ $* == -i ]] && echo "option requires an argument" || printf "%s\\n" "$@"; }'


def read(scheduler, *directives):
    text = "#!/bin/bash\n" + "".join(f"#PBS {line}\n" for line in directives) + "true\n"
    script = reading.read_script(text.encode(), scheduler)
    meaning, findings = reading.interpret(script.options, scheduler)
    return meaning, [*script.findings, *findings]


def spec_of(scheduler, *directives, folder="/stage/job", after=(), **form):
    meaning, _ = read(scheduler, *directives)
    request = Request(**{"name": "job", "queue": "batch", "cpus": 1} | meaning.request.given() | form)
    overridden = set(form) | ({"cpus", "gpus"} if form.keys() & {"nodes", "cpus", "gpus"} else set())
    return JobSpec(request, frozenset(overridden), meaning, RemotePath(folder), TOKEN, 1, after)


def bash(*lines):
    return subprocess.run(["bash", "-c", "\n".join(lines)], capture_output=True, text=True, check=True).stdout


def values(flag, scheduler, spec, qstat="true"):
    words = bash(QSUB, f"qstat() {{ {qstat}; }}", scheduler.submit_command(spec)).splitlines()
    return [words[position + 1] for position, word in enumerate(words) if word == flag]


@pytest.mark.parametrize(
    ("scheduler", "written", "form", "sent"),
    [
        (TORQUE, "nodes=1:ppn=2+1:ppn=8", {"cpus": 10}, "nodes=1:ppn=2+1:ppn=8"),
        (TORQUE, "nodes=2:ppn=5:ib", {"cpus": 6, "gpus": 2}, "nodes=2:ppn=3:gpus=1:ib"),
        (TORQUE, "nodes=1:ppn=4:gpus=2", {"gpus": 0}, "nodes=1:ppn=4"),
        (TORQUE, "nodes=n1:ppn=2+n2:ppn=2", {"cpus": 8}, "nodes=n1:ppn=4+n2:ppn=4"),
        (TORQUE, "nodes=2:ppn=2,pmem=1gb", {"memory_mb": 500}, "nodes=2:ppn=2 mem=1000mb"),
        (TORQUE, "nodes=1:ppn=4,mem=1gb", {"nodes": 2}, "nodes=2:ppn=2 mem=2048mb"),
        (TORQUE, "procs=8", {"cpus": 40}, "procs=40"),
        (TORQUE, "ncpus=8", {"cpus": 4}, "nodes=1:ppn=4"),
        (TORQUE, "walltime=10", {"walltime_seconds": 360005}, "walltime=100:00:05"),
        (OPENPBS, "place=pack", {"nodes": 2, "cpus": 8}, "place=pack select=2:ncpus=4:mpiprocs=4:ompthreads=1"),
        (OPENPBS, "select=1:ncpus=8:model=a", {"gpus": 1}, "select=1:ncpus=8:model=a:ngpus=1"),
        (OPENPBS, "select=2:ncpus=8:mpiprocs=2", {"cpus": 8}, "select=2:ncpus=4:mpiprocs=1"),
        (OPENPBS, "select=1:ncpus=2+1:ncpus=8", {"memory_mb": 9}, "select=1:ncpus=2:mem=9mb+1:ncpus=8:mem=9mb"),
        (OPENPBS, "ncpus=4,mem=1gb", {"cpus": 2}, "select=1:ncpus=2:mem=1024mb"),
        (OPENPBS, "nodes=2:ppn=3", {"memory_mb": 9}, "select=2:ncpus=3:mpiprocs=3:mem=9mb place=scatter"),
        (OPENPBS, "place=excl", {"nodes": 2, "cpus": 2}, "select=2:ncpus=1:mpiprocs=1:ompthreads=1 place=excl:scatter"),
        (OPENPBS, "nice=1", {"nodes": 1, "cpus": 16}, "nice=1 select=1:ncpus=16:mpiprocs=16"),
        (OPENPBS, "nice=1", {"cpus": 16, "cpus_per_task": 16}, "nice=1 select=1:ncpus=16:mpiprocs=1:ompthreads=16"),
        (TORQUE, "nice=1", {"nodes": 1, "cpus": 16}, "nice=1 nodes=1:ppn=16"),
        (TORQUE, "procs=16", {"nodes": 1}, "nodes=1:ppn=16"),
        (
            OPENPBS,
            "min_walltime=60,max_walltime=900",
            {"walltime_seconds": 30},
            "min_walltime=00:00:30 max_walltime=00:00:30",
        ),
        (OpenPBS({"gpu_resource": "gpu"}), "select=1:ncpus=1:gpu=1", {"gpus": 2}, "select=1:ncpus=1:gpu=2"),
    ],
)
def test_form_gets_exactly_its_totals_and_the_script_keeps_the_rest(scheduler, written, form, sent):
    assert values("-l", scheduler, spec_of(scheduler, f"-l {written}", **form)) == sent.split()


@pytest.mark.parametrize(
    ("scheduler", "directive", "form", "code"),
    [
        (TORQUE, "-l nodes=2:ppn=4", {"cpus": 7}, "uneven_split"),
        (OPENPBS, "-l select=2:ncpus=4", {"gpus": 3}, "uneven_split"),
        (OPENPBS, "-l select=1:ncpus=4:mpiprocs=1", {"nodes": 2}, "pbs_split_process"),
        (TORQUE, "-L tasks=2:lprocs=2", {"cpus": 8}, "pbs_fixed_by_script"),
    ],
)
def test_totals_that_cannot_be_asked_for_are_refused(scheduler, directive, form, code):
    spec = spec_of(scheduler, directive, **form)
    assert [finding.code for finding in scheduler.check(spec.request, spec.overridden, spec.reading)] == [code]


@pytest.mark.parametrize("scheduler", [TORQUE, OPENPBS])
def test_options_pass_through_unharmed_but_output_goes_to_the_log(scheduler):
    spec = spec_of(scheduler, "-v 'A=$(id) b' -o mine -M me@example.org", name="simulação 1; rm -rf ~")
    assert values("-v", scheduler, spec) == ["A=$(id) b"]
    assert values("-M", scheduler, spec) == ["me@example.org"]
    assert values("-N", scheduler, spec) == ["simulacao_1_rm_-rf"]
    assert values("-o", scheduler, spec) == [str(spec.log)]
    assert values("-o", scheduler, replace(spec, directory=RemotePath("/my jobs"))) == ["/dev/null"]


@pytest.mark.parametrize(
    ("scheduler", "array", "sent"),
    [
        (TORQUE, "0-4%2", "0-4%2"),
        (TORQUE, "1-7:3", "1,4,7"),
        (TORQUE, "0-19998:2", "0-9999"),
        (TORQUE, "200000,200001", "0-1"),
        (OPENPBS, "0-90:30%2", "0-90:30%2"),
        (OPENPBS, "1,3,8", "0-2"),
        (OPENPBS, "7", "7-8:2"),
    ],
)
def test_each_task_sees_the_index_that_the_user_wrote(scheduler, array, sent):
    spec, dialect = spec_of(scheduler, array=Array.parse(array)), scheduler.dialect
    assert values(dialect.array_option, scheduler, spec) == [sent]
    numbers = Array.parse(sent).indices
    assert tuple(scheduler.task_numbers(spec.request.array)) == numbers
    show = f"echo ${dialect.index_variable} {scheduler.task_number_word}"
    seen = bash(f"{dialect.index_variable}={numbers[-1]}", *scheduler.wrapper_header(spec), show)
    assert seen == f"{spec.request.array.indices[-1]} {numbers[-1]}\n"


def test_an_array_that_must_wait_is_created_whole():
    array = Array.parse("1-400")
    assert values("-i", TORQUE, spec_of(TORQUE, array=array, hold=True)) == ["400"]
    assert values("-i", TORQUE, spec_of(TORQUE, array=array, after=[Dependency("5", False, True, TOKEN)])) == ["400"]
    assert values("-i", TORQUE, spec_of(TORQUE, array=array)) == []
    assert values("-i", TORQUE, spec_of(TORQUE, array=Array.parse("1-9"), hold=True)) == ["9"]


def test_dependencies_join_those_of_the_script():
    after = [Dependency("5", False, True, TOKEN), Dependency("6", True, True, TOKEN)]
    spec = spec_of(TORQUE, "-W depend=afterok:1", after=after)
    assert values("-W", TORQUE, spec) == ["depend=afterok:1,afterany:5,afteranyarray:6[]"]


def test_openpbs_leaves_waiting_to_the_portal_since_it_may_never_release_a_dependant():
    assert not OPENPBS.features & {Feature.AFTER, Feature.AFTER_ANY}
    assert values("-W", OPENPBS, spec_of(OPENPBS, "-W depend=afterok:1")) == ["depend=afterok:1"]


@pytest.mark.parametrize("lines", [["-l gpus=4"], ["-l nodes=1:ppn=1:gpus=1", "-l gpus=4"]])
def test_torques_gpus_outside_nodes_count_and_give_way_to_the_form(lines):
    assert read(TORQUE, *lines)[0].request.gpus == 4
    assert "gpus=4" in values("-l", TORQUE, spec_of(TORQUE, *lines))
    assert values("-l", TORQUE, spec_of(TORQUE, *lines, gpus=2)) == ["nodes=1:ppn=1:gpus=2"]


@pytest.mark.parametrize(("is_array", "job_id"), [(False, "5"), (True, "5[]")])
def test_array_is_cancelled_under_its_bracketed_id(is_array, job_id):
    cancel = TORQUE.cancel_command(JobRef("5", TOKEN, 1, is_array))
    assert bash('timeout() { shift; echo "$@"; }', cancel) == f"qdel {job_id}\n"


@pytest.mark.parametrize(
    ("scheduler", "directive", "path"),
    [
        (TORQUE, "-o out.txt", "out.txt-3"),
        (TORQUE, "-o login:$PBS_O_WORKDIR/${PBS_JOBID}.log", "{folder}/7[3].server.log-3"),
        (TORQUE, "-o logs", "logs/sweep.o7-3"),
        (TORQUE, "-o out.txt -d sub", "{folder}/out.txt-3"),
        (TORQUE, "-o '$(id)'", "$(id)-3"),
        (TORQUE, "-o o.${PBS_JOBID%%.*}.${NOTHING:-x}", "o.7[3].x-3"),
        (TORQUE, "-o '${A:-$(id)}'", "${{A:-$(id)}}-3"),
        (TORQUE, "-o ~root/out", "/root/out-3"),
        (TORQUE, "-o /dev/null", "/dev/null"),
        (OPENPBS, "-o t_^array_index^.log", "t_3.log"),
        (OPENPBS, "-o o.$PBS_JOBID", "o.$PBS_JOBID"),
        (OPENPBS, "-o new/", "new/7[3].server.OU"),
        (OPENPBS, "-j eo -e both -o unused", "both"),
    ],
)
def test_output_of_a_task_is_named_as_the_scheduler_would_name_it(scheduler, directive, path, tmp_path):
    folder = tmp_path / "simulação 1"
    (folder / "logs").mkdir(parents=True)
    spec = spec_of(scheduler, directive, folder=folder)
    word = "".join(f'"{part.word}"' if isinstance(part, Expansion) else quote(part) for part in spec.reading.stdout)
    job = "PBS_JOBID='7[3].server' PBS_JOBNAME=sweep-3 PBS_ARRAYID=3 PBS_ARRAY_INDEX=3"
    assert bash(job, *scheduler.wrapper_header(spec), f"printf %s {word}") == path.format(folder=folder)


@pytest.mark.parametrize(
    ("scheduler", "directive", "level", "spelling"),
    [
        (TORQUE, "-J 1-4", "refuse", "-t 1-4"),
        (TORQUE, "-t 1-9:2", "refuse", "-t 1,3,5,7,9"),
        (TORQUE, "-l nodes=1,ppn=4", "warn", "-l nodes=1:ppn=4"),
        (TORQUE, "-l mem=1.5gb", "refuse", "-l mem=1536mb"),
        (TORQUE, "-l waltime=1:00:00", "warn", "-l walltime=1:00:00"),
        (TORQUE, "-l nodes=1, mem=1gb", "refuse", "-l nodes=1,mem=1gb"),
        (TORQUE, "--job-name=x", "refuse", "-N x"),
        (TORQUE, "-l nodes=1 mem=1gb", "warn", "-l mem=1gb"),
        (TORQUE, "-l walltime=1:30", "warn", "-l walltime=1:30:00"),
        (TORQUE, "-l walltime", "refuse", "-l walltime=01:30:00"),
        (TORQUE, "-p 2000", "refuse", "-p 0"),
        (TORQUE, "-c 4", "refuse", "-c n"),
        (OPENPBS, "-c 4", "refuse", "-c n"),
        (OPENPBS, "-W depend=afterokarray:5", "refuse", "-W depend=afterok:1234"),
        (OPENPBS, "-J 1,3", "refuse", "-J 1-3:2"),
        (OPENPBS, "-N my job", "refuse", "-N my_job"),
        (OPENPBS, "-l walltime=2:01:00:00", "refuse", "-l walltime=49:00:00"),
        (OPENPBS, "-l nodes=1:ppn=2:gpus=1", "refuse", "-l select=1:ncpus=2:mpiprocs=2:ngpus=1"),
        (OPENPBS, "-l select=1:ncpus=2,ncpus=2", "refuse", "-l select=1:ncpus=2"),
        (
            OPENPBS,
            "-l select=1:ncpus=2+1:ncpus=8,mem=1gb",
            "refuse",
            "-l select=1:ncpus=2:mem=512mb+1:ncpus=8:mem=512mb",
        ),
        (OPENPBS, "-l select=2:ncpus=8:mem=1.5gb", "refuse", "-l select=2:ncpus=8:mem=1536mb"),
        (OPENPBS, "-l select=3:ncpus=8:walltime=1:00:00", "refuse", "-l select=3:ncpus=8,walltime=1:00:00"),
        (OPENPBS, "-l nodes=3,ppn=6", "warn", "-l select=3:ncpus=6:mpiprocs=6"),
        (TORQUE, "-l nodes=3,ppn=6", "warn", "-l nodes=3:ppn=6"),
        (TORQUE, "-l nodes=2:ppn=8:mem=1.5gb", "refuse", "-l nodes=2:ppn=8,mem=3072mb"),
        (TORQUE, "-l select=2:ncpus=8:ngpus=2", "warn", "-l nodes=2:ppn=8:gpus=2"),
        (TORQUE, "-l nodes=1:ppn=6,gpus=2", "warn", "-l nodes=1:ppn=6:gpus=2"),
        (OPENPBS, "\u2013q long", "refuse", "-q long"),
    ],
)
def test_mistake_is_named_with_a_spelling_that_works(scheduler, directive, level, spelling):
    (finding,) = read(scheduler, directive)[1]
    assert (finding.level, finding.line, finding.values["spelling"]) == (level, 2, spelling)
    assert read(scheduler, spelling)[1] == []


@pytest.mark.parametrize(
    ("directive", "code"), [("-z", "option_dropped"), ("-W block=true", "option_dropped"), ("-I", "option_unusable")]
)
def test_options_that_block_or_hide_the_id_are_stopped(directive, code):
    meaning, findings = read(OPENPBS, directive)
    assert [finding.code for finding in findings] == [code]
    assert code == "option_unusable" or not meaning.options


def test_resources_that_a_torque_site_adds_are_accepted():
    assert read(TORQUE, "-l scratch=1")[1][0].code == "left_to_scheduler"
    assert read(Torque({"extra_resources": "matlab,scratch"}), "-l scratch=1")[1] == []


@pytest.mark.parametrize(("scheduler", "written"), [(OPENPBS, "select=2:ncpus=8"), (TORQUE, "nodes=2:ppn=8")])
def test_refusal_points_at_the_faulty_setting(scheduler, written):
    (finding,) = read(scheduler, f"-l {written}:mem=1.5gb")[1]
    assert finding.values["value"] == "mem=1.5gb"


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("walltime=60", "walltime=60 place=scatter select=1:ncpus=1"),
        ("ncpus=2,mem=1gb", "place=scatter select=1:ncpus=2:mem=1gb"),
        ("ngpus=1,host=n1", "place=scatter select=1:ncpus=1:host=n1:ngpus=1"),
        ("nodes=1:ppn=2", "place=scatter select=1:ncpus=2:mpiprocs=2"),
        ("nodes=2,ncpus=4,mem=1gb", "place=scatter select=2:ncpus=2:mem=512mb"),
        ("nodes=1:ppn=2+1:ppn=8", "place=scatter select=1:ncpus=2:mpiprocs=2+1:ncpus=8:mpiprocs=8"),
        ("nodes=1#excl", "select=1:ncpus=1 place=scatter:excl"),
        ("select=2:ncpus=3", "select=2:ncpus=3 place=scatter"),
    ],
)
def test_place_always_goes_with_a_select(written, sent):
    assert values("-l", OPENPBS, spec_of(OPENPBS, f"-l {written}", "-l place=scatter")) == sent.split()


@pytest.mark.parametrize("scheduler", [TORQUE, OPENPBS])
@pytest.mark.parametrize(
    ("written", "sent"), [("-l wd", ["wd"]), ("-l wd,jobfs=1gb", ["wd", "jobfs=1gb"]), ("-G 2", ["2"])]
)
def test_what_a_site_may_have_added_is_left_to_the_scheduler(scheduler, written, sent):
    assert {(each.level, each.code) for each in read(scheduler, written)[1]} == {("warn", "left_to_scheduler")}
    assert values(written[:2], scheduler, spec_of(scheduler, written)) == sent


@pytest.mark.parametrize(
    ("scheduler", "directives", "counted"),
    [
        (OPENPBS, ["-l NCPUS=64,Walltime=60"], {"cpus": 64, "walltime_seconds": 60}),
        (OPENPBS, ["-l min_walltime=60,max_walltime=900"], {"walltime_seconds": 900}),
        (OPENPBS, ["-l preempt_targets=Queue=a,Queue=b"], {}),
        (TORQUE, ["-L tasks=2:lprocs=4:gpus=1", "-L tasks=1"], {"cpus": 9, "gpus": 2}),
    ],
)
def test_all_that_a_job_may_get_is_counted(scheduler, directives, counted):
    meaning, findings = read(scheduler, *directives)
    assert (meaning.request.given(), findings) == (counted, [])


@pytest.mark.parametrize(
    ("written", "seen"), [("walltime=60", ""), ("select=1:ncpus=4", "7"), ("select=1:mpiprocs=1:ompthreads=7", "7")]
)
def test_openpbs_chooses_the_number_of_threads_only_from_the_scripts_own_words(written, seen):
    header = OPENPBS.wrapper_header(spec_of(OPENPBS, f"-l {written}", nodes=1, cpus=16))
    assert bash("OMP_NUM_THREADS=7", *header, "echo $OMP_NUM_THREADS") == f"{seen}\n"


@pytest.mark.parametrize("directive", ["-k oe", "-R oe"])
def test_an_output_option_that_is_left_out_is_named(directive):
    assert [finding.values["option"] for finding in read(OPENPBS, directive)[1]] == [directive]


def test_a_scripts_throttle_goes_with_the_forms_array():
    assert values("-J", OPENPBS, spec_of(OPENPBS, "-W max_run_subjobs=2", array=Array.parse("1-9"))) == ["1-9%2"]


def test_an_interactive_job_waits_for_what_its_directives_say():
    assert "depend=afterok:5" in TORQUE.interactive_command(spec_of(TORQUE, "-W depend=afterok:5"))


@pytest.mark.parametrize(("server", "outcome"), [("alias", Accepted), ("elsewhere", Refused)])
def test_a_job_for_another_server_is_not_sent_to_this_one(run, server, outcome):
    qstat = '[[ $3 == elsewhere ]] && echo "Server: two" || echo "Server: one"'
    answer = run(OPENPBS.submit_command(spec_of(OPENPBS, f"-q long@{server}")), qstat=qstat, qsub="echo 5.one")
    assert type(OPENPBS.parse_submit(answer)) is outcome
