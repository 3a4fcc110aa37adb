"""Replace the key that encrypts credentials, while the portal runs. The old keys stay until nothing needs them."""

import fcntl
import os
import secrets
import time

from django.conf import settings

from accounts import audit
from accounts.models import SecondFactor
from clusters.models import Identity, Registration
from common import vault

COLUMNS = (
    (Identity, "password_secret"),
    (Registration, "password_secret"),
    (Registration, "key_secret"),
    (SecondFactor, "secret"),
)
# A process may have encrypted something under the old key, and be about to save it.
SETTLING_SECONDS = 2.0


def rotate() -> tuple[int, int]:
    """Returns how many secrets were encrypted anew, and how many could not be read."""
    with (settings.DATA_DIR / "rotation.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        new_key = secrets.token_hex(32)
        _write_keys([new_key, *_read_keys()])
        time.sleep(SETTLING_SECONDS)
        rotated, unreadable = _reseal_all()
        _write_keys([new_key])
    audit.record("key_rotated", secrets=rotated)
    return rotated, unreadable


def _reseal_all() -> tuple[int, int]:
    rotated = unreadable = 0
    for model, column in COLUMNS:
        rows = model._default_manager
        for row in rows.exclude(**{column: ""}).exclude(**{f"{column}__startswith": vault.current_prefix()}):
            try:
                sealed = vault.seal(row, column, vault.unseal(row, column))
            except vault.Unreadable:
                unreadable += 1
            else:  # Unless its user has replaced it meanwhile.
                rotated += rows.filter(pk=row.pk, **{column: getattr(row, column)}).update(**{column: sealed})
    return rotated, unreadable


def _read_keys() -> list[str]:
    return settings.CREDENTIAL_KEYS_FILE.read_text().split()


def _write_keys(keys: list[str]) -> None:
    file = settings.CREDENTIAL_KEYS_FILE
    draft, owner = file.with_suffix(".new"), file.stat()
    draft.touch(0o600)
    with draft.open("w") as stream:
        stream.write("".join(f"{key}\n" for key in keys))
        stream.flush()
        os.fsync(stream.fileno())
    os.chown(draft, owner.st_uid, owner.st_gid)  # In case root runs this.
    draft.replace(file)


def count_unreadable() -> tuple[int, int]:
    """Of how many stored secrets."""
    unreadable = total = 0
    for model, column in COLUMNS:
        for row in model._default_manager.exclude(**{column: ""}).only(column):
            total += 1
            try:
                vault.unseal(row, column)
            except vault.Unreadable:
                unreadable += 1
    return unreadable, total


def add_old_keys(keys: list[str]) -> None:
    """Those of a backup. The present ones stay, since another database may need them."""
    _write_keys(list(dict.fromkeys([*_read_keys(), *keys])))
