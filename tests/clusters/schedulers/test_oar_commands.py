"""The submit command runs in bash, against stand-ins for OAR's programs that note how they were called."""

import subprocess
from dataclasses import replace

import pytest

from clusters.schedulers import reading
from clusters.schedulers.findings import Level
from clusters.schedulers.oar import OAR
from clusters.schedulers.request import Array, Request
from clusters.schedulers.status import JobRef, NoAnswer
from clusters.schedulers.submission import Accepted, Dependency, JobSpec, Refused, Unsure
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply

TOKEN = "ab" * 16
STAND_INS = r"""
note() { (IFS=$'\t'; echo "$*") >>calls; }
oarsub() {
    local count=1 word last=$(cat last 2>/dev/null || echo 100)
    note oarsub "$@"
    for word; do [[ $word == --array=* ]] && count=${word#*=}; done
    ((last < ${quota:-99999})) || { echo "Too many jobs" >&2; return 254; }
    [[ -e held ]] || seq 101 $((100 + count)) >held
    seq -f OAR_JOB_ID=%.0f $((last + 1)) $((last + count))
    echo $((last + count)) >last
}
oarstat() { if [[ $* == *"= 'Hold'"* ]]; then cat held; else seq 7 8; fi | sed 's/.*/  "Job_Id" : &,/'; }
oarresume() { note oarresume "$@"; : >held; }
oardel() { note oardel "$@"; }
"""


def read(*texts, scheduler=None):
    """Each text is scanned apart, as the script and the form's extra directives are."""
    scheduler = scheduler or OAR()
    scripts = [reading.read_script(f"#!/bin/bash\n{text}\n".encode(), scheduler) for text in texts]
    result, findings = reading.interpret([option for script in scripts for option in script.options], scheduler)
    return result, [finding for script in scripts for finding in script.findings] + findings


def spec_for(folder, *texts, **form):
    result, _ = read(*texts)
    request = Request(**{"name": "job", "queue": "default", "cpus": 1} | result.request.given() | form)
    return JobSpec(request, frozenset(form), result, RemotePath(folder), TOKEN, 1)


def bash(script, folder):
    done = subprocess.run(["bash", "-s"], input=script.encode(), cwd=folder, capture_output=True, check=False)
    return Reply(done.returncode, done.stdout, done.stderr)


def submit(spec, folder, before="", **options):
    (folder / ".portal" / TOKEN).mkdir(parents=True)
    (folder / "calls").touch()
    scheduler = OAR(options)
    outcome = scheduler.parse_submit(bash(f"{STAND_INS}{before}\n{scheduler.submit_command(spec)}", folder))
    return outcome, [line.split("\t") for line in (folder / "calls").read_text().splitlines()]


def values(call, name):
    return [word.partition("=")[2] for word in call if word.startswith(f"--{name}=")]


@pytest.mark.parametrize(
    ("script", "form", "expected"),
    [
        ("#OAR -l nodes=4/core=1,walltime=20:00:00", {}, ["/nodes=4/core=1,walltime=20:00:00"]),
        ("#OAR -l cpu=2,walltime=5", {"walltime_seconds": 90}, ["/cpu=2,walltime=0:01:30"]),
        ("#OAR -l core=8\n#OAR -l core=4", {}, ["/core=8", "/core=4"]),
        ("#OAR -l nodes=2/core=2", {"cpus": 6}, ["/nodes=2/core=3"]),
        ("#OAR -l nodes=2", {"nodes": 3}, ["/nodes=3"]),
        ("#OAR -l {ib='Y'}/switch=1/core=2+licence=1", {"cpus": 4}, ["{ib='Y'}/switch=1/core=4+/licence=1"]),
        ("", {"gpus": 2}, ["/nodes=1/gpu=2"]),
        ("", {"gpus": 2, "cpus": 8}, ["/nodes=1/gpu=2/core=4"]),
        ("#OAR -l gpu=8", {"gpus": 16}, ["/gpu=16"]),
        ("", {"nodes": 1, "cpus": 16}, ["/nodes=1/core=16"]),
        ("", {"nodes": 1, "cpus": 16, "cpus_per_task": 16}, ["/nodes=1/core=16"]),
        ("", {"nodes": 2, "gpus": 4, "cpus": 8}, ["/nodes=2/gpu=2/core=2"]),
        ("", {"cpus": 4, "cpus_per_task": 2}, ["/nodes=1/core=2+/nodes=1/core=2"]),
    ],
)  # fmt: skip
def test_form_totals_are_allocated_exactly_and_the_rest_is_kept(tmp_path, script, form, expected):
    _, [call] = submit(spec_for(tmp_path, script, **form), tmp_path)
    assert values(call, "resource") == expected


