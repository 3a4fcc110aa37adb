"""What Torque and OpenPBS really answered, judged by what really happened."""

import re
import subprocess
from datetime import UTC, datetime

import pytest

from clusters.schedulers.pbs import OpenPBS, Torque
from clusters.schedulers.pbs.status import TRIM
from clusters.schedulers.status import NoAnswer, NodeInfo, State
from clusters.schedulers.submission import Accepted, Refused, Unsure
from clusters.transport.shell import Reply
from tests.support.recordings import recording, reply

SCHEDULERS = {"torque": Torque(), "openpbs": OpenPBS()}
TOKEN = "0123456789abcdef" * 2
WRAPPER = f".portal/{TOKEN}/job.2"


def cases(both="", torque="", openpbs=""):
    names = {"torque": f"{both} {torque}", "openpbs": f"{both} {openpbs}"}
    return pytest.mark.parametrize(("family", "case"), [(key, case) for key in names for case in names[key].split()])


def listing(jobs):
    lines = (
        f"Job Id: {name}.server\n" + "".join(f"    {attribute}\n" for attribute in attributes) + "\n"
        for name, attributes in jobs.items()
    )
    return Reply(0, "".join(lines).encode())


def states(scheduler, jobs):
    return {(record.job_id, record.task_number): record.state for record in scheduler.parse_status([listing(jobs)], [])}


@cases(
    both="""running-f held-f hold-on-running-f queued-resources-f waiting-start-time-f finished-0-f finished-3-f
    signal-9-f walltime-killed-f deleted-queued-f deleted-running-f dependency-waiting-f dependency-failed-f
    array-partial-t-f array-throttle-waiting-element-f env-newline-f unicode-directory-f unknown-mixed-f
    unknown-only-f""",
    torque="list-f-u v4-running-f v4-exiting-f v4-walltime-killed-f",
    openpbs="exiting-f larger-than-any-node-f",
)
def test_each_job_gets_its_true_state_from_the_trimmed_listing(family, case):
    whole = reply(family, case)
    trimmed = subprocess.run(["bash", "-c", f"LC_ALL=C {TRIM}"], input=whole.stdout, capture_output=True, check=True)
    records = SCHEDULERS[family].parse_status([Reply(whole.exit_code, trimmed.stdout, whole.stderr)], [])

    expected = {}
    for name, job in recording(family, case)["truth"]["jobs"].items():
        job_id, index = re.match(r"(\d+)(?:\[(\d+)\])?", name).groups()
        if job["state"] != "unknown":
            outcome = ("running", None) if job["state"] == "exiting" else (job["state"], job.get("exit_code"))
            expected[job_id, index and int(index)] = outcome
    assert {(record.job_id, record.task_number): (record.state, record.exit_code) for record in records} == expected
    assert records == SCHEDULERS[family].parse_status([whole], [])


@cases(both="running-f", torque="v4-running-f")
def test_running_job_names_each_node_once(family, case):
    (record,) = SCHEDULERS[family].parse_status([reply(family, case)], [])
    assert (record.nodes, record.mark) == ("node01", "")


def test_history_gives_the_times_of_a_finished_job():
    (record,) = OpenPBS().parse_accounting(reply("openpbs", "deleted-running-f"), [])
    assert record.started_at == datetime(2026, 12, 25, 10, 53, 15, tzinfo=UTC)
    assert record.ended_at == datetime(2026, 12, 25, 10, 53, 19, tzinfo=UTC)


@cases(both="server-down-qstat", torque="v4-server-down-qstat", openpbs="server-down-qselect history-off-x")
def test_server_that_cannot_answer_says_nothing_of_jobs(family, case):
    with pytest.raises(NoAnswer):
        SCHEDULERS[family].parse_status([reply(family, case)], [])


@cases(both="finished-3-f")
def test_record_that_is_cut_off_is_not_believed(family, case):
    cut = Reply(0, reply(family, case).stdout.partition(b"    Variable_List")[0])
    assert SCHEDULERS[family].parse_accounting(cut, []) == []
    with pytest.raises(NoAnswer):
        SCHEDULERS[family].parse_status([cut], [])


