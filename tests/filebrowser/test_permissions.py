"""What comes into a group's folder gets its group and ACL, and nothing is opened to more people than asked."""

import os
import re
import zipfile

import pytest

from tests.filebrowser.conftest import AWKWARD
from tests.filebrowser.test_uploads import put_tar, tar_of
from tests.filebrowser.ways import UPLOADS, acl_of, by_tar, mode_of, set_acl
from tests.support import lab, needs

pytestmark = pytest.mark.full

GROUP = 4321


def share(folder):
    os.chown(folder, -1, GROUP)
    folder.chmod(0o2770)
    set_acl(folder, "default:user:4322:rwx,default:other:-")


@pytest.fixture
def team(local):
    if os.geteuid() != 0:
        pytest.skip("needs root, to give a folder another group")
    local.make({"run/deep/open": "1", "run/private": "2"})
    (local.folder / "team").mkdir()
    (local.folder / "run/private").chmod(0o600)
    share(local.folder / "team")
    return local


def assert_is_the_teams(run):
    (run / "deep/later").touch()
    assert {path.stat().st_gid for path in (run, *run.rglob("*"))} == {GROUP}
    assert {mode_of(run) & 0o2007, mode_of(run / "deep") & 0o2007} == {0o2000}
    for name in ("deep", "deep/open", "deep/later"):
        assert {"user:4322:rwx", "other::---"} <= acl_of(run / name) and mode_of(run / name) & 0o040


@pytest.mark.parametrize("action", ["copy", "move"])
@pytest.mark.parametrize("is_merged", [False, True])
def test_a_folder_that_is_copied_or_moved_there_is_the_teams_but_a_private_file_stays_private(team, action, is_merged):
    if is_merged:  # Into a shared folder from one that is not.
        (team.folder / "team").rename(team.folder / "shared")
        (team.folder / "team").mkdir()
        (team.folder / "shared").rename(team.folder / "team/run")
    assert team.operate(action, "run", to="team", clash="replace")["explanation"] == ""
    assert_is_the_teams(team.folder / "team/run")
    assert mode_of(team.folder / "team/run/private") == 0o600


@pytest.mark.parametrize("name", ["run.tar.gz", "run.zip"])
def test_what_is_extracted_there_is_the_teams(team, name):
    needs.zip_tools()
    team.operate("compress", "run", to=name)
    assert team.operate("extract", name, to="team/run")["explanation"] == ""
    assert_is_the_teams(team.folder / "team/run")
    assert mode_of(team.folder / "team/run/private") == 0o600


def test_a_folder_that_is_uploaded_into_it_from_above_is_the_teams(team):
    put_tar(team, tar_of({"team/run/deep/open": "1"}))
    assert_is_the_teams(team.folder / "team/run")


@pytest.mark.parametrize("upload", UPLOADS)
def test_the_default_acl_and_not_the_umask_decides_an_uploads_mode(team, upload):
    team.folder /= "team"
    upload(team, "new", b"1")
    team.put("program", b"1", "&mode=777")
    assert (mode_of(team.folder / "new"), mode_of(team.folder / "program")) == (0o660, 0o770)


def test_an_upload_does_not_carry_the_teams_acl_into_a_folder_that_has_none(team):
    (team.folder / "run").rename(team.folder / "team/own")
    team.folder /= "team"
    by_tar(team, "own/new", b"1")
    assert acl_of(team.folder / "own/new") == {"user::rw-", "group::r--", "other::---"}


def test_a_move_within_the_teams_tree_keeps_a_narrower_group(team):
    (team.folder / "team/to").mkdir()
    (team.folder / "run").rename(team.folder / "team/run")
    team.operate("move", "team/run", to="team/to")
    assert (team.folder / "team/to/run").stat().st_gid == 0


def test_a_copy_elsewhere_does_not_hand_a_groups_rights_to_another(team):
    os.chown(team.folder / "run/private", -1, GROUP)
    team.operate("copy", "run", to="", clash="keep_both")
    assert (team.folder / "run-2/private").stat().st_gid == GROUP


@pytest.mark.parametrize(("mode", "recursive"), [("750", False), ("750", True), ("g-w", True)])
def test_new_permissions_keep_the_group_bit(team, mode, recursive):
    team.operate("chmod", "team", mode=mode, recursive=recursive)
    assert mode_of(team.folder / "team") == 0o2750


@pytest.mark.django_db(transaction=True)
def test_a_move_to_a_shared_folder_on_another_disk_keeps_the_group_bit(bob):
    bob.make({"run/deep/a": "1", "disk/.keep": ""})
    with lab.small_disk(bob.folder / "disk"):
        lab.run_as(lab.BOB, f"cd {bob.folder}/disk; mkdir -m 2770 team; setfacl -dm user:{lab.ALICE}:rwx team")
        assert bob.operate("move", "run", to="disk/team")["explanation"] == ""
        shown = lab.run_as(lab.BOB, f"getfacl {bob.folder}/disk/team/run/deep")
    assert "flags: -s-" in shown and f"default:user:{lab.ALICE}:rwx" in shown


