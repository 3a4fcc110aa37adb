import shlex
from pathlib import Path

import pytest

from portal_client.commands.submit import submit


@pytest.mark.parametrize(
    ("typed", "paths", "arguments"),
    [
        ("job.sh in -- --wait in '' -- x", ["job.sh", "in"], ("--wait", "in", "", "--", "x")),
        ("--arg a job.sh --arg=-b -- c", ["job.sh"], ("a", "-b", "c")),
        ("-- -odd.sh in", ["-odd.sh", "in"], ()),
        ("--cpus 2 -- -odd.sh in -- -x", ["-odd.sh", "in"], ("-x",)),
        ("job.sh --arg -- in", ["job.sh", "in"], ("--",)),
        ("--template T -- in", [], ("in",)),
        ("--remote-script runs/job.sh in -- x", ["in"], ("x",)),
    ],
)
def test_words_after_two_dashes_are_the_scripts_once_it_has_been_named(tmp_path, monkeypatch, typed, paths, arguments):
    monkeypatch.chdir(tmp_path)
    for name in ("job.sh", "-odd.sh", "in"):
        Path(name).touch()
    given = submit.make_context("submit", shlex.split(typed)).params
    assert ([*map(str, given["paths"])], given["arguments"], given["wait"]) == (paths, arguments, False)