def test_site_names_its_own_resources(tmp_path):
    _, [call] = submit(spec_for(tmp_path, cpus=2, gpus=1), tmp_path, core_resource="thread", gpu_resource="gpudevice")
    assert values(call, "resource") == ["/gpudevice=1/thread=2"]


def test_properties_of_script_form_and_memory_all_hold(tmp_path):
    spec = spec_for(tmp_path, "#OAR -p a=1 OR b=2", "#OAR -p \"cluster='x41z'\"", memory_mb=1500)
    _, [call] = submit(spec, tmp_path, memory_property="mem", memory_unit="GB")
    assert values(call, "property") == ["(a=1 OR b=2) AND (cluster='x41z') AND (mem >= 2)"]


def test_extra_wall_time_joins_the_scripts_resources():
    result, findings = read("#OAR -l core=4", "#OAR -l walltime=3")
    assert (result.request, findings) == (Request(cpus=4, walltime_seconds=10800), [])


def test_name_is_reduced_and_other_options_pass_through(tmp_path):
    spec = spec_for(tmp_path, "#OAR -t besteffort\n#OAR -t idempotent\n#OAR -O mine", name="simulação d'1; rm ~")
    _, [call] = submit(spec, tmp_path)
    assert values(call, "name") == ["simulacao_d_1_rm_"]
    assert values(call, "type") == ["besteffort", "idempotent"]
    assert "mine" not in values(call, "stdout")


def test_wrapper_starts_in_a_folder_that_oar_cannot_name(tmp_path):
    spec = spec_for(tmp_path / "l'été 100%! $x \\")
    _, [call] = submit(spec, tmp_path)
    wrapper = tmp_path / spec.wrapper
    wrapper.parent.mkdir(parents=True)
    wrapper.write_text("echo started")
    bash(call[-1], "/")
    assert values(call, "directory") == ["/"]
    assert (tmp_path / spec.log).read_text() == "started\n"


def test_dependant_waits_for_every_unfinished_task(tmp_path):
    spec = replace(spec_for(tmp_path), dependencies=[Dependency("5", True, True, "cd" * 16)])
    _, [call] = submit(spec, tmp_path)
    assert values(call, "anterior") == ["7", "8"]


def test_dependant_is_not_submitted_when_its_predecessors_cannot_be_listed(tmp_path):
    spec = replace(spec_for(tmp_path), dependencies=[Dependency("5", True, True, "cd" * 16)])
    assert submit(spec, tmp_path, "oarstat() { echo down; return 1; }") == (Unsure("down"), [])


def test_array_without_a_throttle_is_one_call(tmp_path):
    outcome, [call] = submit(spec_for(tmp_path, array=Array.parse("1-10000")), tmp_path)
    assert (outcome, values(call, "array")) == (Accepted("101"), ["10000"])


@pytest.mark.parametrize(("total", "throttle"), [(5, 2), (3, 1), (10_000, 150)])
def test_each_throttled_task_waits_for_the_one_a_throttle_before_it(tmp_path, total, throttle):
    outcome, calls = submit(spec_for(tmp_path, array=Array.parse(f"1-{total}%{throttle}")), tmp_path)
    first, *later, release = calls
    assert (outcome, release) == (Accepted("101"), ["oarresume", "--array", "101"])
    assert "--hold" in first
    assert len(later) < 100
    submitted = throttle
    for call in later:
        count = int(values(call, "array")[0])
        assert call[-1].endswith(f" 101 {submitted}")
        assert values(call, "anterior") == [str(101 + submitted + n - throttle) for n in range(count)]
        submitted += count
    assert submitted == total


