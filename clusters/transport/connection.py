"""What can be done as a user on a cluster, whether this process has the connection or the gateway has."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass

from clusters.transport.errors import TransportError
from clusters.transport.shell import Reply

TIMEOUT = 45.0
MAX_OUTPUT = 64 * 2**20
MAX_NOISE = 2**20


@dataclass(frozen=True)
class Admission:
    """How the login went."""

    login: str = ""
    at: float = 0  # In seconds since 1970.
    takes_keys: bool = False
    used_code: bool = False  # Or gave any other answer that the portal could not give again by itself.
    by_password: bool = False  # Alone.
    openssh_version: tuple[int, int] = (0, 0)  # Of another server too.


class Connection(ABC):
    admission = Admission()

    @property
    def login(self) -> str:
        return self.admission.login

    @property
    @abstractmethod
    def is_open(self) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def run_all(self, scripts: Sequence[str], *, timeout: float = TIMEOUT, max_output: int = MAX_OUTPUT) -> list[Reply]:
        """Run each script in turn, in one round trip, with a login shell's environment and no input."""

    @abstractmethod
    def stream(
        self, script: str, data: Iterable[bytes] = (), *, timeout: float = TIMEOUT, is_lasting: bool = False
    ) -> Generator[bytes, None, Reply]:
        """Feed `data` to the script, then yield its output; the reply that it returns has the status and stderr.

        `timeout` bounds each silence, not the whole. One that `is_lasting` may keep its session for hours.
        """

    def ask_jump_host(self, command: str) -> bytes:
        """The start of a short command's output there. Empty if there is none, or it only forwards."""
        return b""

    def run(self, script: str, *, timeout: float = TIMEOUT, max_output: int = MAX_OUTPUT) -> Reply:
        return self.run_all([script], timeout=timeout, max_output=max_output)[0]

    def send(self, script: str, data: Iterable[bytes], *, timeout: float = TIMEOUT, is_lasting: bool = False) -> Reply:
        """Run a script that reads `data` and says little."""
        stdout = b""
        with closing(self.stream(script, data, timeout=timeout, is_lasting=is_lasting)) as output:
            while len(stdout) <= MAX_NOISE:
                try:
                    stdout += next(output)
                except StopIteration as end:
                    return Reply(end.value.exit_code, stdout, end.value.stderr)
        raise TransportError("too_much_output")
