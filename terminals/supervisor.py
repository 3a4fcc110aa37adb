"""The terminals of this gateway. A thread closes those with no right to go on, and takes up jobs that have none."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import count
from uuid import UUID

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import Error as DatabaseError
from django.db import connection as database
from django.utils import timezone
from django.utils.translation import gettext as _

from clusters.models import Registration
from clusters.transport.sessions import MAX_TERMINALS as MAX_FOR_A_USER
from clusters.transport.terminal import Size
from common.problems import Problem
from gateway.wire import Gone
from jobs import interactive
from terminals.programs import JobShell
from terminals.terminal import Terminal

SECONDS_BETWEEN_ROUNDS = 1
SECONDS_TO_STOP = 4
ROUNDS_BETWEEN_SEARCHES = 30
RENEWAL_PRECISION = timedelta(minutes=10)

logger = logging.getLogger(__name__)
_terminals: dict[tuple[int, UUID], Terminal] = {}  # By user and id.
_lock, _is_stopping = threading.Lock(), threading.Event()


def start() -> None:
    threading.Thread(target=_keep, name="terminal-keeper", daemon=True).start()


def find_or_start(user_id: int, terminal_id: UUID, make: Callable[[], Terminal]) -> Terminal:
    """Raises Problem."""
    with _lock:
        terminal = _terminals.get((user_id, terminal_id))
        if terminal and not (terminal.has_ended and terminal.program.goes_on):
            return terminal
        if _is_stopping.is_set():
            raise Gone  # Its page tries again, and reaches the next gateway.
        _check_room(user_id)
        terminal = make()
        terminal.start()
        _terminals[user_id, terminal_id] = terminal
        return terminal


def forget(terminal: Terminal) -> None:
    with _lock:
        for key in [key for key, each in _terminals.items() if each is terminal]:
            del _terminals[key]


def stop() -> None:
    """Waits a little, for jobs' terminals to say that the next gateway may take them up at once."""
    _is_stopping.set()
    terminals, deadline = list(_terminals.values()), time.monotonic() + SECONDS_TO_STOP
    for terminal in terminals:
        terminal.close("stopping")
    while time.monotonic() < deadline and any(not each.has_ended or each.viewer for each in terminals):
        time.sleep(0.05)


def _check_room(user_id: int) -> None:
    owners = [owner for (owner, _id), terminal in _terminals.items() if not terminal.has_ended]
    if owners.count(user_id) >= MAX_FOR_A_USER:
        message = _("You may have %d terminals at once, counting interactive jobs. Type “exit” in one.")
        raise Problem("too_many_terminals", message % MAX_FOR_A_USER, 429)
    if len(owners) >= settings.MAX_TERMINALS:
        raise Problem("too_many_terminals", _("The portal has all the terminals that it allows. Try later."), 503)


def _keep() -> None:
    for number in count():
        with _lock:
            terminals = list(_terminals.values())
        try:
            _close_unattended(terminals)
            if live := [each for each in terminals if not each.has_ended]:
                _check_sessions(live)
                _close_forbidden(live)
            if number % ROUNDS_BETWEEN_SEARCHES == 0 and not _is_stopping.is_set():
                _take_up_jobs()
        except DatabaseError as error:
            logger.warning("Terminals could not be checked: %s", error)
        except Exception:  # This thread alone ends terminals at sign-out, so it must go on.
            logger.exception("Checking the terminals failed.")
        database.close_if_unusable_or_obsolete()
        time.sleep(SECONDS_BETWEEN_ROUNDS)


def _close_unattended(terminals: list[Terminal]) -> None:
    for terminal in terminals:
        if terminal.seconds_unattended > settings.TERMINAL_GRACE_SECONDS:
            if terminal.has_ended:
                forget(terminal)
            elif not terminal.program.job_id:
                terminal.close("unattended")


def _check_sessions(terminals: list[Terminal]) -> None:
    """By the database, since another process may have ended a session. One lasts from its last keystroke."""
    digests = {terminal: terminal.session_digest for terminal in terminals}
    sessions = Session.objects.filter(pk__in=digests.values(), expire_date__gt=timezone.now())
    ends = dict(sessions.values_list("pk", "expire_date"))
    for terminal, digest in digests.items():
        if digest not in ends:
            terminal.sign_out(digest)
        elif terminal.typed_at:
            end = terminal.typed_at + timedelta(seconds=settings.SESSION_COOKIE_AGE)
            if end - ends[digest] > RENEWAL_PRECISION:
                sessions.filter(pk=digest).update(expire_date=end)


def _close_forbidden(terminals: list[Terminal]) -> None:
    registrations = Registration.objects.active().filter(pk__in={each.registration.pk for each in terminals})
    permitted = registrations.filter(cluster__allows_terminals=True, user__is_active=True)
    allowed = set(permitted.values_list("pk", flat=True))
    cancelled = interactive.attend([each.program.job_id for each in terminals if each.program.job_id])
    for terminal in terminals:
        if terminal.registration.pk not in allowed:
            terminal.close("withdrawn")
        elif terminal.program.job_id in cancelled:
            terminal.close("cancelled")


def _take_up_jobs() -> None:
    """After a restart or a lost connection. A program whose output nobody reads would soon have to wait."""
    for job in interactive.claim_unattended():
        with suppress(Problem, Gone):
            find_or_start(job.user_id, job.pk, partial(Terminal, job.registration, JobShell(job), Size(80, 24), ""))
