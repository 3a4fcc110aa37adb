"""Two Unix users of the lab, and real ACLs."""

import subprocess
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from django.db.models import F

from clusters.models import ClusterStatus, Registration
from colleagues.files import remote
from colleagues.models import Grant, Leftover, Membership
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

    shares(alice, job=other["id"], user=lab.BOB)  # It uses the passage, but was never granted.
    with cluster_down(relay):
        ends(alice, share)
    assert Grant.objects.exists() and "keeps trying" in alice.opens("/shared/")
    take_back()
    assert (permissions(private), Grant.objects.count()) == (before, 0)


def test_an_ended_share_is_closed_while_a_granted_one_keeps_the_way_open(alice, bob, private):
    jobs = alice.waits_for_all(*(alice.submits(f"echo {name} >data", name=name) for name in ("kept", "ended")))
    before, files = permissions(private), [folder_of(job) / "data" for job in jobs]
    kept, ended = (shares(alice, job=job["id"], user=lab.BOB) for job in jobs)
    grants(alice, kept)
    assert [can_read(path) for path in files] == [True, True]
    ends(alice, ended)
    assert [can_read(path) for path in files] == [True, False]

    again = shares(alice, job=jobs[1]["id"], user=lab.BOB)
    assert grants(alice, again)["is_readable"]
    ends(alice, kept)
    assert [can_read(path) for path in files] == [False, True]
    ends(alice, again)
    assert (permissions(private), Grant.objects.count(), Leftover.objects.count()) == (before, 0, 0)


def test_a_folder_is_opened_whole_only_while_all_of_its_jobs_are_shared(alice, bob, private):
    host = alice.runs("umask 077; echo 1 >own; echo hello")
    alice.waits_for(alice.goes_on("continue", host))
    folder, share = folder_of(host), shares(alice, job=host["id"], user=lab.BOB)
    assert grants(alice, share)["left_out"] == [] and can_read(folder / "own")

    take_back()
    alice.runs("umask 077; echo 1 >secret", workdir_of=host["id"])
    take_back()
    found = survey(alice, share)
    assert (found["left_out"], found["to_read"], found["can_grant"]) == ([str(folder)], [], False)
    assert not any(can_read(folder / name) for name in ("own", "secret"))
    assert bob.get(f"/api/v1/shared/{share}/output/").getvalue() == b"hello\n"
    assert "Other jobs have run in this folder" in bob.opens(f"/shared/{share}/?tab=files")


def test_a_copy_gives_the_group_no_more_than_its_original_with_an_acl_does(alice, private):
    odd = "odd %s\\\n1"
    lab.run_as(
        lab.ALICE,
        f"""cd {private}; mkdir -m 700 set set/inner; ln -s set link; touch set/team 'set/{odd}'
        chmod 640 set/team; chmod 600 set/odd*; setfacl -Rm u:{lab.BOB}:rX key set""",
    )
    folder = folder_of(alice.runs("true", file_paths=[f"{private}/{name}" for name in ("key", "diary", "link")]))
    wanted = {".": 5, "key": 0, "diary": 4, "link": 0, "link/inner": 0, "link/team": 4, f"link/{odd}": 0}
    assert {name: (folder / name).stat().st_mode >> 3 & 5 for name in wanted} == wanted


def test_a_reader_is_not_promised_a_grant_on_a_cluster_without_acl_tools(alice, bob, monkeypatch):
    url = f"/shared/{shares(alice, job=alice.runs('echo hello')['id'], user=lab.BOB)}/?tab=stdout"
    assert "can grant that" in bob.opens(url)
    monkeypatch.setattr(remote, "ACL_TOOLS", ["no-setfacl-here"])
    assert "can grant that" not in (page := bob.opens(url)) and "copy it to a folder" in page


def test_a_share_takes_the_name_as_the_cluster_spells_it(lab_cluster, private):
    """The lab's directory minds the case, so stand-ins for `id` and `getent` ignore it."""
    for name in ("id", "getent"):
        (private / name).write_text(f'#!/bin/bash\nexec /usr/bin/{name} "${{@/#{lab.BOB.upper()}/{lab.BOB}}}"\n')
        (private / name).chmod(0o755)
    alice = Researcher.in_lab(lab.ALICE, lab_cluster(command_prologue=f"PATH={private}:$PATH"))
    bob, template = Researcher.in_lab(lab.BOB, alice.cluster), alice.submits("true", route="templates/", title="Lab")
    for kind in ("user", "group"):
        share = shares(alice, template=template["id"], **{kind: lab.BOB.upper()})
        assert bob.get(f"/api/v1/shared/{share}/").json()["share"][kind] == lab.BOB
        assert shares(alice, template=template["id"], **{kind: lab.BOB}) == share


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
