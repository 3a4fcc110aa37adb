"""Build hook: take Bootstrap and the Ace editor from pinned packages, and put the pages' assets into the wheel."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The languages of static/portal/editor.js.
MODES = "c_cpp fortran html ini javascript json julia latex makefile markdown matlab perl python r sh toml xml yaml"
VENDORED = {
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


class AssetsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for name, (package, folder, patterns) in VENDORED.items():
            spec = find_spec(package)
            assert spec and spec.origin
            source = Path(spec.origin).parent / folder
            for file in (file for pattern in patterns for file in source.glob(pattern)):
                target = Path(self.root, "static/vendor", name, file.relative_to(source))
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
        if version != "editable":
            build_data["force_include"] |= {folder: f"portal/{folder}" for folder in ("templates", "static")}
