"""The commands run in a real bash, against stand-ins for Grid Engine's programs."""

import sys
from dataclasses import replace

import pytest

from clusters.schedulers import reading
from clusters.schedulers.findings import Level
from clusters.schedulers.gridengine import GridEngine
from clusters.schedulers.request import Array
from clusters.schedulers.script import Expansion
from clusters.schedulers.status import JobRef
from clusters.schedulers.submission import Accepted, Dependency, JobSpec, Refused
from clusters.transport.paths import RemotePath
from clusters.transport.shell import quote
from tests.support import recordings

TOKEN = "ab" * 16
# It knows no load values when it verifies, and has 8G on its only node.
VERIFYING_QSUB = """
case " $* " in
    *" -w n "*) echo "$*" >>submitted; echo 7; exit ;;
    *" -w e "*) echo "Unable to run job: error: no suitable queues" >&2 ;;
    *" mem_free="*) echo "job requests unknown resource (mem_free)" ;;
    *" scratch="*) echo "job requests unknown resource (scratch)" ;;
    *" gpu="*) echo "job requests unknown resource (gpu)" ;;
    *" mem_total=1T "*) echo "it offers only hl:mem_total=8G" ;;
    *) echo "verification: found suitable queue(s)"; exit ;;
esac
exit 1
"""
QHOST = '[[ $2 == gpu ]] && echo "hc:gpu=4" || echo "hl:$2=8G"'
# As qrsh_starter on a busy node: the command gets a process group at once, and the terminal a while later.
LATE_STARTER = """
import os, subprocess, sys, time
os.setsid()
terminal = os.open(os.ttyname(os.openpty()[1]), os.O_RDWR)
job = subprocess.Popen(sys.argv[sys.argv.index("/bin/sh") :], process_group=0)
time.sleep(0.5)
print("handing over", flush=True)
os.tcsetpgrp(terminal, job.pid)
job.wait(20)
"""


@pytest.fixture
def flags(run):
    def flags(*directives, site=None, **form):
        engine = GridEngine(site)
        return "|" + run(engine.submit_command(spec(engine, *directives, **form)), qsub='printf "%s|" "$@"').text

    return flags


def read(engine, *directives):
    script = reading.read_script("\n#$ ".join(["#!/bin/bash", *directives]).encode(), engine)
    meaning, findings = reading.interpret(script.options, engine)
    return meaning, [*script.findings, *findings]


def spec(engine, *directives, folder="/stage/a:b ç", dependencies=(), **form):
    meaning, _ = read(engine, *directives)
    request = replace(meaning.request, **form)
    return JobSpec(request, frozenset(form), meaning, RemotePath(folder), TOKEN, 1, dependencies)


def test_only_the_wrapper_is_submitted_and_it_is_verified(flags):
    words = flags("-o mine -e errors -S /bin/csh -sync y -w n")
    assert words == (
        f"|-cwd|-o|.portal/{TOKEN}/log|-j|y|-S|/bin/bash|-b|n|-sync|n|-now|n|-C||-terse|-w|e|.portal/{TOKEN}/job.1|"
    )


def test_an_interactive_jobs_shell_starts_only_once_it_has_the_terminal(run):
    engine = GridEngine()
    script = f"SHELL=shell; {engine.interactive_command(spec(engine))}"
    qrsh = f'{quote(sys.executable)} -c {quote(LATE_STARTER)} "$@"'
    assert run(script, qrsh=qrsh, shell='echo "shell $*"').text == "handing over\nshell -l\n"


def test_folder_with_a_dollar_is_not_given_to_grid_engine(flags):
    assert "|-wd|/|-o|/dev/null|" in flags(folder="/stage/$USER")


def test_options_that_the_portal_does_not_model_pass_through(flags):
    words = flags("-P big -pe mpi* 4-8 -soft -l arch=x", "-l h=node1 -v A=1", '-v "B=$(x) y"')
    assert words.startswith("|-P|big|-pe|mpi*|4-8|-soft|-l|arch=x|-hard|-l|hostname=node1|-v|A=1|-v|B=$(x) y|")


def test_form_replaces_the_scripts_values_and_keeps_its_environment(flags):
    script = ("-q long -A a -pe orte 8 -l h_rt=60,h_vmem=9G,gpu=4 -t 1-9 -tc 3",)
    form = {"cpus": 3, "gpus": 1, "memory_mb": 1000, "walltime_seconds": 5400, "array": Array.parse("2-6:2")}
    assert flags(*script, queue="short", account="b", **form).startswith(
        "|-q|short|-A|b|-pe|orte|3|-l|gpu=1|-l|h_vmem=341334K|-l|h_rt=1:30:00|-t|2-6:2|-cwd|"
    )


