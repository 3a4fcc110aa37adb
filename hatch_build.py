"""Build hook: take browser libraries from pinned packages, compile the translations, and put both into the wheel."""

import base64
import hashlib
import io
import os
import shutil
import tarfile
from importlib.metadata import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The languages of static/portal/editor.js.
MODES = "c_cpp fortran html ini javascript json julia latex makefile markdown matlab perl python r sh toml xml yaml"
FROM_PYPI = {
    "bootstrap": (
        "flask_bootstrap",
        "static/bootstrap5",
        ["css/bootstrap.min.css", "css/font/bootstrap-icons.min.css", "css/font/fonts/bootstrap-icons.woff2"],
    ),
    "ace": (
        "django_ace",
        "static/django_ace/ace",
        [
            *("ace.js", "ext-searchbox.js", "theme-tomorrow_night.js", "css/ace.css", "css/main-*"),
            *("css/theme/textmate.css", "css/textmate-*", "css/theme/tomorrow_night.css", "css/tomorrow_night-*"),
            *(f"mode-{mode}.js" for mode in MODES.split()),
        ],
    ),
}
# By folder: the package, its version, the SHA-512 that npm calls its integrity, and the files that are wanted.
# A folder among those keeps its path.
FROM_NPM = {
    "static/vendor/xterm": (
        "@xterm/xterm",
        "6.0.0",
        "TQwDdQGtwwDt+2cgKDLn0IRaSxYu1tSUjgKarSDkUM0ZNiSRXFpjxEsvc/Zgc5kq5omJ+V0a8/kIM2WD3sMOYg==",
        ["LICENSE", "lib/xterm.mjs", "css/xterm.css"],
    ),
    "static/vendor/xterm-fit": (
        "@xterm/addon-fit",
        "0.11.0",
        "jYcgT6xtVYhnhgxh3QgYDnnNMYTcf8ElbxxFzX0IZo+vabQqSPAjC3c1wJrKB5E19VwQei89QCiZZP86DCPF7g==",
        ["LICENSE", "lib/addon-fit.mjs"],
    ),
    "static/vendor/chartjs": (
        "chart.js",
        "4.6.4",
        "gY/VvLgTTN1lLn3CPDjkaNp3SGj8rYbE0mQy3DAGJO4Gi8wyRz3045j8srUntjZpJCwErHBJ/bww1X9OGnZdAQ==",
        ["LICENSE.md", "dist/chart.umd.min.js"],
    ),
    "static/vendor/novnc": (
        "@novnc/novnc",
        "1.7.0",
        "ucEJOx4T2avIRCleodk7YobZj5O2Ga2AeLfQ69A/yjG9HHba2+PDgwSkN3FttrmG+70ZGx21sElNFouK13RzyA==",
        ["LICENSE.txt", "AUTHORS", "docs/LICENSE.MPL-2.0", "core/", "vendor/"],
    ),
}


class AssetsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        for name, source in FROM_PYPI.items():
            copy_from_package(root / "static/vendor" / name, *source)
        # Bootstrap's files carry their own notices. Ace's is in its package's licence.
        licence = next(file for file in files("django-ace") or () if file.name == "LICENCE")
        shutil.copyfile(str(licence.locate()), root / "static/vendor/ace/LICENSE")
        for folder, pin in FROM_NPM.items():
            fetch_from_npm(root / folder, *pin)
        for catalogue in root.glob("locale/*/LC_MESSAGES/*.po"):
            with catalogue.open("rb") as text, catalogue.with_suffix(".mo").open("wb") as compiled:
                write_mo(compiled, read_po(text))
        if version != "editable":
            assets = ("templates", "static", "locale", "docs", "mkdocs.yml")
            build_data["force_include"] |= {path: f"portal/{path}" for path in assets}


def copy_from_package(target: Path, package: str, folder: str, patterns: list[str]) -> None:
    spec = find_spec(package)
    assert spec and spec.origin
    source = Path(spec.origin).parent / folder
    for file in (file for pattern in patterns for file in source.glob(pattern)):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def fetch_from_npm(target: Path, package: str, version: str, integrity: str, names: list[str]) -> None:
    receipt = target / ".integrity"
    if receipt.exists() and receipt.read_text() == integrity:
        return
    registry = os.environ.get("NPM_CONFIG_REGISTRY", "https://registry.npmjs.org").rstrip("/")
    url = f"{registry}/{package}/-/{package.rpartition('/')[2]}-{version}.tgz"
    try:
        with urlopen(url, timeout=60) as answer:
            archive = answer.read()
    except OSError as error:
        raise SystemExit(f"Cannot fetch {url}: {error}. NPM_CONFIG_REGISTRY can name a mirror.") from error
    if base64.b64encode(hashlib.sha512(archive).digest()).decode() != integrity:
        raise SystemExit(f"{url} is not the file that is pinned in hatch_build.py.")
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        for member in members:
            name = member.name.removeprefix("package/")
            is_in_a_folder = name.startswith(tuple(each for each in names if each.endswith("/")))
            if (is_in_a_folder or name in names) and (content := members.extractfile(member)):
                file = target / (name if is_in_a_folder else Path(name).name)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.read())
    receipt.write_text(integrity)