def task_view(spec, folder, arguments):
    header = "\n".join(OAR().wrapper_header(spec))
    words = f"{OAR.job_id_word} {OAR.task_number_word} $OAR_ARRAY_INDEX"
    return bash(f"export OAR_ARRAY_ID=104 OAR_ARRAY_INDEX=1; set -- {arguments}\n{header}\necho {words}", folder).text


def test_chained_task_knows_its_array_and_the_users_index(tmp_path):
    spec = spec_for(tmp_path, array=Array.parse("0,4-10:3%2"))
    submit(spec, tmp_path)
    assert task_view(spec, tmp_path, "101 3") == "101 4 10\n"


@pytest.mark.parametrize("trouble", ["quota=103", "oarstat() { :; }"], ids=["refused", "cancelled"])
def test_partly_submitted_array_is_deleted_and_cannot_run(tmp_path, trouble):
    spec = spec_for(tmp_path, array=Array.parse("1-6%2"))
    outcome, calls = submit(spec, tmp_path, trouble)
    assert isinstance(outcome, Refused)
    assert [call[0] for call in calls if call[0] != "oarsub"] == ["oardel"]
    assert task_view(spec, tmp_path, "0 0") == ""


def test_held_array_stays_held(tmp_path):
    _, calls = submit(spec_for(tmp_path, array=Array.parse("1-3%1"), hold=True), tmp_path)
    assert [(call[0], "--hold" in call) for call in calls] == [("oarsub", True)] * 3


def test_history_of_a_thousand_arrays_fits_the_limit_on_one_argument():
    jobs = [JobRef(str(1_000_000 + n), TOKEN, 1, is_array=True) for n in range(1000)]
    assert max(map(len, OAR().accounting_command("alice", jobs).split(" && "))) < 128 * 1024


@pytest.mark.parametrize(
    ("form", "level", "code"),
    [
        ({"memory_mb": 512}, Level.WARN, "oar_no_memory"),
        ({"nodes": 2, "cpus": 3}, Level.REFUSE, "uneven_split"),
        ({"gpus": 2, "cpus": 3}, Level.REFUSE, "oar_cpus_per_gpu"),
        ({"account": "l'eau"}, Level.REFUSE, "oar_bad_project"),
        ({"array": Array.parse("1-1000%2")}, Level.REFUSE, "oar_throttle_too_low"),
    ],
)
def test_what_oar_cannot_give_is_said(form, level, code):
    spec = spec_for("/job", **form)
    assert [(each.level, each.code) for each in OAR().check(spec.request, spec.overridden, spec.reading)] == [
        (level, code)
    ]


@pytest.mark.parametrize(
    ("directive", "spelling"),
    [
        ("-l nodes=2:ppn=5", "-l nodes=2/core=5,walltime=2:00:00"),
        ("-l walltime=1:30,core=4", "-l core=4,walltime=1:30:00"),
        ("-l core=4,walltime=30min", "-l core=4,walltime=0:30:00"),
        ("-l {ib='Y'}/core=4 # fast", "-l {ib='Y'}/core=4"),
        ("--queue=media", "-q media"),
        ("--array 0-4", "--array 5"),
        ("-O out.txt # mine", "-O out.txt"),
        ("-p gpu=1 # fast", "-p gpu=1"),
        ("-N run", "-n name"),
    ],
)
def test_refusal_names_the_line_and_a_spelling_that_works(directive, spelling):
    _, [finding] = read(f"#OAR {directive}")
    assert (finding.level, finding.line, finding.values["spelling"]) == (Level.REFUSE, 2, spelling)
    assert read(f"#OAR {spelling}")[1] == []


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("#OAR -I", "option_unusable"),
        ("#OAR -p 1=1) OR (1=1", "bad_value"),
        ("#OAR -p host='a", "unmatched_quote"),
        ("#OAR --array-param-file cases", "oar_parameter_file"),
        ("#OAR -p a=1\n#OAR -p b=2", "oar_last_property"),
        ("#OAR -l nodes=1,core=4", "oar_comma_adds"),
        ("#OAR -l core=1,walltime=2:00:00:00", "oar_no_days"),
        ("#OAR -name run", "oar_one_hyphen"),
        ("#OARSUB -l core=1", "misspelt_prefix"),
    ],
)
def test_line_that_would_not_do_what_it_says_gets_a_finding(script, code):
    assert [finding.code for finding in read(script)[1]] == [code]


