"""examples/ as it is shipped. Its sites' round trip and its scripts' runs on the lab are tested elsewhere."""

import pytest

from clusters.site.file import import_site
from tests.support import lab, needs
from tests.support.lab import EXAMPLES
from tests.support.researcher import Researcher, upload

SCRIPTS = sorted(EXAMPLES.glob("*/*.sh"))


def test_there_is_no_example_of_a_kind_that_no_test_reads():
    read = {*EXAMPLES.glob("*/site.yaml"), *SCRIPTS, EXAMPLES / "workflows/Snakefile"}
    assert {file for file in EXAMPLES.rglob("*") if file.is_file()} == read


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_script_suits_its_own_site_without_a_finding(script, db, home):
    [cluster] = import_site(script.with_name("site.yaml").read_bytes())
    cluster.is_local = True
    cluster.save()
    ada = Researcher.local("ada", cluster, home)
    ada.user.registrations.update(groups=["researchers"])
    check = ada.checks(script_file=upload(script.name, script.read_bytes()))
    assert (check["ok"], check["findings"]) == (True, [])
    assert check["directives"]


@pytest.mark.full
def test_each_application_runs_its_program_with_its_fields(lab_cluster):
    needs.lab("slurm")
    cluster = lab_cluster("applications")
    alice = Researcher.in_lab(lab.ALICE, cluster)
    program = """#!/usr/bin/python3
import os, sys
sys.stdout.write(" ".join([os.getenv("OMPI_COMM_WORLD_SIZE", "1"), str(__debug__), *sys.argv[1:]]) + "\\n")"""
    expected = {
        "python": ('"arguments": "a *", "optimise": true', "1 False a *\n"),
        "mpi": ('"input": "show.py", "binding": "none"', "2 True show.py\n" * 2),
        "training": ('"epochs": 3, "rate": "0,5"', "1 True --epochs 3 --learning-rate 0.5 --precision fp32\n"),
    }
    assert set(expected) == {application.name for application in cluster.applications.all()}
    jobs = {
        name: alice.submits(
            application=name, fields=f'{{"program": "show.py", {fields}}}', files=[upload("show.py", program)]
        )
        for name, (fields, _) in expected.items()
    }
    for name, (_, output) in expected.items():
        assert alice.reads(alice.waits_for(jobs[name])).endswith(output)
