"""What git would ignore, by the `.gitignore` files in a folder, below it, and above it in its repository."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec, RegexPattern


class Ignored:
    """For one folder that was named. That is sent even if git ignores it, and the rules above it then do not count."""

    def __init__(self, folder: Path) -> None:
        self._given, self._folder = folder, folder.resolve()
        self._top = next((each for each in (self._folder, *self._folder.parents) if (each / ".git").exists()), None)
        above = [each for each in (self._folder, *self._folder.parents) if self._top in each.parents]
        if self._top is None or any(map(self._matches, above)):
            self._top = self._folder
        self.found: list[str] = []
        self._entered: set[Path] = set()  # Ignored folders, for the sake of the tracked files in them.

    def __call__(self, path: Path) -> bool:
        real = self._folder / path.relative_to(self._given)
        is_ignored = path.name == ".git" or real.parent in self._entered or self._matches(real)
        if is_ignored and _is_tracked(real):
            self._entered.add(real)
            return False
        if is_ignored:
            self.found.append(f"{path}{'/' * path.is_dir()}")
        return is_ignored

    def _matches(self, path: Path) -> bool:
        """The nearest file that has a rule for it decides."""
        is_folder = path.is_dir() and not path.is_symlink()
        for folder in path.parents:
            verdict = _verdict(_rules(folder, is_folder), path.relative_to(folder).as_posix())
            if verdict is not None or folder == self._top:
                return bool(verdict)
        return False


def _verdict(rules: list[RegexPattern], name: str) -> bool | None:
    """That of the last rule for the name itself. pathspec marks a match of a folder above it with a group."""
    for rule in reversed(rules):
        if (found := rule.match_file(name)) and not found.match.lastgroup:
            return rule.include
    return None


@cache
def _rules(folder: Path, for_folders: bool) -> list[RegexPattern]:
    """A rule that ends with a slash is only for folders. pathspec gets it without, and judges a folder as a file."""
    file = folder / ".gitignore"
    lines = file.read_text("utf-8-sig", "surrogateescape").split("\n") if file.is_file() else []
    return list(_valid(lines, for_folders))


def _valid(lines: list[str], for_folders: bool) -> Iterator[RegexPattern]:
    """git passes over a line that is no pattern."""
    for line in lines:
        is_for_folders = line.rstrip(" ").endswith("/")
        if for_folders or not is_for_folders:
            with suppress(ValueError):
                yield from GitIgnoreSpec.from_lines([line.rstrip(" ")[:-1] if is_for_folders else line]).patterns


def _is_tracked(path: Path) -> bool:
    repository = next((each for each in path.parents if (each / ".git").exists()), None)
    return repository is not None and path.relative_to(repository) in _tracked(repository)


@cache
def _tracked(repository: Path) -> set[Path]:
    """The files that git keeps whatever the rules say, and their folders. None are known without git."""
    try:
        command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z"]
        listed = subprocess.run(command, cwd=repository, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return set()
    files = [Path(os.fsdecode(name)) for name in listed.split(b"\0") if name]
    return {each for file in files for each in (file, *file.parents)}