@pytest.mark.parametrize(
    ("written", "fields"),
    [
        ("core=ALL", {"cpus"}),
        ("nodes=1", {"cpus"}),
        ("nodes=1/core=BEST", {"cpus"}),
        ("nodes=1/cpu=1", {"cpus"}),
        ("gpu=1", {"cpus"}),
        ("core=2+nodes=1", {"cpus"}),
        ("core=2\n#OAR -l nodes=1", {"cpus"}),
        ("nodes=ALL/core=1", {"nodes", "cpus"}),
        ("gpu=ALL", {"gpus", "cpus"}),
        ("nodes=2/core=2+licence=ALL", set()),
        ("walltime=1", set()),
    ],
)
def test_counts_left_to_oar_are_unbounded(written, fields):
    assert read(f"#OAR -l {written}")[0].unbounded == fields


@pytest.mark.parametrize(("ended", "second"), [("3", "--anterior=3"), ("", "--use-job-key")])
def test_an_array_never_has_just_one_dependency_which_oar_would_drop(tmp_path, ended, second):
    spec = replace(spec_for(tmp_path, array=Array.parse("1-2")), dependencies=[Dependency("7", False, True, TOKEN)])
    oarstat = f"""oarstat() {{ [[ $* == *exit_code* ]] && id={ended} || id=7; echo "  \\"Job_Id\\" : $id,"; }}"""
    _, [call] = submit(spec, tmp_path, before=oarstat)
    assert {"--anterior=7", second} <= set(call)


def test_a_scripts_own_single_dependency_gets_a_second_too(tmp_path):
    _, [call] = submit(
        spec_for(tmp_path, "#OAR -a 5\n#OAR --array 2"), tmp_path, """oarstat() { echo '"Job_Id" : 3'; }"""
    )
    assert values(call, "anterior") == ["5", "3"]


def test_the_largest_alternative_counts():
    request = read("#OAR -l nodes=1/core=2,walltime=9\n#OAR -l nodes=4/gpu=1/core=8,walltime=20")[0].request
    assert request == Request(nodes=4, cpus=32, gpus=4, walltime_seconds=20 * 3600)


@pytest.mark.parametrize(
    ("written", "cores"),
    [
        ("nodes=2", 64),
        ("host=1/core=ALL", 32),
        ("nodes=1/gpu=1+core=2", 10),
        ("core=2\n#OAR -l gpu=2", 16),
        ("core=ALL", None),
    ],
)
def test_whole_nodes_and_gpus_count_as_the_sites_largest(written, cores):
    site = OAR({"cores_in": "network_address=32,gpu=8"})
    assert read(f"#OAR -l {written}", scheduler=site)[0].at_most.get("cpus") == cores


def test_a_resource_that_a_site_may_have_is_left_to_oar(tmp_path):
    [finding] = read("#OAR -l cores=4")[1]
    assert (finding.code, finding.values["spelling"]) == ("left_to_scheduler_near", "-l core=4,walltime=2:00:00")
    assert values(submit(spec_for(tmp_path, "#OAR -l cores=4"), tmp_path)[1][0], "resource") == ["/cores=4"]


def test_nothing_is_submitted_to_oar_3(tmp_path):
    outcome, calls = submit(spec_for(tmp_path), tmp_path, "oarstat() { echo 'OAR version : 3.0.2'; }")
    assert (type(outcome), calls) == (Refused, [])
    assert "OAR 3" in outcome.message


@pytest.mark.parametrize("listing", ["{}", '{"9": {"id": 9, "queue_name": "default", "state": "Running"}}'])
def test_a_reply_of_oar_3_never_means_that_a_job_is_gone(run, listing):
    jobs = [JobRef("7", TOKEN, 1)]
    oarstat = f"[[ $1 == -V ]] && echo 'OAR version : 3.0.2' || echo '{listing}'"
    with pytest.raises(NoAnswer, match="OAR 3"):
        OAR().parse_status([run(command, oarstat=oarstat) for command in OAR().status_commands("alice", jobs)], jobs)
