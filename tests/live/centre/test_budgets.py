"""Allocations, as the centre's Slurm counts and enforces them."""

import pytest
from django.urls import reverse

from budgets.models import Budget
from tests.support import centre, lab
from tests.support.researcher import text_of
from tests.support.waiting import until

FACULTY, GROUP, GRANT = (f"{name}-{lab.ALICE}" for name in ("faculty", "group", "grant"))


def manage(*lines):
    for line in lines:
        centre.run("admin", "sacctmgr", "--immediate", *line.split())


def listed(kind, column):
    return centre.run("admin", "sacctmgr", "-nP", "show", kind, f"format={column}").split()


def remove_the_group():
    """Or as much of it as a run that was killed has left."""
    accounts = listed("account", "Account")
    if GROUP in accounts:
        centre.run("admin", "scancel", f"--account={GROUP}")
        until(lambda: not centre.run("admin", "sacct", "-anX", "-A", GROUP, "-s", "PD,R").strip())
    # An account takes its users and its coordinators with it.
    manage(*(f"delete account {name}" for name in (GROUP, FACULTY) if name in accounts))
    if GRANT in listed("qos", "Name"):
        manage(f"delete qos {GRANT}")
    until(lambda: not any(name in known_to_the_controller() for name in (FACULTY, GRANT)))


def known_to_the_controller(*conditions):
    return centre.run("admin", "scontrol", "show", "assoc_mgr", *(conditions or ["flags=assoc,qos"]))


@pytest.fixture
def _group():
    """Alice coordinates a faculty. She and Bob are in a group below it, whose limit for CPUs is not the tightest."""
    remove_the_group()
    manage(
        f"add qos {GRANT} GrpTRESMins=cpu=500 UsageFactor=2",
        f"add account {FACULTY} GrpTRESMins=cpu=100,billing=9000",
        f"add account {GROUP} Parent={FACULTY} GrpTRESMins=cpu=600,gres/gpu=120 QOS=normal,{GRANT}",
        f"add user {lab.ALICE},{lab.BOB} Account={GROUP}",
        f"add coordinator Account={FACULTY} Names={lab.ALICE}",
    )
    until(lambda: lab.BOB in known_to_the_controller("flags=assoc", f"accounts={GROUP}"))
    yield
    remove_the_group()


def allocations(user):
    Budget.objects.all().delete()
    return user.get("/api/v1/clusters/gpu/budget/").json()["allocations"]


def left(user, account):
    [share] = [each for each in allocations(user)["accounts"] if each["account"] == account]
    return {each["resource"]: (each["name"], each["left_minutes"]) for each in share["left"]}


def members(coordinator):
    return next(each["members"] for each in allocations(coordinator)["coordinated"] if each["account"] == GROUP)


def costs(user, options):
    found = user.sends(f"#!/bin/sh\n#SBATCH {options}\ntrue", "jobs/cost/").json()["costs"]
    return {each["limit"]["resource"]: (each["minutes"], each["outcome"]) for each in found}


@pytest.mark.usefixtures("_group")
def test_what_is_left_is_what_slurm_goes_by_and_only_a_coordinator_sees_the_members(alice, bob):
    assert left(alice, "research") == {}
    assert left(alice, "trial")["cpu"][0] == lab.ALICE
    assert left(bob, GROUP) == {"cpu": (FACULTY, 100), "gpu": (GROUP, 120), "billing": (FACULTY, 9000)}

    bob.waits_for(bob.submits("sleep 600", account=GROUP, cpus=2, walltime_seconds=1800), "running")
    # Every five minutes Slurm moves time from reserved to used, and it rounds each of the two down.
    assert left(alice, GROUP)["cpu"] == (FACULTY, pytest.approx(40, abs=1))
    assert costs(alice, f"-A {GROUP} -t 10 -p gpu -G 2")["gpu"] == (20, "fits")
    assert costs(alice, f"-A {GROUP} -t 10 -a 1-5")["cpu"] == (50, "may_run_out")
    assert costs(alice, "-t 10") == {}

    too_long, granted = f"-A {GROUP} -t 55", f"-A {GROUP} -t 55 --qos {GRANT}"
    assert costs(alice, too_long)["cpu"] == (55, "will_wait")
    waiting = alice.submits(f"#!/bin/sh\n#SBATCH {too_long}\ntrue")
    alice.waits_until(waiting, lambda seen: (seen["waiting"] or {}).get("reason") == "AssocGrpCPUMinutesLimit")
    assert costs(alice, granted)["cpu"] == (110, "fits")  # A QOS's limit takes the place of the account's.
    alice.waits_for(alice.submits(f"#!/bin/sh\n#SBATCH {granted}\nsleep 600"), "running")
    [grant] = [each for each in allocations(alice)["qos_limits"] if each["name"] == GRANT]
    assert grant["used_minutes"] + grant["reserved_minutes"] == pytest.approx(110, abs=2)
    assert grant["reserved_minutes"] > grant["used_minutes"]

    bob.waits_for(bob.submits(f"#!/bin/sh\n#SBATCH -A {GROUP} --qos {GRANT} -t 1 -c 16\nsleep 3"))
    until(lambda: members(alice)[1]["used_minutes"]["cpu"] > 0)
    assert [each["login"] for each in members(alice)] == [lab.ALICE, lab.BOB]
    assert allocations(bob)["coordinated"] == []
    page = {user: text_of(user.get(reverse("cluster-budget", args=["gpu"]))) for user in (alice, bob)}
    assert f">{lab.BOB}" in page[alice] and f">{lab.ALICE}" not in page[bob]

    form = {"name": "long", "script": "true", "account": GROUP, "walltime_seconds": "55m"}
    checks = " ".join(text_of(bob.post(reverse("live-check", args=["gpu", "script"]), form)).split())
    assert "It takes up to 0.92 core-hours" in checks and "It will not start until more is left." in checks
    answer = text_of(bob.post(reverse("dry-run", args=["gpu", "script"]), form))
    assert "The scheduler would take it." in answer and "Estimated start" not in answer
