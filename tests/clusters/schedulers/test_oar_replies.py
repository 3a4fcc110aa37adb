import json

import pytest

from clusters.schedulers.oar import OAR
from clusters.schedulers.status import JobRef, NoAnswer, NodeInfo, State
from clusters.schedulers.submission import Accepted, Refused, Unsure
from clusters.transport.shell import Reply
from tests.support.recordings import recording, reply

TOKEN = "ab" * 16
WRAPPER = f"exec bash .portal/{TOKEN}/job.1"


def listing(entries):
    return Reply(0, json.dumps(entries, indent=3).encode())


def truth(case):
    jobs = recording("oar", case)["truth"].get("jobs", {})
    return {key: (job["state"], job.get("exit_code")) for key, job in jobs.items() if job["state"] != "unknown"}


def outcomes(records):
    return {record.job_id: (record.state, record.exit_code) for record in records}


@pytest.mark.parametrize(
    "case",
    [
        "running-and-queued", "status-empty", "find-by-name", "held", "running", "dependency-waiting",
        "dependency-never-satisfied", "name-pipe", "unknown-id",
    ],
)  # fmt: skip
def test_listing_gives_each_job_its_true_state(case):
    assert outcomes(OAR().parse_status([reply("oar", case)], [])) == truth(case)


@pytest.mark.parametrize(
    "case",
    [
        "finished-exit-0", "finished-exit-3", "walltime-killed", "cancelled-while-queued", "cancelled-while-running",
        "dependency-ran-after-failure",
    ],
)  # fmt: skip
def test_history_tells_success_failure_timeout_and_cancel_apart(case):
    assert outcomes(OAR().parse_accounting(reply("oar", case), [])) == truth(case)


def test_terminated_without_an_exit_code_is_not_taken_for_success():
    assert OAR().parse_accounting(reply("oar", "array-finished"), []) == []


def test_tasks_share_the_first_ones_id():
    records = OAR().parse_status([reply("oar", "array-held")], [JobRef("39", TOKEN, 1, is_array=True)])
    assert [(each.job_id, each.task_number, each.state) for each in records] == [("39", n, "held") for n in (1, 2, 3)]


def test_throttled_tasks_are_found_without_an_id_after_the_first_has_ended():
    tasks = {
        "11": {"state": "Running", "array_id": 10, "array_index": 2, "command": f"{WRAPPER} 0 0"},
        "15": {"state": "Waiting", "array_id": "15", "array_index": "1", "command": f"{WRAPPER} 10 2"},
    }
    records = OAR().parse_status([listing(tasks)], [JobRef(None, TOKEN, 1, is_array=True)])
    assert [(each.job_id, each.task_number, each.mark) for each in records] == [("10", n, f"{TOKEN}.1") for n in (2, 3)]


def test_resubmitted_job_keeps_its_id_and_ends_as_its_last_copy():
    copies = {
        "100": {"state": "Terminated", "exit_code": 0, "array_id": 99, "command": WRAPPER},
        "99": {"state": "Error", "events": [{"type": "BESTEFFORT_KILL"}], "array_id": 99, "command": WRAPPER},
    }
    assert outcomes(OAR().parse_accounting(listing(copies), [])) == {"99": (State.COMPLETED, 0)}


def test_cancel_after_a_failure_does_not_hide_the_failure():
    events = [{"type": "WORKING_DIRECTORY", "date": 50}, {"type": "FRAG_JOB_REQUEST", "date": 60}]
    [record] = OAR().parse_accounting(listing({"7": {"state": "Error", "stopTime": 51, "events": events}}), [])
    assert (record.state, record.reason) == (State.FAILED, "WORKING_DIRECTORY")


def test_history_asked_in_several_queries_is_read_whole():
    both = reply("oar", "finished-exit-0").stdout + reply("oar", "walltime-killed").stdout
    assert outcomes(OAR().parse_accounting(Reply(0, both), [])) == truth("finished-exit-0") | truth("walltime-killed")


def test_odd_record_does_not_spoil_the_poll():
    odd = {"1": None, "x": {"state": "Hold"}, "2": {"state": []}, "3": {"state": "Running", "startTime": "soon"}}
    assert outcomes(OAR().parse_status([listing(odd)], [])) == {"3": (State.RUNNING, None)}


@pytest.mark.parametrize(
    "answer",
    [
        Reply(255, b"", b"DB connection error, exiting."),
        Reply(0, b"", b"DBD::Pg::st execute failed: server closed the connection"),
        Reply(0, reply("oar", "running-and-queued").stdout[:-10]),
        Reply(0, b"Maintenance\n"),
        Reply(0, b'{"error": "busy"}'),
    ],
)
def test_broken_listing_is_not_an_empty_queue(answer):
    with pytest.raises(NoAnswer):
        OAR().parse_status([answer], [])


@pytest.mark.parametrize("case", ["submit-ok", "submit-ok-banner", "array-submit", "controller-down-submit"])
def test_printed_id_means_accepted(case):
    assert OAR().parse_submit(reply("oar", case)) == Accepted(recording("oar", case)["truth"]["job_ids"][0])


@pytest.mark.parametrize(
    "case", ["submit-bad-queue", "submit-over-walltime", "submit-too-many-cpus", "submit-array-range"]
)
def test_refusal_carries_oars_words(case):
    assert OAR().parse_submit(reply("oar", case)) == Refused(recording("oar", case)["stderr"].strip())


@pytest.mark.parametrize(
    "answer", [Reply(0, b"OAR_JOB_ID=12"), Reply(137, b"", b"Killed"), Reply(1, b"", b"Cannot connect to database")]
)
def test_cut_off_killed_or_disconnected_oarsub_is_unclear(answer):
    assert isinstance(OAR().parse_submit(answer), Unsure)


def test_overview_counts_cores_gpus_and_jobs():
    resources = json.loads(reply("oar", "nodes").stdout)
    resources["1"]["jobs"] = resources["2"]["jobs"] = "28"
    latest = listing({"2": {"queue": "media", "state": "Terminated"}, "3": {"queue": "admin"}})
    overview = OAR().parse_overview([listing(resources), reply("oar", "running-and-queued"), latest])
    assert overview.nodes == [NodeInfo("node01", True, cpus=16, cpus_used=2, gpus=4, gpus_used=1)]
    assert [(each.name, each.waiting, each.running) for each in overview.queues] == [("default", 2, 1), ("media", 0, 0)]


def test_overview_finds_the_sites_resource_names():
    resources = listing({"1": {"resource_id": 1, "network_address": "a", "memnode": 4096, "gpu": "NO"}})
    found = OAR().parse_overview([resources, Reply(0), Reply(0)]).options
    assert found == {
        "core_resource": "resource_id",
        "gpu_resource": "",
        "memory_property": "memnode",
        "cores_in": "network_address=1",
    }


def test_version_is_read_only_from_oar():
    assert OAR().parse_version(reply("oar", "version")) == "2.5.9"
    assert OAR().parse_version(Reply(1, b"", b"bash: hash: oarsub: not found")) is None


def test_only_oar_2_is_supported():
    assert [OAR().supports(version) for version in ("2.5.9", "3.0.2")] == [True, False]
