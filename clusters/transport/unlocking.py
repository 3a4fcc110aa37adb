"""Opens a key file that anybody may have sent. The file says how much work that takes, so a child process does it."""

import resource
import subprocess
import sys
import threading

from clusters.transport.keys import unlock_private_key

CPU_SECONDS, SECONDS_TO_WAIT = 8, 5

_places = threading.Semaphore(2)


class TooCostly(Exception):
    pass


class Busy(Exception):
    pass


def unlock(key_file: bytes, passphrase: str) -> str:
    """Raises ValueError, as `unlock_private_key` does, and TooCostly or Busy."""
    if not _places.acquire(timeout=SECONDS_TO_WAIT):
        raise Busy
    try:
        command = [sys.executable, "-P", "-m", __name__, str(CPU_SECONDS)]
        done = subprocess.run(command, input=passphrase.encode() + b"\0" + key_file, capture_output=True)
    finally:
        _places.release()
    if done.returncode < 0:
        raise TooCostly
    if done.returncode:
        raise ValueError(done.stderr.decode(errors="replace"))
    return done.stdout.decode()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]),) * 2)
    secret, _, data = sys.stdin.buffer.read().partition(b"\0")
    sys.stdout.write(unlock_private_key(data, secret.decode()))
