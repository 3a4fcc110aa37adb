"""The terminals of this process, and the thread that closes those which have no right to go on."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from uuid import UUID

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import Error as DatabaseError
from django.db import connection as database
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.problems import Problem
from clusters.models import Registration
from clusters.transport.connection import MAX_TERMINALS as MAX_FOR_A_USER
from jobs import interactive
from terminals.terminal import Terminal

SECONDS_BETWEEN_ROUNDS = 1

logger = logging.getLogger(__name__)
_terminals: dict[tuple[int, UUID], Terminal] = {}  # By user and id.
_lock = threading.Lock()
_keeper: threading.Thread | None = None


def find_or_start(user_id: int, terminal_id: UUID, make: Callable[[], Terminal]) -> Terminal:
    """Raises Problem."""
    global _keeper
    with _lock:
        if terminal := _terminals.get((user_id, terminal_id)):
            return terminal
        _check_room(user_id)
        terminal = make()
        terminal.start()
        _terminals[user_id, terminal_id] = terminal
        if _keeper is None:
            _keeper = threading.Thread(target=_keep, name="terminal-keeper", daemon=True)
            _keeper.start()
        return terminal


def forget(terminal: Terminal) -> None:
    with _lock:
        for key in [key for key, each in _terminals.items() if each is terminal]:
            del _terminals[key]


def close_all(cause: str) -> None:
    """Takes no lock, so a signal's handler may call it."""
    for terminal in list(_terminals.values()):
        terminal.close(cause)


def _check_room(user_id: int) -> None:
    owners = [owner for (owner, _id), terminal in _terminals.items() if not terminal.has_ended]
    if owners.count(user_id) >= MAX_FOR_A_USER:
        message = _("You may have %d terminals at once. Type “exit” in one, or close one and wait a minute.")
        raise Problem("too_many_terminals", message % MAX_FOR_A_USER, 429)
    if len(owners) >= settings.MAX_TERMINALS:
        raise Problem("too_many_terminals", _("The portal has all the terminals that it allows. Try later."), 503)


def _keep() -> None:
    global _keeper
    with closing(database):
        while True:
            time.sleep(SECONDS_BETWEEN_ROUNDS)
            with _lock:
                if not (terminals := list(_terminals.values())):
                    _keeper = None
                    return
            try:
                _close_unattended(terminals)
                _close_forbidden(terminals)
            except DatabaseError as error:
                logger.warning("Terminals could not be checked: %s", error)
            except Exception:  # This thread alone ends terminals at sign-out, so it must go on.
                logger.exception("Checking the terminals failed.")
            database.close_if_unusable_or_obsolete()


def _close_unattended(terminals: list[Terminal]) -> None:
    for terminal in terminals:
        if terminal.seconds_unattended > settings.TERMINAL_GRACE_SECONDS:
            terminal.close("unattended")
            if terminal.has_ended:
                forget(terminal)


def _close_forbidden(terminals: list[Terminal]) -> None:
    """By the database, since another process may have ended a session or revoked a registration."""
    keys = {terminal: terminal.session_key for terminal in terminals}
    sessions = Session.objects.filter(pk__in=keys.values(), expire_date__gt=timezone.now())
    signed_in = set(sessions.values_list("pk", flat=True))
    registrations = Registration.objects.active().filter(pk__in={each.registration.pk for each in terminals})
    allowed = set(registrations.filter(cluster__allows_terminals=True).values_list("pk", flat=True))
    cancelled = interactive.attend([each.program.job_id for each in terminals if each.program.job_id])
    for terminal, key in keys.items():
        if key not in signed_in:
            terminal.close("signed_out")
        elif terminal.registration.pk not in allowed:
            terminal.close("withdrawn")
        elif terminal.program.job_id in cancelled:
            terminal.close("cancelled")
