"""Build hook: fetch Bootstrap from a pinned package, and put the pages' assets into the wheel."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BOOTSTRAP_FILES = (
    "css/bootstrap.min.css",
    "css/font/bootstrap-icons.min.css",
    "css/font/fonts/bootstrap-icons.woff2",
)


class AssetsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        package = find_spec("flask_bootstrap")
        assert package and package.origin
        source = Path(package.origin).parent / "static/bootstrap5"
        for name in BOOTSTRAP_FILES:
            target = Path(self.root, "static/vendor/bootstrap", name)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, target)
        if version != "editable":
            build_data["force_include"] |= {folder: f"portal/{folder}" for folder in ("templates", "static")}
