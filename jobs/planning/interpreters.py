"""What runs a script that has no #! line."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple


class Language(NamedTuple):
    suffixes: tuple[str, ...]
    interpreter: str  # Empty if there is no obvious one.
    pattern: str  # Finds any of its interpreters in a command.

    def is_run_by(self, command: str) -> bool:
        return re.search(self.pattern, command) is not None


SHELL = Language((".sh", ".bash", ".sbatch", ".slurm", ".pbs", ".sge", ".oar"), "bash", r"\b(ba|da|k|z)?sh\b")
LANGUAGES = (
    Language((".py",), "python3", "python|pypy"),
    Language((".r",), "Rscript", r"Rscript|\bR\b"),
    Language((".jl",), "julia", "julia"),
    Language((".pl",), "perl", "perl"),
    Language((".rb",), "ruby", "ruby"),
    Language((".m",), "", "matlab|octave"),
    Language((".csh", ".tcsh"), "tcsh", r"\bt?csh\b"),
    SHELL,
)


def for_script(name: str, has_directives: bool, default: str) -> str:
    """`default` is the application's, and gives way to a name that says otherwise. Empty if nothing would be right."""
    suffix = PurePosixPath(name).suffix.lower()
    language = next((each for each in LANGUAGES if suffix in each.suffixes), None)
    if has_directives and language in (None, SHELL):
        return SHELL.interpreter
    is_for_another = any(each.is_run_by(default) for each in LANGUAGES)
    return language.interpreter if language and is_for_another and not language.is_run_by(default) else default


def suffix_for(command: str) -> str:
    """Names a script that was typed, so that `for_script` gives the same again."""
    return next((each.suffixes[0] for each in LANGUAGES if each.is_run_by(command)), SHELL.suffixes[0])
