"""The lab's users, and sites that point at it."""

import os
import secrets
import subprocess
from contextlib import contextmanager
from pathlib import Path

import yaml

from clusters.transport.login import Authenticator, Credential
from tests.support.needs import LAB

HOST, PORT, INTERACTIVE_PORT = "127.0.0.1", 2222, 2223
EXAMPLES = Path(__file__).parents[2] / "examples"
# Each worker has users of its own, so that tests which run side by side share no job, key or home.
WORKER = os.environ.get("PYTEST_XDIST_WORKER", "").removeprefix("gw")
ALICE, BOB = f"alice{WORKER}", f"bob{WORKER}"


def password(login):
    return f"{login}-lab-password"


def authenticator(login):
    return Authenticator(Credential(login, password(login)))


def host_key():
    return " ".join(Path("/var/lib/hpclab/ssh/host_key.pub").read_text().split()[:2])


def site(example="gpu", **changes):
    """An example's site file, as data, with its cluster moved to the lab."""
    document = yaml.safe_load((EXAMPLES / example / "site.yaml").read_text(encoding="utf-8"))
    document["clusters"][0]["lists_shell_jobs"] = False  # Or a test would see those of others that run beside it.
    document["clusters"][0]["max_calls_a_minute"] = 100_000  # Tests ask in loops.
    document["clusters"][0] |= {"host": HOST, "port": PORT, "host_keys": [host_key()], "allows_keys": True} | changes
    return document


def run_as(login, script):
    """On the lab's node, without the portal."""
    command = [LAB, "exec", "runuser", "-u", login, "--", "bash", "-c", f"cd; {script}"]
    return subprocess.run(command, capture_output=True, errors="replace", check=True).stdout


def new_folder(login, parent="~"):
    return Path(run_as(login, f"mktemp -d {parent}/test-XXXXXX").strip())


def new_stage_root():
    """Tests run side by side, and must not see each other's folders."""
    return f"/stage/{{user}}/test-{secrets.token_hex(4)}"


def authorized_keys(login):
    file = Path(f"/home/{login}/.ssh/authorized_keys")
    return file.read_text() if file.exists() else ""


@contextmanager
def small_disk(folder):
    """A megabyte, which only the lab's node sees."""
    subprocess.run([LAB, "exec", "mount", "-t", "tmpfs", "-o", "size=1m", "small", folder], check=True)
    try:
        yield
    finally:
        subprocess.run([LAB, "exec", "umount", "--lazy", folder], check=True)
