"""Commands, byte streams and terminals over bash, within one connection's budget of sessions.

The user's login shell may be tcsh, and may print a banner. So the only thing it is ever asked to run is `bash -s`;
commands go to that on standard input, and random markers say where each answer starts and ends.
"""

import secrets
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Protocol, TypeVar

from clusters.transport.connection import MAX_NOISE, MAX_OUTPUT, TIMEOUT, Connection
from clusters.transport.errors import SessionRefused, TransportError, Unreachable
from clusters.transport.shell import Reply, printable, quote
from clusters.transport.terminal import Pty, Size

# By default sshd allows ten sessions a connection, and frees them late.
# Separate counts keep transfers and terminals from starving polls and staging.
MAX_SHELLS, MAX_SHORT_STREAMS, MAX_LASTING_STREAMS, MAX_TERMINALS, MAX_TUNNELS = 3, 4, 5, 8, 8
MAX_LASTING_WITHOUT_ANOTHER_LOGIN = 7  # Streams, terminals and tunnels together.
MAX_FORWARDED = 1000  # These take no session.
MAX_OTHER_LOGINS = 2
MAX_DISPENSABLE = 2
SECONDS_BEFORE_ANOTHER_LOGIN = 0.3
SECONDS_TO_START = 20
SECONDS_TO_FREE_A_SESSION = 4
STATUS_DIGITS = 3

Session = TypeVar("Session")


class Channel(Protocol):
    """One running bash."""

    @property
    def is_open(self) -> bool: ...

    def send(self, data: bytes, timeout: float) -> None:
        """Raises TimeoutError, or BrokenPipeError once bash has gone."""

    def close_input(self) -> None: ...

    def receive(self, timeout: float) -> tuple[bytes, bytes] | None:
        """What has arrived on stdout and stderr, or None at the end of both. Raises TimeoutError."""

    def interrupt(self) -> None:
        """From any thread, for a bash that ends with its input. Whoever has the channel still closes it."""

    def close(self) -> None: ...


