"""The parts of docs/reference/ that are generated from the code. `./run manual` rewrites them."""

import json
import os
import re
import tempfile
from unittest import mock

from portal.cli.startup import load_django
from tests.docs.manual import ROOT, text_of

FOLDER = ROOT / "docs/reference"
MARKED = re.compile(r"(<!-- generated: ([\w-]+)\b[^\n]*-->\n).*?(<!-- end of generated -->)", re.DOTALL)


def filled(text, parts):
    """The page, with each of the parts between its markers."""
    marked = [found[2] for found in MARKED.finditer(text)]
    assert sorted(marked) == sorted(parts), f"The page has markers for {marked}, and needs them for {list(parts)}."
    return MARKED.sub(lambda found: f"{found[1]}\n{parts[found[2]].strip()}\n\n{found[3]}", text)


def files():
    """What each file should hold. Django has to be loaded."""
    from clusters.site.file.schema import site_schema
    from tests.docs.reference import commands, routes, settings, site_file

    pages = {"settings.md": settings, "site-file.md": site_file, "commands.md": commands, "api-routes.md": routes}
    texts = {FOLDER / name: filled(text_of(FOLDER / name), source.parts()) for name, source in pages.items()}
    return texts | {FOLDER / "site.schema.json": json.dumps(site_schema(), indent=2) + "\n"}


def main():
    # Loading Django's settings must not touch a real site's data folder.
    others = {name: value for name, value in os.environ.items() if not name.startswith("PORTAL_")}
    with (
        tempfile.TemporaryDirectory() as data,
        mock.patch.dict(os.environ, others | {"PORTAL_DATA_DIR": data}, clear=True),
    ):
        load_django()
        for file, text in files().items():
            if not file.exists() or text_of(file) != text:
                file.write_text(text, encoding="utf-8")
                print(f"Rewrote {file.relative_to(ROOT)}")
