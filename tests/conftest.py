import gc
import os
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path

import django.conf
import hypothesis
import pytest
import yaml
from django.utils import translation

from clusters import access
from clusters.auth import authorized_keys
from clusters.models import Registration
from clusters.site.file import import_site
from clusters.transport.keys import parse_public_key
from tests.support import dialogues, example_site, lab, needs
from tests.support.researcher import Researcher

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
hypothesis.settings.load_profile("seeded")


def pytest_configure():
    # Started in the background, the tests would pass on to every program that Ctrl-C is to be ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(20_000)  # As the portal does.


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that lacks the lab, a browser or a server.")
    parser.addoption(
        "--scheduler",
        action="append",
        default=[],
        metavar="NAME=FOLDER",
        help="Run the scheduler suite on one that you have added to the lab's node, with its commands in FOLDER.",
    )


def pytest_make_parametrize_id(val):
    """Workers must agree on the tests' names."""
    return {lab.ALICE: "alice", lab.BOB: "bob"}.get(val) if isinstance(val, str) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if skipped:
        terminalreporter.section("not tested on this machine")
    for reason in Counter(report.longrepr[2] for report in skipped):
        files = Counter(report.location[0] for report in skipped if report.longrepr[2] == reason)
        terminalreporter.line(reason)
        for file, count in sorted(files.items()):
            terminalreporter.line(f"    {count} in {file}")


@pytest.fixture(autouse=True)
def _close_connections(monkeypatch):
    monkeypatch.setattr(
        access.pool, "_before_evicting", lambda: None
    )  # Its thread would reach into another test's database.
    yield
    access.pool.close()


@pytest.fixture(autouse=True)
def _embedded():
    assert django.conf.settings.EMBEDDED, "An earlier test has left its settings behind."


@pytest.fixture(autouse=True)
def _in_english():
    """A request leaves its language on the thread."""
    yield
    translation.deactivate()


@pytest.fixture
def home(settings, tmp_path):
    settings.LOCAL_HOME = tmp_path / "home"
    settings.LOCAL_HOME.mkdir()
    (settings.LOCAL_HOME / ".bash_profile").write_text(f"export PATH='{os.environ['PATH']}'\n")
    yield settings.LOCAL_HOME
    _end_jobs_in(tmp_path)


def _end_jobs_in(folder):
    """Each local job leads a session of its own."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(pid := int(process.name)) == pid and (process / "cwd").readlink().is_relative_to(folder):
                os.killpg(pid, signal.SIGKILL)


@pytest.fixture
def cluster(db, home):
    """The example site on this machine. Its jobs really run, and it needs no lab."""
    return example_site.on_this_machine()


@pytest.fixture
def ada(cluster, home):
    return Researcher.local("ada", cluster, home)


@pytest.fixture
def eve(cluster, home):
    return Researcher.local("eve", cluster, home)


@pytest.fixture
def lab_cluster(transactional_db, settings):
    """Makes the example site point at the lab, with any changes. Removes the keys and folders that it leaves."""
    needs.lab()
    settings.SIGNIN_CLUSTER_CAP, root = 0, lab.new_stage_root()

    def make(example="gpu", **changes):
        return import_site(yaml.safe_dump(lab.site(example, **{"stage_root": root} | changes)).encode())[0]

    yield make
    dialogues.end_all()
    for login, key in Registration.objects.exclude(public_key="").values_list("login", "public_key"):
        _set_authorized_key(login, key, "")
    for login in (lab.ALICE, lab.BOB):
        shutil.rmtree(root.format(user=login), ignore_errors=True)


@pytest.fixture
def own_key(tmp_path):
    """The file of a private key that alice has authorised herself."""
    needs.lab()
    file = tmp_path / "id_ed25519"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "laptop", "-f", file], check=True)
    line = Path(f"{file}.pub").read_text().strip()
    _set_authorized_key(lab.ALICE, parse_public_key(line), line)
    yield file
    _set_authorized_key(lab.ALICE, parse_public_key(line), "")


def _set_authorized_key(login, key, line):
    lab.run_as(login, f"HOME=/home/{login} key='{key.split()[1]}' line='{line}'\n{authorized_keys.REPLACE_LINE}")
