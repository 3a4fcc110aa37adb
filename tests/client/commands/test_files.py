import json
import os
import pty
import re
import shutil
import termios
from contextlib import suppress

import pytest

from tests.filebrowser.conftest import AWKWARD
from tests.filebrowser.ways import acl_of, set_acl
from tests.support import lab
from tests.support.waiting import until

LARGE = os.urandom(24 * 2**20)


def tree(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and (path.read_bytes(), path.stat().st_mode & 0o700)
        for path in folder.rglob("*")
    }


def counts(done):
    tally = json.loads(done.stdout)
    return tally["copied"], tally["unchanged"]


def test_a_folder_comes_back_as_it_went_and_only_changes_travel_again(alice, there):
    names = [*AWKWARD, "x" * 255, "é" * 60 + "/\udce9" + "y" * 120, "run.sh"]
    alice.write({f"data/{name}": os.fsencode(name) for name in names} | {"data/sub/large\udce9": LARGE[: 3 * 2**20]})
    data, total = alice.folder / "data", len(names) + 1
    (data / "empty").mkdir()
    for name in ("run.sh", "sub/large\udce9"):
        (data / name).chmod(0o700)
    assert counts(alice("put", "data", there, "--json")) == (total, 0)
    assert counts(alice("get", there / "data", "back", "--json")) == (total, 0)
    assert tree(data) == tree(there / "data") == tree(alice.folder / "back/data")
    assert (there / "data/sub/large\udce9").stat().st_mode & 0o777 == 0o700

    before = (data / "#1").stat().st_mtime_ns
    alice.write({"data/#1": "#2"})
    os.utime(data / "#1", ns=(before, before + 10**7))  # The same size, a hundredth of a second later.
    (data / "-rf").chmod(0o755)
    assert counts(alice("put", "data", there, "--json")) == (1, total - 1)
    assert counts(alice("get", there / "data", "back", "--json")) == (1, total - 1)
    assert tree(data) == tree(there / "data") == tree(alice.folder / "back/data")


@pytest.mark.parametrize("verb", ["put", "get"])
def test_a_newer_file_is_replaced_only_on_request(alice, there, verb):
    source, target = (alice.folder, there) if verb == "put" else (there, alice.folder)
    lab.run_as(lab.ALICE, f"touch {there}/notes")
    (source / "notes").write_text("old")
    os.utime(source / "notes", (1_700_000_000, 1_700_000_000))
    (target / "notes").write_text("edited since")
    assert "is newer" in alice(verb, source / "notes", target, status=1).stderr
    assert (target / "notes").read_text() == "edited since"
    alice(verb, "--overwrite-newer", source / "notes", target)
    assert (target / "notes").read_text() == "old"


@pytest.mark.parametrize("source", ["proj", "proj/."])
def test_put_keeps_newer_files_behind_links(alice, there, source):
    links = "ln -s ../scratch proj/out; ln -s ../far scratch/deep; ln -s ../far/b proj/c; ln -s loop proj/loop"
    lab.run_as(lab.ALICE, f"cd {there}; mkdir proj scratch far; {links}; echo newer | tee scratch/a far/b")
    names = ["out/a", "out/deep/b", "c", "out/new", "loop", "x", "y", "z"]
    alice.write({f"proj/{name}": "old" for name in names})
    for name in names:
        os.utime(alice.folder / "proj" / name, (1_700_000_000, 1_700_000_000))
    target = there if source == "proj" else there / "proj"
    assert alice("put", source, target, status=1).stderr.count("is newer") == 3
    assert [(there / "proj" / name).read_text() for name in names] == ["newer\n"] * 3 + ["old"] * 5
    alice("put", "--overwrite-newer", source, target)
    assert {(there / "proj" / name).read_text() for name in names} == {"old"}


