"""The first release: its program, and a site as it stored it. tests/data/release/fill.py shows what is in that site."""

import gzip
import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import needs

COMMIT = "acc46bd"
PROJECT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
FOLDER = Path(__file__).parents[1] / "data/release"
BACKUP = FOLDER / "backup.zip"


def install(venv):
    """Into a new environment, with the dependencies that it pins. Returns its command."""
    needs.more_than_python()
    archive = subprocess.run(["git", "archive", COMMIT], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the commit {COMMIT}: use a clone with its whole history, or `git fetch --unshallow`")
    (source := venv.with_name("release")).mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=source, check=True)
    subprocess.run([UV, "--quiet", "venv", "--python", sys.executable, venv], check=True)
    pinned = ["--constraint", "constraints.txt"]
    subprocess.run([UV, "--quiet", "pip", "install", "--python", venv, *pinned, "."], cwd=source, check=True)
    return venv / "bin/hpcportal"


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