def test_a_zip_cannot_make_files_that_everyone_may_write(local):
    with zipfile.ZipFile(local.folder / "data.zip", "w") as archive:
        entry = zipfile.ZipInfo("open")
        entry.external_attr = 0o100777 << 16
        archive.writestr(entry, "1")
    local.operate("extract", "data.zip")
    assert mode_of(local.folder / "data/open") == 0o755


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_an_archive_is_as_private_as_its_files(local, mode):
    local.make({"run/a": "1", "run/b": "2"})
    (local.folder / "run/b").chmod(mode)
    local.operate("compress", "run", to="run.tar")
    assert mode_of(local.folder / "run.tar") == mode


def readers_of(file):
    """The entries of its ACL, besides the owner's, that take effect for reading."""
    acl = acl_of(file)
    is_masked = any(entry.startswith("mask::-") for entry in acl)
    readers = {entry[:-4] for entry in acl if entry[-3] == "r"} - {"user:", "mask:"}
    return readers & {"other:"} if is_masked else readers


@pytest.mark.parametrize(("mode", "readers"), [(0o644, {"group:"}), (0o600, set())])
def test_an_archive_that_replaces_another_is_as_private_as_its_files_and_as_the_old_one(local, mode, readers):
    local.make({"run/key": "secret", "run.tar": "old"})
    (local.folder / "run/key").chmod(0o640)
    (local.folder / "run.tar").chmod(mode)
    os.link(local.folder / "run.tar", local.folder / "published")
    assert local.operate("compress", "run", to="run.tar", clash="replace")["explanation"] == ""
    assert readers_of(local.folder / "run.tar") == readers
    assert "secret" in local.tree()["run.tar"] and local.tree()["published"] == "old"


@pytest.mark.parametrize(
    ("member", "acl", "readers"),
    [
        ("run/a", "other::r", {"user:4322", "group:", "other:"}),
        ("run/a", "user:4322:-", set()),
        ("run/a", "group:4321:-", {"group:"}),
        ("run/a", "other::-", {"group:"}),
        ("run/a", "user:4322:r,group::-,other::-", {"user:4322"}),
        ("run/a", "user:4322:r,mask::-,other::-", set()),
        ("run", "group::r,other::r", set()),
    ],
)
def test_an_archive_under_a_default_acl_is_closed_to_whoever_may_not_read_a_member(local, member, acl, readers):
    local.make({"run/a": "1", "run/b": "2"})
    set_acl(local.folder / member, acl)
    set_acl(local.folder, "default:user:4322:r")
    assert local.operate("compress", "run", to="run.tar")["explanation"] == ""
    assert readers_of(local.folder / "run.tar") == readers


@pytest.mark.parametrize("action", ["copy", "move"])
def test_a_default_acl_neither_opens_a_file_that_is_shared_with_one_person_nor_lifts_a_bar(local, action):
    names = ["one", "barred", "group barred", *AWKWARD]
    local.make({f"run/{name}": "1" for name in names} | {"to/.keep": ""})
    set_acl(local.folder / "run/one", "user:4323:r,group::-,other::-")
    set_acl(local.folder / "run/barred", "user:4322:-")
    set_acl(local.folder / "run/group barred", "group:4321:-")
    set_acl(local.folder / "run", "default:user:4322:-")
    set_acl(local.folder / "to", "default:user:4322:r")
    assert local.operate(action, "run", to="to")["explanation"] == ""
    run = local.folder / "to/run"
    assert readers_of(run / "one") == {"user:4323"}
    assert readers_of(run / "barred") == readers_of(run / "group barred") == {"group:", "other:"}
    assert "default:user:4322:---" in acl_of(run)
    assert all("user:4322" in readers_of(run / name) for name in AWKWARD)


def test_the_dialog_suggests_no_mode_and_shows_where_files_differ(local):
    local.make({"program": "", "private": ""})
    (local.folder / "program").chmod(0o755)
    (local.folder / "private").chmod(0o600)
    dialog = local.researcher.post("/files/gpu/chmod/", {"paths": local.refs("program", "private")}).text
    dialog = " ".join(dialog.split())
    boxes = dict(re.findall(r'data-bit="(\w+)" data-was="(\w+)"', dialog))
    assert (boxes["ur"], boxes["gr"], boxes["gw"], 'name="mode" value=""' in dialog) == ("on", "mixed", "off", True)
