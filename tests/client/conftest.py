"""The client as a real process, against one running portal and the lab."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.client.wire import Wire
from tests.support import lab, needs
from tests.support.processes import Portal

# The command, with its pauses between polls and between tries cut short.
HURRIED = """
import sys, time
sys.argv[0], time.sleep = "hpcportal", lambda seconds, sleep=time.sleep: sleep(min(seconds, 0.15))
from portal.cli import main
main()
"""


class Shell:
    """A researcher's own machine."""

    def __init__(self, folder, **variables):
        self.folder, self.home = folder / "laptop", folder / "home"
        self.folder.mkdir()
        self.command = [sys.executable, "-c", HURRIED]
        foreign = ("PORTAL_", "DJANGO_", "XDG_", "LANG", "LC_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        self.environment = inherited | {"HOME": str(self.home), "LANG": "C.UTF-8"} | variables

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [*self.command, *map(str, arguments)]
        return subprocess.Popen(
            command, env=self.environment, cwd=self.folder, text=True, start_new_session=True, **pipes
        )

    def __call__(self, *arguments, stdin="", status=0):
        process = self.start(*arguments)
        try:
            stdout, stderr = process.communicate(stdin, timeout=120)
        finally:
            process.kill()
        assert "Traceback" not in stderr, stderr
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def write(self, contents):
        for name, content in contents.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    needs.lab("slurm")
    root = lab.new_stage_root()
    with Portal(tmp_path_factory.mktemp("portal"), PORTAL_SIGNIN_CLUSTER_CAP="0") as portal:
        portal.import_site(lab.site(stage_root=root))
        portal.server, portal.stage_root = portal.serve(), root.format(user=lab.ALICE)
        portal.alice = portal.api(lab.ALICE)
        yield portal
    shutil.rmtree(portal.stage_root, ignore_errors=True)


@pytest.fixture
def stranger(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def alice(tmp_path, site):
    return Shell(tmp_path, PORTAL_URL=site.url, PORTAL_TOKEN=site.alice.headers["Authorization"].split()[1])


@pytest.fixture
def there(site):
    """An empty folder of alice's on the cluster, which the test can reach directly too."""
    folder = lab.new_folder(lab.ALICE)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def wire(site, alice):
    with Wire(site.port) as wire:
        alice.environment["PORTAL_URL"] = wire.url
        yield wire