@cases(both="empty-qstat", openpbs="finished-without-x")
def test_job_that_has_left_is_simply_missing(family, case):
    assert SCHEDULERS[family].parse_status([reply(family, case)], []) == []


@cases(both="history-off-tracejob")
def test_server_log_gives_the_exit_code_of_a_forgotten_job(family, case):
    (record,) = SCHEDULERS[family].parse_accounting(reply(family, case), [])
    assert (record.state, record.exit_code) == (State.FAILED, 3)


def test_task_takes_its_mark_from_its_array_even_across_a_wrapped_line():
    arguments = f"Submit_arguments = -J 0-1 {WRAPPER[:20]}\n\t{WRAPPER[20:]}"
    (task,) = OpenPBS().parse_status([listing({"7[]": ["job_state = B", arguments], "7[0]": ["job_state = R"]})], [])
    assert task.mark == f"{TOKEN}.2"


def test_forgotten_task_does_not_inherit_the_success_of_its_array():
    assert states(OpenPBS(), {"7[0]": ["job_state = X", "substate = 70", "Exit_status = 0"]}) == {}


def test_task_of_a_deleted_array_that_never_ran_is_cancelled():
    task = ["job_state = F", "substate = 91", "Exit_status = 1"]
    assert states(OpenPBS(), {"7[0]": task}) == {("7", 0): State.CANCELLED}


def test_tasks_that_torque_has_yet_to_create_are_queued():
    arguments = f"submit_args = -t 0-2,9%1 {WRAPPER}"
    found = states(Torque(), {"7[0]": ["job_state = R", arguments], "7[1]": ["job_state = Q", arguments]})
    assert found == {("7", 0): "running", ("7", 1): "queued", ("7", 2): "queued", ("7", 9): "queued"}


def test_tasks_that_torque_has_forgotten_are_not_taken_for_queued():
    assert states(Torque(), {"7[0]": ["job_state = R", f"submit_args = -t 0-2 {WRAPPER}"]}) == {("7", 0): "running"}


@pytest.mark.parametrize(("used", "state"), [("01:00:20", State.TIMEOUT), ("00:59:00", State.CANCELLED)])
def test_job_that_maui_deletes_at_its_limit_has_timed_out(used, state):
    times = [f"resources_used.walltime = {used}", "Resource_List.walltime = 01:00:00"]
    assert states(Torque(), {"7": ["job_state = C", "exit_status = 271", *times]}) == {("7", None): state}


def test_job_that_waits_for_one_that_is_gone_is_held():
    waiting = {"8": ["job_state = H", "Hold_Types = s", "depend = afterany:7.server@server"]}
    assert states(OpenPBS(), waiting)["8", None] is State.HELD
    assert states(OpenPBS(), waiting | {"7": ["job_state = R"]})["8", None] is State.QUEUED


@cases(both="submit-ok array-submit", torque="v4-submit-ok")
def test_accepted_job_is_known_by_its_number_alone(family, case):
    (name,) = recording(family, case)["truth"]["job_ids"]
    assert SCHEDULERS[family].parse_submit(reply(family, case)) == Accepted(re.match(r"\d+", name)[0])


@cases(
    both="refused-acl refused-bad-queue refused-name-space refused-per-user-limit refused-walltime",
    torque="dependency-on-finished-0-submit refused-too-many-gpus",
)
def test_refusal_is_shown_without_the_usage_text(family, case):
    outcome = SCHEDULERS[family].parse_submit(reply(family, case))
    assert isinstance(outcome, Refused)
    assert "qsub: " in outcome.message and "usage" not in outcome.message


@cases(both="server-down-qsub directive-z-hides-id")
def test_reply_with_neither_id_nor_refusal_is_unsure(family, case):
    assert isinstance(SCHEDULERS[family].parse_submit(reply(family, case)), Unsure)


