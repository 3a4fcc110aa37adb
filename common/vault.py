"""Users' passwords and keys, encrypted with AES-GCM and bound to the row and column that hold them.

The keys are lines of hex in a file apart from the database. The first line encrypts; any line decrypts.
"""

import base64
import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.db.models import Model

FORMAT = "1"
NONCE_BYTES = 12


class Unreadable(Exception):
    """The key that sealed this secret is gone, or the secret belongs to another row."""


def seal(row: Model, column: str, secret: str) -> str:
    key_id, cipher = next(iter(_ciphers().items()))
    nonce = os.urandom(NONCE_BYTES)
    sealed = nonce + cipher.encrypt(nonce, secret.encode(), _place(row, column))
    return f"{FORMAT}:{key_id}:{base64.b64encode(sealed).decode()}"


def unseal(row: Model, column: str) -> str:
    try:
        _, key_id, text = getattr(row, column).split(":")
        sealed = base64.b64decode(text)
        return _ciphers()[key_id].decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], _place(row, column)).decode()
    except (KeyError, ValueError, InvalidTag) as error:
        raise Unreadable from error


def current_prefix() -> str:
    """How a secret starts that is under the newest key."""
    return f"{FORMAT}:{next(iter(_ciphers()))}:"


def _ciphers() -> dict[str, AESGCM]:
    keys = map(bytes.fromhex, settings.CREDENTIAL_KEYS_FILE.read_text().split())
    return {hashlib.sha256(key).hexdigest()[:8]: AESGCM(key) for key in keys}


def _place(row: Model, column: str) -> bytes:
    assert row.pk is not None
    return f"{row._meta.label_lower}:{row.pk}:{column}".encode()
