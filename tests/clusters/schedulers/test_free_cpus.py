import json

import pytest

from clusters.schedulers.registry import SCHEDULERS
from clusters.transport.shell import Reply
from tests.support.recordings import reply

NOTHING, REFUSED = Reply(0), Reply(1, b"", b"Permission denied")


def edited(scheduler, case, *changes):
    stdout = reply(scheduler, case).stdout
    for old, new in changes:
        assert old.encode() in stdout
        stdout = stdout.replace(old.encode(), new.encode(), 1)
    return Reply(0, stdout)


def free(scheduler, *replies):
    adapter = SCHEDULERS[scheduler]()
    padded = [*replies, *[NOTHING] * (len(adapter.overview_commands()) - len(replies))]
    return {queue.name: queue.free_cpus for queue in adapter.parse_overview(padded).queues}


@pytest.mark.parametrize(
    ("changes", "cap", "expected"),
    [
        ([], "UNLIMITED", 3),
        ([("CPUEfctv=16", "CPUEfctv=14")], "UNLIMITED", 1),
        ([("State=MIXED", "State=MIXED+DRAIN")], "UNLIMITED", 0),
        ([("State=MIXED", "State=MIXED+RESERVED")], "UNLIMITED", 0),
        ([("Partitions=pequena,", "Partitions=pequena2,")], "UNLIMITED", 0),
        ([("CPUAlloc=13", "CPUAlloc=0")], "14", 14),
        ([(",media,grande,gpuparalela,testing", "")], "14", 1),
        ([], "14", None),
    ],
)
def test_slurm_counts_what_a_partition_may_take_of_its_nodes(changes, cap, expected):
    partitions = edited("slurm", "queues-scontrol", ("MaxCPUsPerNode=UNLIMITED", f"MaxCPUsPerNode={cap}"))
    assert free("slurm", partitions, edited("slurm", "nodes-busy", *changes))["pequena"] == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([], 13),  # The busy slots are another queue's.
        ([("'pequena' name='slots'>16", "'pequena' name='slots'>4")], 4),
        ([("'pequena' name='slots_resv'>0", "'pequena' name='slots_resv'>10")], 6),
        ([("'pequena' name='state_string'>", "'pequena' name='state_string'>d")], 0),
    ],
)
def test_grid_engine_counts_slots_free_in_both_the_queue_and_the_node(changes, expected):
    hosts = edited("gridengine", "nodes-busy", *changes)
    assert free("gridengine", reply("gridengine", "queue-limits"), NOTHING, hosts) == {"pequena": expected}


def test_oar_tells_only_where_admission_rules_cannot_matter():
    resources = json.loads(reply("oar", "nodes").stdout)
    resources["1"]["jobs"], resources["2"]["state"], resources["3"]["drain"] = "28", "Dead", "YES"
    one_node = Reply(0, json.dumps(resources).encode())
    resources["4"]["network_address"] = "node02"
    two_nodes, media = Reply(0, json.dumps(resources).encode()), Reply(0, b'{"2": {"queue": "media"}}')
    assert free("oar", one_node, NOTHING, media) == {"default": 13, "media": 13}
    assert free("oar", two_nodes) == {"default": 13}
    assert free("oar", two_nodes, NOTHING, media) == {"default": None, "media": None}


def pbs(family, of_media="", of_second_node="", state="free"):
    """The recorded node, with 11 free CPUs, and a second with 8."""
    queues = edited(family, "queues-Qf", ("Queue: media\n", f"Queue: media\n    {of_media}\n"))
    second = f"\nnode02\n     state = {state}\n     np = 8\n     resources_available.ncpus = 8\n     {of_second_node}\n"
    found = free(family, queues, Reply(0, reply(family, "nodes-busy").stdout + second.encode()))
    return found["media"], found["grande"]


@pytest.mark.parametrize("family", ["torque", "openpbs"])
def test_pbs_counts_nodes_that_take_jobs_but_not_for_a_routing_queue(family):
    assert pbs(family) == (19, 19)
    assert pbs(family, state="offline") == pbs(family, state="job-exclusive") == (11, 11)
    assert pbs(family, "queue_type = Route") == (None, 19)


def test_torque_does_not_guess_which_kind_of_node_a_queue_uses():
    assert pbs("torque", "resources_default.neednodes = big", "properties = ib,big") == (8, None)
    assert pbs("torque", "acl_hosts = node02") == (None, 19)


def test_openpbs_follows_the_ties_between_queues_and_nodes():
    assert pbs("openpbs", "", "queue = media") == (8, 11)
    assert pbs("openpbs", "partition = p1", "partition = p1") == (8, 11)
    assert pbs("openpbs", "default_chunk.Qlist = m", "resources_available.Qlist = g,m") == (8, 19)
    assert pbs("openpbs", "default_chunk.mem = 2gb") == (19, 19)


@pytest.mark.parametrize(
    ("scheduler", "case"),
    [("slurm", "queues-scontrol"), ("gridengine", "queue-limits"), ("torque", "queues-Qf"), ("openpbs", "queues-Qf")],
)
def test_hidden_nodes_are_not_taken_for_full_ones(scheduler, case):
    assert set(free(scheduler, reply(scheduler, case), REFUSED, REFUSED).values()) == {None}


def test_direct_goes_by_the_load():
    assert free("direct", Reply(0, b"desk 8 2.90 1.00 0.50 1/99 7\n")) == {"default": 5}