def test_get_changes_only_the_content_of_a_file_that_it_replaces(alice, there):
    old = {"shared": "old", "plain": "old", "grows": "old", "shrinks": "old and longer"}
    lab.run_as(lab.ALICE, f"cd {there}; echo fresh | tee {' '.join(old)}")
    alice.write(old)
    files = [alice.folder / name for name in old]
    for file in files:
        os.utime(file, (1_700_000_000, 1_700_000_000))
        os.setxattr(file, "user.origin", b"lab")
    for file in files[2:]:
        os.link(file, f"{file}-too")
    set_acl(files[0], "user:4322:rw,group::-")
    set_acl(alice.folder, "default:user:4323:r")
    before = [acl_of(file) for file in files]
    alice("get", f"{there}/.")
    assert [(acl_of(file), os.getxattr(file, "user.origin")) for file in files] == [(acl, b"lab") for acl in before]
    assert [file.read_text() for file in alice.folder.iterdir()] == ["fresh\n"] * 6
    assert counts(alice("get", f"{there}/.", "--json")) == (0, 4)


def test_a_thousand_small_files_take_a_few_requests(alice, there, wire):
    alice.write({f"many/{n % 50}/{n}": str(n) for n in range(1000)})
    alice("put", "many/.", there)
    alice("get", f"{there}/.", "back")
    assert tree(alice.folder / "back") == tree(alice.folder / "many")
    assert wire.sent.count(b" HTTP/1.1\r\n") < 15


def test_a_single_file_can_be_renamed_but_a_glob_is_not_taken_for_a_destination(alice, there):
    alice.write({"a": "first", "b": "second"})
    alice("put", "a", there / "new/name")
    alice("get", there / "new/name", "c")
    assert (alice.folder / "c").read_text() == "first"
    assert "The last word is the destination" in alice("put", "a", "b", status=1).stderr
    assert "does not exist" in alice("get", there / "missing", status=1).stderr


def test_a_folder_that_is_a_link_on_the_cluster_gets_the_files(alice, there):
    lab.run_as(lab.ALICE, f"cd {there}; mkdir scratch; ln -s scratch data")
    alice.write({"data/a": "text"})
    alice("put", "data", there)
    assert (there / "scratch/a").read_text() == "text"


@pytest.mark.parametrize("verb", ["put", "get"])
def test_a_transfer_that_is_killed_or_cut_goes_on_and_leaves_no_part_under_the_name(alice, there, wire, verb):
    source, target = (alice.folder, there) if verb == "put" else (there, alice.folder)
    (source / "large").write_bytes(LARGE)
    wire.stalls_at = 12 * 2**20
    process = alice.start(verb, source / "large", target)
    until(wire.has_stalled.is_set)
    until(lambda: sum(draft.stat().st_size for draft in target.iterdir()) > 11 * 2**20)
    process.kill()
    process.communicate()
    assert not (target / "large").exists()

    wire.cuts_at = 18 * 2**20
    alice(verb, source / "large", target)
    assert wire.cuts_at is None
    assert [path.name for path in target.iterdir()] == ["large"]
    assert (target / "large").read_bytes() == LARGE
    # How much of what was on its way is sent again depends on the machine's speed. Where each try begins does not.
    starts = [int(start) for start in re.findall(rb"(?:Upload-Offset: |Range: bytes=)([1-9]\d*)", wire.sent)]
    assert len(starts) >= 2 and min(starts) > 11 * 2**20


@pytest.mark.parametrize("verb", ["put", "get"])
def test_a_file_that_has_changed_since_the_break_starts_again(alice, there, wire, verb):
    source, target = (alice.folder, there) if verb == "put" else (there, alice.folder)
    (source / "large").write_bytes(LARGE)
    wire.stalls_at = 4 * 2**20
    process = alice.start(verb, source / "large", target)
    until(wire.has_stalled.is_set)
    until(lambda: sum(draft.stat().st_size for draft in target.iterdir()) > 2**20)
    process.kill()
    process.communicate()
    (source / "large").write_bytes(LARGE[::-1])
    alice(verb, source / "large", target)
    assert [path.read_bytes() == LARGE[::-1] for path in target.iterdir()] == [True]