def test_chosen_queue_keeps_the_scripts_hosts(flags):
    assert flags("-q *@@big,long@node1", queue="short").startswith("|-q|short@@big|-cwd|")


@pytest.mark.parametrize(
    ("name", "given"), [("simulação 1; rm -rf ~", "simulacao_1_rm_-rf_"), ("16S", "job_16S"), ("none", "job_none")]
)
def test_any_name_becomes_one_that_is_accepted(flags, name, given):
    assert flags(name=name).startswith(f"|-N|{given}|")


@pytest.mark.parametrize(
    ("array", "words"), [("0-4%2", "1-5:1|-tc|2"), ("1,3,8", "1-3:1"), ("5", "5-5:1"), ("1-10000", "1-10000:1")]
)
def test_array_is_renumbered_only_when_it_is_not_one_range_from_one_up(flags, array, words):
    assert flags(array=Array.parse(array)).startswith(f"|-t|{words}|-cwd|")


def test_dependencies_join_the_scripts_own(flags):
    assert "|-hold_jid|prepare,12|" in flags("-hold_jid prepare", dependencies=[Dependency("12", True, True, TOKEN)])


@pytest.mark.parametrize(
    ("site", "form", "words"),
    [
        ({}, {"cpus": 1}, "|-cwd|"),
        ({"single_node_pe": "threads"}, {"cpus": 4}, "|-pe|threads|4|"),
        ({}, {"nodes": 2, "cpus": 8, "memory_mb": 4096}, "|-pe|mpi|8|-l|h_vmem=1024M|"),
        ({"fixed_pes": "mpi2=2,mpi4=4"}, {"nodes": 2, "cpus": 8}, "|-pe|mpi4|8|"),
        ({"gpu_resource": "ngpus", "gpus_per": "slot"}, {"cpus": 2, "gpus": 4}, "|-pe|smp|2|-l|ngpus=2|"),
        ({"memory_resource": "mem", "memory_per": "job"}, {"cpus": 2, "memory_mb": 64}, "|-pe|smp|2|-l|mem=64M|"),
    ],
)
def test_request_uses_the_sites_names(flags, site, form, words):
    assert flags(site=site, **form).startswith(words)


@pytest.mark.parametrize(
    ("site", "form", "said"),
    [
        ({"multi_node_pe": ""}, {"nodes": 2, "cpus": 2}, [(Level.REFUSE, "nodes")]),
        ({}, {"nodes": 4, "cpus": 2}, [(Level.REFUSE, "nodes")]),
        ({}, {"nodes": 2, "cpus": 4}, [(Level.WARN, "nodes")]),
        ({"fixed_pes": "mpi2=2"}, {"nodes": 2, "cpus": 4}, []),
        ({"gpus_per": "slot"}, {"cpus": 4, "gpus": 1}, [(Level.REFUSE, "gpus")]),
        ({"gpu_resource": ""}, {"gpus": 1}, [(Level.REFUSE, "gpus")]),
        ({}, {"account": "a/b"}, [(Level.REFUSE, "account")]),
    ],
)
def test_what_cannot_be_given_exactly_is_said(site, form, said):
    engine = GridEngine(site)
    job = spec(engine, **form)
    assert [(found.level, found.field) for found in engine.check(job.request, job.overridden, job.reading)] == said


def test_job_that_asks_for_load_values_is_submitted_once_with_all_of_them(run, tmp_path):
    engine = GridEngine()
    answer = run(engine.submit_command(spec(engine, "-l mf=1G,scratch=1G")), qsub=VERIFYING_QSUB, qhost=QHOST)
    assert engine.parse_submit(answer) == Accepted("7")
    [submitted] = (tmp_path / "submitted").read_text().splitlines()
    assert submitted.startswith("-l mem_free=1G -l scratch=1G ")


@pytest.mark.parametrize(("asked", "why"), [("mem_free=1T", "offers only"), ("gpu=1", "unknown resource (gpu)")])
def test_job_that_could_never_start_is_refused_with_the_reason(run, asked, why):
    engine = GridEngine()
    answer = run(engine.submit_command(spec(engine, f"-l {asked}")), qsub=VERIFYING_QSUB, qhost=QHOST)
    outcome = engine.parse_submit(answer)
    assert isinstance(outcome, Refused)
    assert why in outcome.message


