"""Settings that the lab's centre lacks, in replies of the shape that it gives."""

import pytest

from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading
from clusters.schedulers.slurm import Slurm
from clusters.schedulers.submission import JobSpec
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply

REPLY = """AccountingStorageEnforce = associations,limits
PriorityDecayHalfLife   = 7-00:00:00
PriorityFlags           = {flags}
user|lab||lab|||normal
user|lab||lab|big||normal
qos|normal||1.000000
PartitionName=gpu QoS=N/A TRESBillingWeights=CPU=1.0,Mem=0.25G,GRES/gpu=10
PartitionName=big QoS=N/A
PartitionName=capped QoS=cap
ClusterName=c Account=lab UserName=ada(1) Partition= ParentAccount= GrpTRESMins=billing=900(100) GrpTRESRunMins=
ClusterName=c Account=lab UserName=ada(1) Partition=big ParentAccount= GrpTRESMins=cpu=50(60) GrpTRESRunMins=
QOS=cap(2) GrpTRESMins=billing=5000(0) GrpTRESRunMins=billing=N(20)
QOS=of_others(3) GrpTRESMins=cpu=1(0) GrpTRESRunMins=
"""


def read(flags=""):
    return Slurm().parse_allocations(Reply(0, REPLY.format(flags=flags).encode(), b""), "ada")


@pytest.mark.parametrize(
    ("queue", "flags", "expected"),
    [
        ("gpu", "", ("billing", 800, 160)),
        ("gpu", "MAX_TRES", ("billing", 800, 100)),
        ("big", "", ("cpu", 0, 20)),
        ("capped", "", ("billing", 4980, 20)),
    ],
)
def test_a_job_is_charged_by_its_queues_weights_association_and_qos(queue, flags, expected):
    request = Request(queue=queue, cpus=2, gpus=1, memory_mb=16384, walltime_seconds=600)
    [charge] = Slurm().charges(read(flags), JobSpec(request, frozenset(), Reading(), RemotePath(), "", 1))
    assert (charge.limit.resource, charge.limit.left_minutes, charge.minutes) == expected


def test_hidden_accounts_are_admitted_and_other_peoples_qos_left_out():
    allocations = read()
    assert all(share.hides_limits for share in allocations.own)
    assert [each.name for each in allocations.qos_limits] == ["cap"]
    assert (allocations.half_life_seconds, allocations.holds_jobs) == (7 * 86400, False)