@pytest.mark.parametrize(
    ("family", "case", "version"),
    [
        ("torque", "identify-qstat-version", "6.1.3"),
        ("torque", "v4-identify-qstat-version", "4.2.10"),
        ("openpbs", "identify-qstat-version", "23.06.06"),
    ],
)
def test_each_family_recognises_only_itself(family, case, version):
    found = {name: scheduler.parse_version(reply(family, case)) for name, scheduler in SCHEDULERS.items()}
    assert found == dict.fromkeys(SCHEDULERS) | {family: version}


@cases(both="nodes-busy", torque="v4-nodes-busy")
def test_overview_has_the_limits_of_queues_and_the_load_of_nodes(family, case):
    replies = [reply(family, name) for name in ("queues-Qf", case, "identify-server-f")]
    overview = SCHEDULERS[family].parse_overview(replies + [reply(family, "running-f")] * (family == "torque"))
    queues = {queue.name: queue for queue in overview.queues}
    assert overview.nodes == [NodeInfo("node01", True, cpus=16, cpus_used=5, gpus=4, gpus_used=2)]
    assert queues["media"].limits == {"max_walltime_seconds": 120 * 3600}
    assert queues["padrao"].limits == {"default_walltime_seconds": 3600, "max_jobs_per_user": 2}
    assert queues["gpuparalela"].limits.items() >= {"min_cpus": 2, "max_cpus": 10}.items()
    assert [name for name, queue in queues.items() if queue.is_default] == ["padrao"]
    assert [name for name, queue in queues.items() if not queue.is_open] == ["fechada"]


@cases(both="server-down-qstat")
def test_server_that_is_down_gives_no_overview(family, case):
    with pytest.raises(NoAnswer):
        SCHEDULERS[family].parse_overview([reply(family, case)] * len(SCHEDULERS[family].overview_commands()))


def overview_of(family, queues, nodes, server):
    def text(heading, blocks):
        lines = (f"{heading}{name}\n" + "".join(f"    {line}\n" for line in body) for name, body in blocks.items())
        return Reply(0, "\n".join(lines).encode())

    return SCHEDULERS[family].parse_overview(
        [text("Queue: ", queues), text("", nodes), text("Server: ", {"s": server})]
    )


def test_a_queues_largest_node_is_a_whole_host_up_or_not():
    def vnode(host, cpus, *more):
        return ["state = down", f"resources_available.host = {host}", f"resources_available.ncpus = {cpus}", *more]

    nodes = {"a[0]": vnode("a", 8), "a[1]": vnode("a", 8), "b": vnode("b", 64, "queue = fat")}
    queues = {"thin": ["queue_type = Execution"], "fat": ["queue_type = Execution"], "any": ["queue_type = Route"]}
    assert [queue.cpus_per_node for queue in overview_of("openpbs", queues, nodes, []).queues] == [16, 64, 64]


@pytest.mark.parametrize(
    ("family", "server"),
    [
        ("torque", ["default_queue = b@s", "resources_default.walltime = 10:00", "max_job_array_size = 50"]),
        ("openpbs", ["default_queue = a", "default_qsub_arguments = -q b -l walltime=10:00", "max_array_size = 50"]),
    ],
)
def test_the_servers_own_defaults_and_array_limit_are_reported(family, server):
    found = overview_of(family, {"a": ["enabled = True"], "b": ["enabled = True"]}, {}, server)
    assert [queue.is_default for queue in found.queues] == [False, True]
    assert (found.queue("b").limits, found.max_array_tasks) == ({"default_walltime_seconds": 600}, 50)


@pytest.mark.parametrize("family", ["torque", "openpbs"])
def test_a_record_tells_the_queue_and_time_that_the_server_chose(family, run):
    listing = "Job Id: 6.s\n    job_state = Q\n    queue = long\n    Resource_List.walltime = 01:00:00\n"
    answer = run(SCHEDULERS[family].status_commands("alice", [])[0], qselect="echo 6.s", qstat=f"echo '{listing}'")
    [record] = SCHEDULERS[family].parse_status([answer], [])
    assert (record.queue, record.walltime_seconds) == ("long", 3600)
