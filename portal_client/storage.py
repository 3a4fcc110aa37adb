"""What the client keeps between runs, readable by its owner only."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import platformdirs


class Record:
    def __init__(self, file: Path) -> None:
        self.file = file

    def read(self) -> dict[str, Any]:
        try:
            values = json.loads(self.file.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        return values if isinstance(values, dict) else {}

    def write(self, **values: Any) -> None:
        self.file.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=self.file.parent)  # Mode 600 from its first moment.
        with os.fdopen(descriptor, "w") as stream:
            json.dump(values, stream)
        Path(draft).replace(self.file)

    def delete(self) -> None:
        self.file.unlink(missing_ok=True)


def saved_login() -> Record:
    return Record(platformdirs.user_config_path("hpcportal", appauthor=False) / "login.json")


def unfinished(*key: object) -> Record:
    """The note by which a later run goes on with an upload."""
    return Record(_uploads_folder() / f"{hashlib.sha256(ascii(key).encode()).hexdigest()[:32]}.json")


@contextmanager
def own_slot() -> Iterator[int]:
    """The lowest number that no other running client holds."""
    import sqlite3  # Its lock works on every system, and ends with the process.

    _uploads_folder().mkdir(0o700, parents=True, exist_ok=True)
    for number in count():
        with closing(sqlite3.connect(_uploads_folder() / f"{number}.lock", timeout=0)) as lock:
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    continue
                number = os.getpid()  # This disk has no locks, so nothing is shared, nor resumed.
            yield number
            return


def _uploads_folder() -> Path:
    return platformdirs.user_state_path("hpcportal", appauthor=False) / "unfinished"
