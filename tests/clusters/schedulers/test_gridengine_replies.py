from datetime import UTC, datetime

import pytest

from clusters.schedulers.gridengine import GridEngine
from clusters.schedulers.status import NoAnswer, NodeInfo, State
from clusters.schedulers.submission import Accepted, Refused, Unsure
from clusters.transport.shell import Reply
from tests.support import recordings

TOKEN = "ab" * 16
NOTHING = Reply(0)
engine = GridEngine()


def reply(case, *changes):
    recorded = recordings.reply("gridengine", case)
    stdout = recorded.stdout
    for old, new in changes:
        assert old.encode() in stdout
        stdout = stdout.replace(old.encode(), new.encode("latin-1"))
    return Reply(recorded.exit_code, stdout, recorded.stderr)


def truth(case):
    return recordings.recording("gridengine", case)["truth"]


def poll(listing, details=NOTHING, held=NOTHING):
    return engine.parse_status([listing, details, held], [])


def by_id(records):
    return {record.job_id + (f".{record.task_number}" if record.task_number else ""): record for record in records}


@pytest.mark.parametrize("case", ["submit-ok", "submit-ok-banner", "submit-ok-plain", "array-submit"])
def test_accepted_job_gives_its_id(case):
    assert engine.parse_submit(reply(case)) == Accepted(truth(case)["job_ids"][0])


@pytest.mark.parametrize(
    "case", ["array-from-0", "array-list", "bad-project", "bad-queue", "name-spaces", "over-walltime", "too-many-cpus"]
)
def test_refusal_is_recognised(case):
    assert isinstance(engine.parse_submit(reply(f"submit-{case}")), Refused)


@pytest.mark.parametrize("answer", [reply("controller-down-submit"), Reply(0, b"12"), Reply(137)])
def test_lost_or_cut_off_answer_leaves_the_submission_unsure(answer):
    assert isinstance(engine.parse_submit(answer), Unsure)


@pytest.mark.parametrize(
    "case",
    [
        "array-pending-collapsed",
        "array-pending-expanded",
        "array-step-collapsed",
        "array-throttled",
        "dependency-waiting",
        "held",
        "released",
        "running-and-queued",
        "status-empty",
    ],
)
def test_listing_gives_the_true_state_of_each_active_job(case):
    jobs = truth(case).get("jobs", {})
    active = {name: job["state"] for name, job in jobs.items() if State(job["state"]).is_active}
    assert {name: record.state for name, record in by_id(poll(reply(case))).items()} == active


def test_running_job_has_its_node_and_start():
    record = by_id(poll(reply("held")))["92"]
    assert (record.nodes, record.started_at) == ("node01", datetime(2026, 12, 25, 10, 59, 51, tzinfo=UTC))


def test_dependant_that_its_owner_holds_is_held():
    listing = reply("dependency-waiting")
    assert by_id(poll(listing, held=listing))["99"].state is State.HELD


def test_job_in_the_error_state_is_held_and_says_why():
    record = by_id(poll(reply("dependency-never-satisfied"), reply("error-state-reason", (" 103\n", " 101\n"))))["101"]
    assert record.state is State.HELD
    assert record.reason.startswith("Eqw: error: can't open output file")


def test_waiting_job_says_why():
    assert 'PE "smp"' in by_id(poll(reply("running-and-queued"), reply("queued-with-reason")))["93"].reason


def test_mark_tells_our_job_from_a_strangers_and_from_one_without_details():
    ours = reply("queued-with-reason", ("sleep.sh", f".portal/{TOKEN}/job.2")).stdout
    other = reply("queued-with-reason", (" 93\n", " 94\n")).stdout
    records = poll(reply("running-and-queued"), Reply(0, ours + other))
    assert {record.job_id: record.mark for record in records} == {"92": None, "93": f"{TOKEN}.2", "94": ""}


def test_one_odd_job_does_not_spoil_a_poll():
    listing = reply("running-and-queued", ("big", "a&<\xe7"), (">93<", ">?<"))
    assert list(by_id(poll(listing))) == ["92", "94"]


def test_down_qmaster_is_no_answer():
    with pytest.raises(NoAnswer, match="commlib"):
        poll(reply("controller-down-status"))


def test_listing_cut_off_anywhere_is_no_answer():
    whole = reply("held").stdout.rstrip()
    for length in range(len(whole)):
        with pytest.raises(NoAnswer):
            poll(Reply(0, whole[:length]))


@pytest.mark.parametrize("case", ["finished-exit-0", "finished-exit-3", "walltime-killed", "accounting-array"])
def test_accounting_gives_the_true_end(case):
    ends = {name: (r.state, r.exit_code) for name, r in by_id(engine.parse_accounting(reply(case), [])).items()}
    assert ends == {name: (job["state"], job.get("exit_code")) for name, job in truth(case)["jobs"].items()}


