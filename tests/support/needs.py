"""What some tests need beyond Python, and how to get it."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

LAB = Path(__file__).parents[1] / "lab/lab"
APPS = "/opt/apps-for-tests/conda"
are_allowed = True  # Not in a test of the quick tier.


def more_than_python():
    assert are_allowed, "This test needs more than Python, so give it the marker `full`."


def lab(*targets):
    more_than_python()
    for target in targets or ["ssh"]:
        if _lab_status().get(target) != "up":
            pytest.skip(f"needs the lab: as root on a throwaway Debian 12, run `tests/lab/lab up {target}`")
    if os.geteuid() != 0:
        pytest.skip("needs root, to look into the lab's users' folders")


def lab_has(target):
    return _lab_status().get(target) == "up"


def chromium():
    return _program("chromium-headless-shell", "a browser: `apt-get install chromium-headless-shell`")


def apps():
    return Path(_program("code-server", "web applications: `tests/support/install-apps`", f"{APPS}/bin")).parent


def snakemake():
    return (
        Path(_program("snakemake", "Snakemake: `tests/support/install-apps`", f"{APPS}/../snakemake/bin"))
        .resolve()
        .parent
    )


def gettext():
    return _program("xgettext", "GNU gettext: `apt-get install gettext`")


def zip_tools():
    for name in ("zip", "unzip"):
        _program(name, "zip and unzip: `apt-get install zip unzip`")


def redis():
    return _program("redis-server", "Redis: `apt-get install redis-server`")


def nginx():
    return _program("nginx", "nginx: `apt-get install nginx-light`", f"{os.environ['PATH']}:/usr/sbin")


def caddy():
    return _program("caddy", "Caddy: `apt-get install caddy`")


def systemd_analyze():
    return _program("systemd-analyze", "systemd's tools, which need not be running: `apt-get install systemd`")


def docker_compose():
    return _program("docker-compose", "Compose, but no Docker engine: `apt-get install docker-compose`")


def postgres_bin():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return Path(_program("initdb", "PostgreSQL: `apt-get install postgresql`", path)).parent


def _program(name, what, path=None):
    more_than_python()
    return shutil.which(name, path=path) or pytest.skip(f"needs {what}")


@cache
def _lab_status():
    printed = subprocess.run([LAB, "status"], capture_output=True, text=True).stdout
    return dict(line.split(None, 1) for line in printed.splitlines())
