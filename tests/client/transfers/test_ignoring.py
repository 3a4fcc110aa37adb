import shutil
import subprocess

import pytest

from portal_client.transfers.ignoring import Ignored
from portal_client.transfers.local import walk
from portal_client.transfers.tally import Tally

RULES = {
    ".gitignore": "\ufeff*.log\r\n!keep.log\r\nbuild/\r\n/top\r\n!\r\n# a\r\ndata\r\nout/*\r\n!out/.keep\r\n",
    "src/.gitignore": "!wanted.log\n/local\ndeep/**/*.o\n",
    "only/.gitignore": "*\n!*/\n!*.py\n",
    "lib/.gitignore": "src/**/\nkept\n!kept/\n",
}
FILES = [
    "a.log", "keep.log", "top", "build/keep.log", "data/a.log", "data/set", "out/.keep", "out/run/x",
    "src/top", "src/build", "src/a.log", "src/wanted.log", "src/local", "src/in/local", "src/deep/x/y.o", "src/y.o",
    "only/a.py", "only/b", "only/in/c.py", "only/in/d", "lib/src/e.py", "lib/src/in/f.py", "lib/kept/g",
]  # fmt: skip


@pytest.fixture
def project(tmp_path):
    for name, text in (RULES | dict.fromkeys(FILES, "")).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / ".git").mkdir()
    return tmp_path


def sent(folder):
    return sorted(each.name.decode() for each in walk(folder, b"", Tally(), Ignored(folder)) if not each.is_folder)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git: `apt-get install git`")
@pytest.mark.parametrize("folder", [".", "src", "only/in"])
def test_what_is_sent_is_what_git_would_add(project, folder):
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    subprocess.run(
        ["git", "add", "-f", "src/a.log", "build/keep.log", "only/in/d", "data/set"], cwd=project, check=True
    )
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-per-directory=.gitignore"]
    assert sent(project / folder) == sorted(subprocess.check_output(listing, cwd=project / folder, text=True).split())


def test_an_ignored_folder_that_is_named_is_sent_whole(project):
    assert sent(project / "data") == ["a.log", "set"]


def test_rules_above_a_folder_count_only_in_a_repository(project):
    (project / ".git").rmdir()
    assert "a.log" in sent(project / "src")
