"""From a key to its echo, and how soon the client starts."""

import os
import shlex
import subprocess
import sys

from tests.bench.rig import medians, report, verdict
from tests.support.processes import HPCPORTAL
from tests.support.terminal import Page


def echo(rig):
    page = Page(rig.browser)
    page.asks("true")
    page.types("echo ready$((1+1)); cat\r")
    page.sees("ready2\r\n")
    ssh = subprocess.Popen(
        [*shlex.split(rig.ssh), "-qtt", "echo ready; cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    ssh.stdout.readline()

    def by_ssh():
        os.write(ssh.stdin.fileno(), b"x")
        assert os.read(ssh.stdout.fileno(), 100) == b"x"

    def by_portal():
        page.types("x")
        page.takes(5)

    floor, seconds = medians(by_ssh, by_portal, runs=301)
    ssh.kill()
    page.socket.close()
    report("A key's echo", seconds, floor, note=verdict(1000 * (seconds - floor), 10, "ms more"))


def client_start():
    for arguments in ("--help", "jobs --help"):
        floor, seconds = medians(f"{sys.executable} -c ''", f"{HPCPORTAL} {arguments}", runs=11)
        report(f"hpcportal {arguments}, against bare Python", seconds, floor, note=verdict(seconds, 0.3, "s"))