def test_accounting_of_a_thousand_jobs_is_one_pass_that_keeps_only_them(run, tmp_path):
    cases = ("finished-exit-0", "finished-exit-3", "walltime-killed")
    (tmp_path / "all").write_bytes(b"".join(recordings.reply("gridengine", case).stdout for case in cases))
    engine, jobs = GridEngine(), [JobRef(str(number), TOKEN, 1) for number in range(70, 1070)]
    answer = run(engine.accounting_command("alice", jobs), qacct="[[ $1 == -help ]] || cat all")
    ends = [(record.job_id, record.state, record.nodes) for record in engine.parse_accounting(answer, jobs)]
    assert ends == [("78", "failed", "node01"), ("80", "timeout", "node01")]


@pytest.mark.parametrize(
    ("written", "file"),
    [
        ("$JOB_NAME.$TASK_ID.log", "fit.0.log"),
        ("new/", "new/fit.o7.0"),
        ("logs", "logs/fit.o7.0"),
        ("~/out", "/home/alice/out"),
        ("`id`", "`id`"),
    ],
)
def test_output_goes_where_grid_engine_would_put_it(run, tmp_path, written, file):
    (tmp_path / "logs").mkdir()
    path = read(GridEngine(), f"-o {written}")[0].stdout
    word = "".join(f'"{part.word}"' if isinstance(part, Expansion) else quote(part) for part in path)
    variables = "HOME=/home/alice JOB_NAME=fit JOB_ID=7 PORTAL_TASK_INDEX=0 SGE_O_WORKDIR=$PWD"
    assert run(f"{variables}; printf %s {word}").text == file


@pytest.mark.parametrize(
    ("written", "spelling"),
    [
        ("-l h_rt=2h", "-l h_rt=2:00:00"),
        ("-l h_rt=1-12:00:00", "-l h_rt=36:00:00"),
        ("-l walltime=1:00:00", "-l h_rt=1:00:00"),
        ("-l h_vmem=4GB", "-l h_vmem=4G"),
        ("-l h_rt=60, h_vmem=1G", "-l h_rt=60,h_vmem=1G"),
        ("-t 1-9%2", "-t 1-9 -tc 2"),
        ("-t 1,2,4", "-t 1-4"),
        ("-t ,", "-t 1-10"),
        ("-t 0,1", "-t 1-10"),
        ("-N my job", "-N my_job"),
        ("-j oe", "-j y"),
        ("--cwd", "-cwd"),
        ("-pe smp", "-pe smp 4"),
        ("-Nfit", "-N fit"),
    ],
)
def test_refusal_names_the_line_and_a_spelling_that_works(written, spelling):
    [finding] = read(GridEngine(), written)[1]
    assert (finding.level, finding.line, finding.values["spelling"]) == (Level.REFUSE, 2, spelling)
    assert read(GridEngine(), spelling)[1] == []


@pytest.mark.parametrize(
    ("written", "level"),
    [
        ('-o "my log" -j y', Level.WARN),
        ("-o run#1", Level.WARN),
        ("-o $SGE_TASK_ID.log", Level.WARN),
        ("-l h_rt=30m", Level.WARN),
        ("-l h_vmem=4000", Level.WARN),
        ("-sync y", Level.REPAIR),
        ("-w v", Level.REFUSE),
        ("-tc 2", Level.REFUSE),
        ("-wd $HOME/run", Level.REFUSE),
    ],
)
def test_directive_that_would_not_do_what_it_seems_to_is_pointed_out(written, level):
    assert [finding.level for finding in read(GridEngine(), written)[1]] == [level]


def test_soft_lasts_one_line_and_clear_forgets_what_came_before():
    meaning, _ = read(GridEngine(), "-N old", "-clear -soft -l h_rt=60", "-l gpu=1")
    assert meaning.request.given() == {"gpus": 1}


def test_resource_that_the_site_defines_is_no_mistake():
    assert read(GridEngine(), "-l mem=1G")[1] != []
    assert read(GridEngine({"extra_resources": "mem"}), "-l mem=1G")[1] == []


@pytest.mark.parametrize(
    ("written", "merged"),
    [("1,3", "1-3:2"), ("5,1,3", "1-5:2"), ("1,,3", "1-3:2"), ("1,1", "1-1:1"), ("1-3,5-2", "1-5:1"), ("1,", "1-1:1")],
)
def test_evenly_spaced_list_is_the_range_that_qsub_makes_of_it(flags, written, merged):
    meaning, findings = read(GridEngine(), f"-t {written}")
    assert (meaning.request.array, findings) == (Array.parse(merged), [])
    assert f"|-t|{merged}|" in flags(f"-t {written}")


@pytest.mark.parametrize(("slots", "fields"), [("2-", {"cpus"}), ("8-,2", {"cpus"}), ("2-8", set()), ("-8", set())])
def test_open_slot_range_asks_for_all_there_is(slots, fields):
    assert read(GridEngine(), f"-pe smp {slots}")[0].unbounded == fields