def test_get_names_what_it_could_not_fetch_fetches_the_rest_and_writes_through_no_link(alice, there, tmp_path):
    lab.run_as(
        lab.ALICE,
        f"cd {there}; mkdir shut out; touch a b secret shut/c out/d; ln -s a link; chmod 0 secret shut",
    )
    (tmp_path / "elsewhere").mkdir()
    (alice.folder / "out").symlink_to(tmp_path / "elsewhere")
    said = alice("get", f"{there}/.", status=1).stderr
    assert all(text in said for text in (f"denied: {there}/secret", f"denied: {there}/shut", "link: a link"))
    assert {name for name, content in tree(alice.folder).items() if content} == {"a", "b"}
    assert not list((tmp_path / "elsewhere").iterdir())


def test_ls_shows_control_characters_as_text_and_ends_quietly_when_its_reader_does(alice, there):
    for name in ("red\x1b[31m", "two\nlines", "caf\udce9", ".hidden"):
        (there / name).touch()
    rows = alice("ls", there).stdout.splitlines()[1:]
    assert [row.split()[-1] for row in rows] == [r"caf\xe9", r"red\x1b[31m", r"two\nlines"]
    assert len(json.loads(alice("ls", "-a", "--json", there).stdout)) == 4
    process = alice.start("ls", there)
    process.stdout.close()
    assert process.stderr.read() == ""


def test_a_progress_bar_shows_on_a_terminal_only(alice, there):
    alice.write({"a": "text", "b": "text"})
    assert alice("put", "a", there).stderr == "1 file copied (4 B).\n"
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    alice.start("put", "b", there, stderr=terminal).communicate()
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):
        while data := stream.read(4096):
            shown += data
    assert b"Sending:   0%" in shown


def test_the_shell_completes_remote_paths(alice, there):
    (there / "results").mkdir()
    (there / "other").touch()
    alice.environment |= {
        "_HPCPORTAL_COMPLETE": "bash_complete",
        "COMP_WORDS": f"hpcportal get {there}/re",
        "COMP_CWORD": "2",
    }
    assert alice().stdout == f"plain,{there}/results/\nplain,{there}/results/.\n"


def test_put_leaves_out_what_git_ignores_unless_it_is_named_or_all_is_asked_for(alice, there):
    alice.write({"p/.gitignore": "*.log\n", "p/a.py": "", "p/a.log": "", "p/b.log": "", "p/.git/HEAD": ""})
    assert "Left out 2 that git ignores: p/.git/, p/a.log." in alice("put", "p/.", "p/b.log", there).stderr
    assert {file.name for file in there.iterdir()} == {".gitignore", "a.py", "b.log"}
    assert "2 files copied" in alice("put", "--all", "p/.", there).stderr


def test_get_takes_patterns_for_paths_and_for_what_is_in_folders(alice, there):
    names = ["a.csv", ".b.csv", "c.png", "[c].png", "r1/out.csv", "r2/out.csv", "r2/deep/d.png"]
    alice.write({f"runs/{name}": name for name in names})
    alice("put", "runs/.", there)

    def fetched(*arguments):
        shutil.rmtree(alice.folder / "to", ignore_errors=True)
        alice("get", *arguments, "to/")
        return sorted(str(file.relative_to(alice.folder / "to")) for file in (alice.folder / "to").rglob("*"))

    assert fetched(f"{there}/*.csv", f"{there}/[c].png") == ["[c].png", "a.csv"]
    assert fetched(f"{there.name}/r?/out.csv") == ["r1", "r1/out.csv", "r2", "r2/out.csv"]
    assert fetched(f"{there}/.", "--only", "*.png") == ["[c].png", "c.png", "r2", "r2/deep", "r2/deep/d.png"]
    assert "Nothing matches" in alice("get", f"{there}/*.pdf", status=1).stderr
