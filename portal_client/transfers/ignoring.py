"""What git would ignore, by the `.gitignore` files in a folder, below it, and above it in its repository."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec


class Ignored:
    """For one folder that was named. That is sent even if git ignores it, and the rules above it then do not count."""

    def __init__(self, folder: Path) -> None:
        self._given, self._folder = folder, folder.resolve()
        self._top = next((each for each in (self._folder, *self._folder.parents) if (each / ".git").exists()), None)
        above = [each for each in (self._folder, *self._folder.parents) if self._top in each.parents]
        if self._top is None or any(map(self._matches, above)):
            self._top = self._folder
        self.found: list[str] = []

    def __call__(self, path: Path) -> bool:
        if is_ignored := path.name == ".git" or self._matches(self._folder / path.relative_to(self._given)):
            self.found.append(f"{path}{'/' * path.is_dir()}")
        return is_ignored

    def _matches(self, path: Path) -> bool:
        """The nearest file that has a rule for it decides."""
        is_folder = path.is_dir() and not path.is_symlink()
        for folder in path.parents:
            verdict = _rules(folder, is_folder).check_file(path.relative_to(folder).as_posix()).include
            if verdict is not None or folder == self._top:
                return bool(verdict)
        return False


@cache
def _rules(folder: Path, for_folders: bool) -> GitIgnoreSpec:
    """pathspec judges only files as git does. So a folder is judged as a file, by rules without their last slash."""
    file = folder / ".gitignore"
    text = file.read_text("utf-8-sig", "surrogateescape") if file.is_file() else ""
    lines = (re.sub("/ *$", "", text, flags=re.MULTILINE) if for_folders else text).split("\n")
    return GitIgnoreSpec.from_lines(_valid(lines))


def _valid(lines: list[str]) -> Iterator[str]:
    """git passes over a line that is no pattern."""
    for line in lines:
        with suppress(ValueError):
            GitIgnoreSpec.from_lines([line])
            yield line
