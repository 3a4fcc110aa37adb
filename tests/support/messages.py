"""The texts that are marked for translation. As a program, it brings the catalogues up to date with them."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).parents[2]
SOURCES = (
    "accounts",
    "clusters",
    "common",
    "filebrowser",
    "gateway",
    "jobs",
    "portal",
    "templates",
    "terminals",
    "colleagues",
    "budgets",
    "workflows",
    "pipelines",
    "webapps",
)
CATALOGUES = sorted(ROOT.glob("locale/*/LC_MESSAGES/django.po"))


def read(file):
    with file.open("rb") as text:
        return read_po(text)


def marked():
    with tempfile.TemporaryDirectory() as folder:
        for name in SOURCES:
            subprocess.run(["cp", "-R", ROOT / name, folder], check=True)
        Path(folder, "locale").mkdir()
        command = [sys.executable, "-m", "django", "makemessages", "--locale=en", "--add-location=file"]
        command += ["--extension=html,txt,py"]
        environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        return read(Path(folder, "locale/en/LC_MESSAGES/django.po"))


if __name__ == "__main__":
    template = marked()
    for file in CATALOGUES:
        catalogue = read(file)
        catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with file.open("wb") as text:
            write_po(text, catalogue, width=0, ignore_obsolete=True, include_lineno=False)
