"""The scripts in examples/, under their own sites' rules. Queues get the names that the lab has."""

import pytest

from tests.support import lab
from tests.support.researcher import folder_of

LAB_QUEUES = {"batch": "media", "cpunode": "grande", "gpunode": "gpuparalela", "all.q": "media"}


def on_lab_queues(text):
    for name, lab_name in LAB_QUEUES.items():
        text = text.replace(name, lab_name)
    return text


def example(name):
    return (lab.EXAMPLES / name).read_text()


def renamed_queues(site):
    cluster = lab.site(site)["clusters"][0]
    return {
        "queues": [queue | {"name": on_lab_queues(queue["name"])} for queue in cluster["queues"]],
        "applications": [
            each | {"queues": list(map(on_lab_queues, each["queues"]))} for each in cluster["applications"]
        ],
    }


@pytest.mark.schedulers("slurm")
def test_slurm_examples(on_lab):
    bob = on_lab(lab.BOB, "slurm", **renamed_queues("slurm"))
    assert "needs an account" in bob.sends("true").json()["account"][0]
    hello = bob.submits(on_lab_queues(example("slurm/hello.sh")))
    squares = bob.waits_for(bob.submits(example("slurm/squares.sh"), hold=True), "held")
    total = bob.waits_for(
        bob.submits(example("slurm/total.sh"), after=[squares["id"]], workdir_of=squares["id"]), "queued"
    )
    bob.asks("release", squares)

    hello = bob.waits_for(hello)
    lines = (folder_of(hello) / f"hello_{hello['scheduler_id']}.out").read_text()
    assert sorted(lines.splitlines()) == [f"Hello 1.0 from rank {rank}" for rank in range(4)]
    assert bob.reads(hello) == lines
    assert bob.reads(bob.waits_for(total)) == "14\n"


@pytest.mark.schedulers("oar")
def test_oar_example(on_lab):
    alice = on_lab(lab.ALICE, "oar")
    script = example("oar/cores.sh").replace("nodes=4/core=1", "nodes=1/core=4").replace("cluster='x41z'", "cpu='1'")
    job = alice.runs(script, extra_directives="-p \"network_address='node01'\"")
    assert (folder_of(job) / f"MyJob.{job['scheduler_id']}.output").read_text() == "4 cores\n"


@pytest.mark.schedulers("gridengine")
def test_gridengine_example(on_lab):
    job = on_lab(lab.ALICE, "gridengine", **renamed_queues("gridengine")).runs(example("gridengine/cores.sh"))
    assert (folder_of(job) / f"MyJob.{job['scheduler_id']}.output").read_text() == "4 cores\n"


@pytest.mark.schedulers("torque")
def test_torque_examples(on_lab):
    queues = [{"name": "batch", "max_walltime": "2h"}, {"name": "inv", "groups": [lab.ALICE]}]
    alice = on_lab(lab.ALICE, "torque", queues=queues)
    seeds, ranks = alice.submits(example("torque/seeds.sh")), alice.submits(example("torque/ranks.sh"))
    seeds, ranks = alice.waits_for(seeds), alice.waits_for(ranks)
    assert [(folder_of(seeds) / f"result.{index}").read_text() for index in range(5)] == [
        f"seed {n}\n" for n in range(5)
    ]
    assert [line.split()[0] for line in (folder_of(ranks) / "ranks.out").read_text().splitlines()] == ["5", "5"]
