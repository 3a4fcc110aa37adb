"""Two Unix users of the lab, and real ACLs."""

import subprocess
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from django.db.models import F

from clusters.models import ClusterStatus, Registration
from colleagues.models import Grant, Membership
from tests.support import lab, needs
from tests.support.relay import Relay
from tests.support.researcher import Researcher, folder_of
from tests.support.sharing import ends, shares, take_back, titles_shared_with, tries_to_share


@pytest.fixture
def private():
    """Stands for a home of mode 700."""
    needs.lab("slurm")
    folder = lab.new_folder(lab.ALICE, "/tmp")
    lab.run_as(lab.ALICE, f"cd {folder}; echo diary >diary; echo key >key; chmod 600 key")
    yield folder
    lab.run_as(lab.ALICE, f"rm -rf {folder}")


@pytest.fixture
def relay():
    with Relay() as relay:
        yield relay


@contextmanager
def cluster_down(relay):
    relay.is_shut = True
    relay.cut()
    yield
    relay.is_shut = False
    ClusterStatus.objects.all().delete()  # Or the portal would wait a while before it tries again.


@pytest.fixture
def alice(lab_cluster, private, relay):
    return Researcher.in_lab(lab.ALICE, lab_cluster(stage_root=f"{private}/jobs", port=relay.port))


@pytest.fixture
def bob(alice):
    return Researcher.in_lab(lab.BOB, alice.cluster)


def permissions(folder):
    listing = subprocess.run(["getfacl", "-Rnp", folder], capture_output=True, check=True).stdout
    return set(listing.split(b"\n\n"))


def can_read(path):
    return lab.run_as(lab.BOB, f"test -r '{path}' && echo yes || true") == "yes\n"


def survey(owner, share):
    return owner.get(f"/api/v1/shares/{share}/files/").json()


def grants(owner, share, **body):
    return owner.post(f"/api/v1/shares/{share}/grant/", body, "application/json").json()


def test_files_are_opened_only_by_a_grant_and_are_as_before_when_the_last_share_ends(alice, bob, private, relay):
    script = r"""echo 1 >.open; umask 077; echo hello; mkdir plots; echo 1 >plots/a.png; echo 1 >$'odd \\\n\377'
        echo 1 >.env; ln -s ../../key link; echo 1 >masked; setfacl -m u:4321:r masked; chmod 600 masked"""
    job, other = alice.waits_for_all(alice.submits(script), alice.submits("echo other", name="other"))
    folder, before = folder_of(job), permissions(private)
    share = shares(alice, job=job["id"], user=lab.BOB)
    assert bob.get(f"/api/v1/shared/{share}/output/").status_code == 403
    assert "may not read this file" in bob.opens(f"/shared/{share}/?tab=stdout")
    assert bob.get(f"/api/v1/shared/{share}/pictures/").json() == []

    found = survey(alice, share)
    assert (found["to_pass"], found["masked"]) == ([str(private)], [f"{folder}/masked"])
    assert found["laid_open"] == [f"{private}/diary", other["directory"], f"{folder}/.open"]
    assert grants(alice, share, digest="stale")["code"] == "changed"
    assert permissions(private) == before
    assert grants(alice, share, digest=found["digest"])["to_read"] == []
    assert "hello" in bob.opens(f"/shared/{share}/?tab=stdout")
    assert [each["name"] for each in bob.get(f"/api/v1/shared/{share}/pictures/").json()] == ["plots/a.png"]
    closed = [private, private / "key", folder / ".env", folder / "masked", folder / ".portal"]
    assert not any(map(can_read, closed))

    second = shares(alice, job=other["id"], user=lab.BOB)  # It needs the passage, without a grant of its own.
    ends(alice, share)
    assert bob.get(f"/api/v1/shared/{second}/output/").getvalue() == b"other\n"
    assert not can_read(folder / "plots/a.png")

    with cluster_down(relay):
        ends(alice, second)
    assert Grant.objects.exists() and "keeps trying" in alice.opens("/shared/")
    take_back()
    assert (permissions(private), Grant.objects.count()) == (before, 0)


def test_of_a_folder_that_was_run_in_place_only_the_output_is_opened(alice, bob, private):
    job = alice.submits("#SBATCH -o my.log\nchmod 600 my.log; echo hello", workdir=str(private))
    alice.results_of(job)
    before, share = permissions(private), shares(alice, job=job["id"], group=lab.BOB)
    found = survey(alice, share)
    assert (found["left_out"], found["to_read"]) == ([str(private)], [f"{private}/my.log"])
    assert grants(alice, share)["is_readable"]
    assert bob.get(f"/api/v1/shared/{share}/output/").getvalue() == b"hello\n"
    assert not any(map(can_read, [private, private / "key", private / ".portal", *private.glob(".portal/*")]))
    ends(alice, share)
    assert permissions(private) == before


def test_taking_back_keeps_other_grants_and_what_the_owner_has_set(alice, bob, private):
    lab.run_as(lab.ALICE, f"cd {private}; echo 1 >data; chmod 640 data; setfacl -m u:{lab.BOB}:w,u:4321:w key")
    picks = [f"{private}/key", f"{private}/data"]
    template = alice.submits("true", route="templates/", title="Lab", file_paths=picks)["id"]
    before = permissions(private)
    made = [shares(alice, template=template, **whom) for whom in ({"user": lab.BOB}, {"group": lab.BOB})]
    assert f"You cannot read {private}/key" in bob.opens(f"/shared/{made[0]}/")
    assert all(grants(alice, share)["is_readable"] for share in made)
    ends(alice, made[0])
    assert [can_read(path) for path in picks] == [False, True]  # The owner's entry for him outranks the group's.

    Path(picks[1]).chmod(0o600)
    alice.delete(f"/api/v1/templates/{template}/")
    take_back()
    assert Path(picks[1]).stat().st_mode & 0o777 == 0o600
    Path(picks[1]).chmod(0o640)
    assert permissions(private) == before


def test_the_cluster_says_who_exists_and_who_is_in_a_group(alice, relay):
    template = alice.submits("true", route="templates/", title="Lab")["id"]
    for whom in ({"user": "nobody-at-all"}, {"group": "nobody-at-all"}, {"user": "0"}):
        assert tries_to_share(alice, template=template, **whom).json()["code"] == "no_such_name"
    own, left = (shares(alice, template=template, group=name) for name in (lab.BOB, "users"))  # He has no account yet.
    bob = Researcher.in_lab(lab.BOB, alice.cluster)
    Registration.objects.filter(user=bob.user).update(groups=["users"])
    assert [bob.get(f"/api/v1/shared/{share}/").status_code for share in (own, left)] == [200, 404]

    with cluster_down(relay):
        for age, titles in ((timedelta(hours=1), ["Lab"]), (timedelta(days=1), [])):
            Membership.objects.update(checked_at=F("checked_at") - age)
            assert titles_shared_with(bob) == titles
