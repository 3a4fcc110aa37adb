"""Names the present version of all static files."""

import hashlib
from importlib.metadata import version
from pathlib import Path

WITH_FILES_OF_THEIR_OWN = ("django", "django-htmx", "djangorestframework", "drf-spectacular-sidecar")


def fingerprint(folder: Path) -> str:
    """One for all of them, so that a script's relative imports and a style's fonts need no rewriting."""
    digest = hashlib.sha256(" ".join(map(version, WITH_FILES_OF_THEIR_OWN)).encode())
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()[:12]
