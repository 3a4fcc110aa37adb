"""A site as the first release stored it. tests/data/release/fill.py shows what is in it."""

import gzip
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "data/release"
BACKUP = FOLDER / "backup.zip"


def dump(engine):
    return gzip.decompress((FOLDER / f"{engine}.sql.gz").read_bytes()).decode()


def put_database(portal, then=""):
    """Gives the portal that SQLite database, changed by the SQL in `then`."""
    (portal.folder / "data").mkdir()
    with closing(sqlite3.connect(portal.folder / "data/db.sqlite3")) as database:
        database.executescript(dump("sqlite") + then)


def backup_with(change, file):
    """A copy of the backup, whose list of applied migrations has gone through `change`."""
    with zipfile.ZipFile(BACKUP) as original, zipfile.ZipFile(file, "w") as copy:
        manifest = json.loads(original.read("manifest.json"))
        copy.writestr("manifest.json", json.dumps(manifest | {"migrations": change(manifest["migrations"])}))
        for name in set(original.namelist()) - {"manifest.json"}:
            copy.writestr(name, original.read(name))
    return file
