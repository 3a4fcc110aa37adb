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
    words = flags("-o mine -e errors -S /bin/csh -sync y")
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
        ("~root/out", "/root/out"),
        ("a$$JOB_ID", "a$JOB_ID"),
        ("node1:here,other", "here"),
        ("node2:there,other", "other"),
        ("node2:there", "fit.o7.0"),
        ("`id`", "`id`"),
    ],
)
def test_output_goes_where_grid_engine_would_put_it(run, tmp_path, written, file):
    (tmp_path / "logs").mkdir()
    path = read(GridEngine(), f"-o {written}")[0].stdout
    word = "".join(f'"{part.word}"' if isinstance(part, Expansion) else quote(part) for part in path)
    variables = "HOSTNAME=node1.lan HOME=/home/alice JOB_NAME=fit JOB_ID=7 portal_sge_index=0 SGE_O_WORKDIR=$PWD"
    assert run(f"{variables}; printf %s {word}").text == file


@pytest.mark.parametrize(
    ("written", "spelling"),
    [
        ("-l h_rt=2h", "-l h_rt=2:00:00"),
        ("-l h_rt=1-12:00:00", "-l h_rt=36:00:00"),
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
        ("-p 2000", Level.REFUSE),
        ("-a 13410000", Level.REFUSE),
        ("-ar x", Level.REFUSE),
        ("-wd $SCRATCH/run", Level.WARN),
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


@pytest.mark.parametrize(
    ("written", "most", "slots"),
    [
        ("2-64", {}, "2-64"),
        ("2-64", {"cpus": 8}, "2-8"),
        ("2-", {"cpus": 8}, "2-8"),
        ("-64", {"cpus": 8}, "1-8"),
        ("2,8-12,16", {"cpus": 8}, "2,8"),
        ("2-64 -l h_vmem=1G", {"cpus": 8, "memory_mb": 5000}, "2-4"),
    ],
)
def test_a_slot_range_is_narrowed_to_the_limits(run, written, most, slots):
    engine = GridEngine()
    job = replace(spec(engine, f"-pe smp {written}"), most=most)
    assert run(engine.submit_command(job), qsub='echo "$@"').text.startswith(f"-pe smp {slots} ")


@pytest.mark.parametrize(("own", "sent"), [("", "smp"), ("orte", "smp"), ("mpi*", "smp"), ("threads", "threads")])
def test_one_node_never_goes_to_an_environment_that_spreads(flags, own, sent):
    words = flags(f"-pe {own} 4" if own else "", site={"other_single_node_pes": "threads"}, nodes=1, cpus=16)
    assert words.startswith(f"|-pe|{sent}|16|")


@pytest.mark.parametrize(
    ("written", "code", "sent"),
    [
        ("-umask 022 -P a", "left_to_scheduler", "|-umask|022|-hard|-P|a|"),
        ("-xd --privileged", "left_to_scheduler", "|-xd|--privileged|-hard|"),
        ("-clearp ar", "left_to_scheduler", "|-clearp|ar|-hard|"),
        ("-scope master -l h_vmem=9G", "left_to_scheduler", "|-l|h_rt=0:01:00|-scope|master|-l|h_vmem=9G|-cwd|"),
        ("-cdw", "left_to_scheduler_near", "|-cdw|-hard|"),
        ("-l mem=1G", "left_to_scheduler_near", "|-l|mem=1G|"),
        ("-m b,e", "left_to_scheduler_near", "|-m|b,e|"),
    ],
)
def test_what_another_version_or_site_may_take_is_left_to_it(flags, written, code, sent):
    assert [(each.level, each.code) for each in read(GridEngine(), written)[1]] == [(Level.WARN, code)]
    assert sent in flags(written, walltime_seconds=60)


def test_a_resource_counts_however_it_is_spelt():
    meaning, findings = read(GridEngine(), "-adds l_hard h_rt 0x10", "-l gpu=1.5")
    assert (meaning.request.given(), findings) == ({"walltime_seconds": 16, "gpus": 2}, [])


def test_a_script_may_turn_the_verification_off(flags):
    assert "|-terse|-w|n|" in flags("-w n")


def test_an_interactive_job_waits_for_what_its_directives_say():
    assert "-hold_jid 12" in GridEngine().interactive_command(spec(GridEngine(), "-hold_jid 12"))


def refusals(*directives, **form):
    job = spec(GridEngine(), *directives, **form)
    return [each.code for each in GridEngine().check(job.request, job.overridden, job.reading)]


def test_a_scripts_throttle_goes_with_the_forms_array_and_needs_one(flags):
    assert flags("-tc 2", array=Array.parse("1-9")).startswith("|-tc|2|-t|1-9:1|")
    assert refusals("-tc 2", array=Array.parse("1-9")) == []
    assert refusals("-tc 2") == ["gridengine_throttle_alone"]


def test_an_array_across_nodes_is_never_renumbered():
    assert refusals("-pe mpi 8", array=Array.parse("0-3")) == ["gridengine_array_across_nodes"]
    assert refusals("-pe mpi 8", array=Array.parse("1-4")) == refusals("-pe smp 8", array=Array.parse("0-3")) == []
