"""OpenSSH itself on loopback, for the lab's users, where a test has to choose the address that it sees."""

import subprocess
from contextlib import contextmanager

from tests.support.processes import Process
from tests.support.waiting import free_port, listens


@contextmanager
def openssh(folder, *settings):
    folder.mkdir()
    key, port = folder / "host_key", free_port()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    options = [f"-o{each}" for each in ("ListenAddress=127.0.0.1", "PidFile=none", "UsePAM=yes", *settings)]
    server = Process(["/usr/sbin/sshd", "-D", "-e", "-f", "/dev/null", "-h", key, "-p", port, *options], folder / "log")
    server.port, server.host_key = port, " ".join(key.with_suffix(".pub").read_text().split()[:2])
    try:
        server.wait_until(lambda: listens(port))
        yield server
    finally:
        server.kill()