class DirectConnection(Connection):
    """One that this process has."""

    keeps_a_spare = False
    is_withdrawn = False  # Closed on purpose.
    is_irreplaceable = False  # Only its user could open another.

    def __init__(self, prologue: str = "") -> None:
        self.before_waiting: Callable[[], None] = lambda: None
        # For when transfers and terminals have taken all of its sessions. It gives None if that login fails.
        self.log_in_again: Callable[[], DirectConnection | None] | None = None
        self.prologue = prologue
        self._others: list[DirectConnection] = []
        self._idle_shells: list[Channel] = []
        self._dispensable: list[Channel] = []
        self._dispensable_slots = threading.Semaphore(MAX_DISPENSABLE)
        self._spare: Future[Channel] | None = None
        self._shell_slots = threading.Semaphore(MAX_SHELLS)
        self._short_stream_slots = threading.Semaphore(MAX_SHORT_STREAMS)
        self._lasting_stream_slots = threading.Semaphore(MAX_LASTING_STREAMS)
        self._terminal_slots = threading.Semaphore(MAX_TERMINALS)
        self._tunnel_slots = threading.Semaphore(MAX_TUNNELS)
        self._forwarded_slots = threading.Semaphore(MAX_FORWARDED)
        self._lasting_slots = threading.Semaphore(MAX_LASTING_WITHOUT_ANOTHER_LOGIN)
        self._lock, self._logging_in = threading.Lock(), threading.Lock()
        self._users = self._lasting = 0
        self._last_used = time.monotonic()

    @abstractmethod
    def start_bash(self, *, login: bool) -> Channel:
        """Raises SessionRefused."""

    @abstractmethod
    def start_pty(self, script: str, size: Size, *, login: bool) -> Pty:
        """Raises SessionRefused."""

    def start_forwarding(self, host: str, port: int, timeout: float) -> Channel:
        raise TransportError("no_tunnel")

    @property
    def seconds_without_sessions(self) -> float:
        return 0

    def start_spare(self) -> Channel:
        """Nobody has asked for it, so failing must harm nothing."""
        return self.start_bash(login=False)

    @property
    def idle_seconds(self) -> float:
        return 0 if self._users else time.monotonic() - self._last_used

    def close(self) -> None:
        self._close_idle_shells()
        for other in self._others:
            other.close()

    def use_prologue(self, prologue: str) -> None:
        if prologue != self.prologue:
            self.prologue = prologue
            self._close_idle_shells()

    def run_all(self, scripts: Sequence[str], *, timeout: float = TIMEOUT, max_output: int = MAX_OUTPUT) -> list[Reply]:
        """The login shell is kept between calls, since profiles are slow; each script gets a subshell of its own."""
        between, end = secrets.token_hex(12), secrets.token_hex(12)
        mark = f"printf {between}%0{STATUS_DIGITS}d $?; printf {between} >&2; "
        steps = "".join(f"(eval {quote(script)}) </dev/null; {mark}" for script in scripts)
        deadline = time.monotonic() + timeout
        with self._slot(self._shell_slots, timeout), self._login_shell(timeout) as shell:
            shell.send(f"{mark}{steps}printf {end}; printf {end} >&2\n".encode(), timeout)
            stdout, stderr = _read_until(shell, end.encode(), deadline, max_output)
        outputs, errors = stdout.split(between.encode())[1:], stderr.split(between.encode())[1:]
        return [
            Reply(int(outputs[n + 1][:STATUS_DIGITS]), outputs[n][STATUS_DIGITS:], errors[n])
            for n in range(len(scripts))
        ]

    def stream(
        self, script: str, data: Iterable[bytes] = (), *, timeout: float = TIMEOUT, is_lasting: bool = False
    ) -> Generator[bytes, None, Reply]:
        marker = secrets.token_hex(12).encode()
        line = b"printf %s; printf %s >&2; (eval %s); printf %s$? >&2; exit\n"
        slot = (
            self._lasting_slot(self._lasting_stream_slots, timeout)
            if is_lasting
            else self._slot(self._short_stream_slots, timeout)
        )
        with slot, self._fresh_bash(timeout) as channel:
            _feed(channel, line % (marker, marker, quote(script).encode(), marker), data, timeout)
            banner: bytes | None = b""
            stderr = b""
            while (
                received := channel.receive(timeout if banner is None else min(timeout, SECONDS_TO_START))
            ) is not None:
                output = received[0]
                stderr += received[1]
                if banner is not None:
                    before, found, output = (banner + output).partition(marker)
                    banner = None if found else before
                if len(stderr) + len(banner or b"") > MAX_NOISE:
                    raise TransportError("too_much_output")
                if output:
                    yield output
        match stderr.split(marker):
            case [_, errors, status] if status.isdigit():
                return Reply(int(status), b"", errors)
        raise Unreachable("connection_lost", "" if marker in stderr else printable(stderr[-200:]))

    @contextmanager
    def terminal(self, script: str, size: Size, *, login: bool) -> Iterator[Pty]:
        """Runs the script in bash on a pseudo-terminal, which is hung up when the block ends."""
        # Other terminals hold their sessions for hours, so a long wait would be in vain.
        seconds, refusal = 2 * SECONDS_TO_FREE_A_SESSION, "too_many_terminals"
        with self._lasting_slot(self._terminal_slots, seconds, refusal):
            pty = self._in_turn(lambda each: each.start_pty(script, size, login=login), seconds, refusal)
            with closing(pty):
                yield pty

    @contextmanager
    def forwarded(self, host: str, port: int, timeout: float) -> Iterator[Channel]:
        with self._slot(self._forwarded_slots, timeout), closing(self.start_forwarding(host, port, timeout)) as channel:
            yield channel

    @contextmanager
    def bash_for_a_tunnel(self, *, login: bool) -> Iterator[Channel]:
        seconds, refusal = 2 * SECONDS_TO_FREE_A_SESSION, "too_many_tunnels"
        with (
            self._lasting_slot(self._tunnel_slots, seconds, refusal),
            closing(self._in_turn(lambda each: each.start_bash(login=login), seconds, refusal)) as channel,
        ):
            yield channel

    @contextmanager
    def dispensable_bash(self) -> Iterator[Channel]:
        """For what can be done without. It never waits for a session, and is closed when anything else needs one."""
        with self._slot(self._dispensable_slots, 1):
            try:
                channel = self.start_spare()
            except SessionRefused as refusal:
                raise TransportError("busy") from refusal
            with self._lock:
                self._dispensable = [*(each for each in self._dispensable if each.is_open), channel]
            with closing(channel):
                yield channel

    @contextmanager
    def _lasting_slot(self, slots: threading.Semaphore, timeout: float, refusal: str = "busy") -> Iterator[None]:
        with self._slot(slots, timeout, refusal), ExitStack() as held:
            if self.log_in_again is None:
                held.enter_context(self._slot(self._lasting_slots, timeout, refusal))
            with self._lock:
                self._lasting += 1
            try:
                yield
            finally:
                with self._lock:
                    self._lasting -= 1

    @contextmanager
    def _slot(self, slots: threading.Semaphore, timeout: float, refusal: str = "busy") -> Iterator[None]:
        self.before_waiting()
        if not slots.acquire(timeout=timeout):
            raise TransportError(refusal)
        with self._lock:
            self._users += 1
        try:
            yield
        except TimeoutError as error:
            # The peer may be dead. The next command finds out, because it has to open a channel.
            self._close_idle_shells()
            raise Unreachable("timed_out") from error
        except BrokenPipeError as error:
            raise Unreachable("connection_lost") from error
        finally:
            with self._lock:
                self._users -= 1
                self._last_used = time.monotonic()
            slots.release()

    def _in_turn(
        self, start: "Callable[[DirectConnection], Session]", timeout: float, refusal: str = "busy"
    ) -> Session:
        """Waits while the server's MaxSessions are in use. Those sessions go on, whatever becomes of this one."""
        began, pause, may_log_in = time.monotonic(), 0.05, True
        while True:
            others = self._others
            for each in (self, *(other for other in others if other.is_open)):
                with suppress(SessionRefused):
                    return start(each)
            self._close_idle_shells()
            waited = time.monotonic() - began
            if may_log_in and self._lasting and waited > SECONDS_BEFORE_ANOTHER_LOGIN:
                may_log_in = False
                self._add_a_login(others)
                continue
            if min(waited, self.seconds_without_sessions) > SECONDS_TO_FREE_A_SESSION:
                self.close()  # Abandoned commands have all its sessions. A new connection will have its own.
                raise Unreachable("no_free_session")
            if waited > timeout:
                raise TransportError(refusal)
            time.sleep(pause)
            pause = min(2 * pause, 1)

    def _add_a_login(self, tried: "list[DirectConnection]") -> None:
        """Unless another thread has just done so."""
        with self._logging_in:
            others = [each for each in self._others if each.is_open]
            is_wanted = self._others is tried and len(others) < MAX_OTHER_LOGINS
            if is_wanted and self.log_in_again and (other := self.log_in_again()):
                self._others = [*others, other]
                if not self.is_open:  # It has been closed meanwhile, and so must this be.
                    other.close()

    @contextmanager
    def _login_shell(self, timeout: float) -> Iterator[Channel]:
        with self._lock:
            shell = self._idle_shells.pop() if self._idle_shells else None
        if shell and not shell.is_open:
            shell.close()
            shell = None
        is_new, prologue = shell is None, self.prologue
        shell = shell or self._in_turn(lambda each: each.start_bash(login=True), timeout)
        try:
            if is_new:  # It also undoes the options that a profile may have set, which would break or echo commands.
                greeting = f"eval {quote(prologue)} </dev/null; set +euxvCf +o pipefail; unset CDPATH\n"
                shell.send(greeting.encode(), timeout)
            yield shell
        except BaseException:
            shell.close()
            raise
        if prologue != self.prologue:
            shell.close()
        with self._lock:
            self._idle_shells.append(shell)

    @contextmanager
    def _fresh_bash(self, timeout: float) -> Iterator[Channel]:
        """Starting one costs two round trips, so the next is started as soon as this one has done its work."""
        with self._lock:
            spare, self._spare = self._spare, None
        channel = spare.result() if spare and not spare.exception() else None
        if channel and not channel.is_open:
            channel.close()
            channel = None
        with closing(channel or self._in_turn(lambda each: each.start_bash(login=False), timeout)) as fresh:
            yield fresh
        with self._lock:
            if self._spare is None and self.keeps_a_spare:
                self._spare = Future()
                threading.Thread(target=self._start_spare, args=[self._spare], name="spare", daemon=True).start()

    def _start_spare(self, spare: Future[Channel]) -> None:
        try:
            spare.set_result(self.start_spare())
        except Exception as error:
            spare.set_exception(error)

    def _close_idle_shells(self) -> None:
        with self._lock:
            shells, self._idle_shells = self._idle_shells, []
        self._close_spare()
        for channel in self._dispensable:
            channel.interrupt()
        for shell in shells:
            shell.close()

    def _close_spare(self) -> None:
        with self._lock:
            spare, self._spare = self._spare, None
        if spare:
            spare.add_done_callback(lambda done: done.exception() or done.result().close())  # type: ignore[func-returns-value]


def _read_until(channel: Channel, end: bytes, deadline: float, max_output: int) -> tuple[bytes, bytes]:
    streams, ends = (bytearray(), bytearray()), [-1, -1]
    while -1 in ends:
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            raise TimeoutError
        received = channel.receive(remaining)
        if received is None:
            raise Unreachable("connection_lost")
        for n, (stream, chunk) in enumerate(zip(streams, received, strict=True)):
            stream += chunk
            if ends[n] < 0:
                ends[n] = stream.find(end, max(0, len(stream) - len(chunk) - len(end)))
        if sum(map(len, streams)) > max_output + MAX_NOISE:
            raise TransportError("too_much_output")
    return bytes(streams[0][: ends[0]]), bytes(streams[1][: ends[1]])


def _feed(channel: Channel, line: bytes, data: Iterable[bytes], timeout: float) -> None:
    # A script that fails early stops reading. Its own message says more than the broken pipe does.
    with suppress(BrokenPipeError):
        channel.send(line, timeout)
        for chunk in data:
            channel.send(chunk, timeout)
        channel.close_input()