@pytest.mark.parametrize(
    "answer", [reply("cancelled-while-running"), reply("walltime-killed", ("h_rt=5", "h_rt=3600,h_vmem=1G"))]
)
def test_job_killed_before_its_time_limit_failed_without_an_exit_code(answer):
    [record] = engine.parse_accounting(answer, [])
    assert (record.state, record.exit_code) == (State.FAILED, None)


@pytest.mark.parametrize("failed", ["25 : rescheduling", "26 : opening input/output file"])
def test_record_of_a_run_that_is_tried_again_is_not_an_end(failed):
    assert engine.parse_accounting(reply("finished-exit-0", ("failed       0", f"failed       {failed}")), []) == []


def test_missing_accounting_gives_no_records():
    assert engine.parse_accounting(reply("accounting-not-yet-written"), []) == []


def test_version_is_read_and_another_schedulers_qstat_is_not_mistaken():
    assert engine.parse_version(reply("version")) == "8.1.9"
    assert engine.parse_version(Reply(0, b"usage: qstat [-f]\n")) is None


def overview(*queue_changes, hosts=None, complexes=b"", environments=b"", access=b"", cell=b"", usual=b""):
    texts = (Reply(0, text) for text in (complexes, environments, access, cell, usual))
    queue = reply("queue-limits", *queue_changes)
    return engine.parse_overview([queue, reply("queues"), hosts or reply("nodes"), reply("held"), *texts])


def test_overview_has_queues_with_their_limits_and_nodes():
    found = overview()
    [queue] = found.queues
    assert (queue.name, queue.is_open, queue.waiting, queue.running) == ("pequena", True, 1, 1)
    assert queue.limits == {"max_walltime_seconds": 7200, "max_cpus": 16}
    assert found.nodes == [NodeInfo("node01", is_up=True, cpus=16, cpus_used=0, gpus=4)]


def test_node_that_reports_no_load_is_down():
    assert not overview(hosts=reply("nodes", (">4.45<", ">-<"))).nodes[0].is_up


def test_time_limit_is_the_longest_of_any_host():
    [queue] = overview(("2:00:00", "2:00:00,[@big=8:00:00], \\\n    [node3=1:00:00]")).queues
    assert (queue.limits["max_walltime_seconds"], queue.limits["default_walltime_seconds"]) == (8 * 3600, 3600)


def test_the_sites_default_request_gives_the_default_queue_and_time():
    found = overview(usual=b"# -q long\n-q pequena -w e\n-l h_rt=0:10:00,h_vmem=1G\n")
    [queue] = found.queues
    assert (queue.is_default, queue.limits["default_walltime_seconds"]) == (True, 600)
    assert not overview().queues[0].is_default


def test_a_job_needs_a_time_where_the_site_forces_one_or_its_default_is_too_long():
    forced, too_long = overview(complexes=b"h_rt h_rt TIME <= FORCED NO 0 0\n"), overview(usual=b"-l h_rt=9:00:00")
    assert [GridEngine(found.options).max_time_is_default for found in (overview(), forced, too_long)] == [
        True,
        False,
        False,
    ]
    assert "default_walltime_seconds" not in too_long.queues[0].limits


def test_a_site_with_a_jsv_may_route_jobs():
    assert [overview(cell=b"jsv_url  " + url).routes_jobs for url in (b"none", b"/opt/jsv.sh")] == [False, True]


@pytest.mark.parametrize(("entries", "groups"), [(b"@chem,@bio", ["bio", "chem"]), (b"@chem,alice", [])])
def test_access_list_is_imported_only_when_it_is_all_groups(entries, groups):
    change = ("\nuser_lists            NONE", "\nuser_lists            inv")
    assert overview(change, access=b"name    inv\nentries " + entries + b"\n").queues[0].groups == groups


def test_overview_finds_the_sites_own_names():
    rules = {"make": "$round_robin", "unused": "$pe_slots", "threads": "$pe_slots", "orte": "$fill_up", "mpi8": "8"}
    found = overview(
        ("smp", "make threads,[@big=orte mpi8]"),
        environments="".join(f"pe_name {name}\nallocation_rule {rule}\n" for name, rule in rules.items()).encode(),
        complexes=b"gpu_type gt STRING == YES NO NONE 0\nngpus ng INT <= YES YES 0 0\n"
        b"h_vmem h_vmem MEMORY <= YES NO 0 0\nmem mem MEMORY <= YES JOB 0 0\n",
    )
    assert found.options == {
        "single_node_pe": "threads",
        "other_single_node_pes": "",
        "multi_node_pe": "orte",
        "fixed_pes": "mpi8=8",
        "gpu_resource": "ngpus",
        "gpus_per": "slot",
        "memory_resource": "mem",
        "memory_per": "job",
        "extra_resources": "mem",
        "max_time_is_default": "yes",
        "verify": "e",
    }


def test_overview_of_a_down_qmaster_is_no_answer():
    with pytest.raises(NoAnswer):
        engine.parse_overview([reply("controller-down-status")] * len(engine.overview_commands()))
