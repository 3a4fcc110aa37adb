"""All that the program has started: how hard it works, and its end."""

import ctypes
import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Dict

PR_SET_CHILD_SUBREAPER = 36
SECONDS_TO_END = 5


def adopt_orphans() -> None:
    """Or what is started with nohup would count for nothing, and be left behind."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def cpu_seconds() -> float:
    reaped = os.times()
    return reaped.children_user + reaped.children_system + sum(_descendants().values()) / os.sysconf("SC_CLK_TCK")


def end_descendants() -> None:
    _signal_all(signal.SIGTERM)
    deadline = time.monotonic() + SECONDS_TO_END
    with suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.05)
    _signal_all(signal.SIGKILL)


def _signal_all(number: int) -> None:
    for pid in _descendants():
        with suppress(OSError):
            os.kill(pid, number)


def _descendants() -> Dict[int, int]:
    """With the clock ticks of each, and of the children that it has waited for."""
    parents, ticks = {}, {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
        with suppress(OSError, IndexError):
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            parents[pid], ticks[pid] = int(fields[1]), sum(map(int, fields[11:15]))
    found, generation = {}, {os.getpid()}
    while generation:
        generation = {pid for pid, parent in parents.items() if parent in generation}
        found.update({pid: ticks[pid] for pid in generation})
    return found
