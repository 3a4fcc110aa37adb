"""A copy, outside the database, of the audit entries that withdraw something, which a restore must not undo."""

import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import transaction

from accounts.models import AuditEntry

# A join withdraws nothing, but says to which accounts of a backup the later entries apply.
KEPT = (
    *("token_revoked", "revoked", "cancelled", "user_changed", "all_revoked", "cluster_narrowed", "accounts_joined"),
    *("unshared", "help_withdrawn"),
)

logger = logging.getLogger(__name__)
_is_paused = ContextVar("is_paused", default=False)


def note(entry: AuditEntry) -> None:
    if entry.action in KEPT and not _is_paused.get():
        transaction.on_commit(lambda: _append(entry))


@contextmanager
def paused() -> Iterator[None]:
    token = _is_paused.set(True)
    try:
        yield
    finally:
        _is_paused.reset(token)


def entries_after(moment: datetime | None) -> list[AuditEntry]:
    entries = []
    for line in (line for file in _files() for line in file.read_bytes().splitlines()):
        with suppress(ValueError):  # A line that a crash has cut short.
            at, action, username, values = json.loads(line)
            entries.append(AuditEntry(at=datetime.fromisoformat(at), action=action, username=username, values=values))
    return sorted((each for each in entries if moment is None or each.at > moment), key=lambda each: each.at)


def delete_old_files() -> None:
    for file in _files():
        with suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > settings.AUDIT_DAYS * 86400:
                file.unlink()


def _files() -> Iterator[Path]:
    return Path(settings.DATA_DIR).glob("withdrawals-*.jsonl")


def _append(entry: AuditEntry) -> None:
    # A file that a command of root's has begun would be closed to the portal.
    file = settings.DATA_DIR / f"withdrawals-{entry.at:%Y-%m}-{os.getuid()}.jsonl"
    try:
        with file.open("a") as stream:
            stream.write("\n" + json.dumps([entry.at.isoformat(), entry.action, entry.username, entry.values]))
    except OSError as error:
        logger.warning("Cannot write %s: %s", file, error.strerror)
