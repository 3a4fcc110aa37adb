"""What runs a script that has no #! line."""

import ast
import re
from pathlib import PurePosixPath
from typing import NamedTuple

from clusters.schedulers.reading import Script


class Language(NamedTuple):
    suffixes: tuple[str, ...]
    interpreter: str  # Empty if there is no obvious one.
    pattern: str  # Finds any of its interpreters in a command.

    def is_run_by(self, command: str) -> bool:
        return re.search(self.pattern, command) is not None


SHELL = Language((".sh", ".bash", ".sbatch", ".slurm", ".pbs", ".sge", ".oar"), "bash", r"\b(ba|da|k|z)?sh\b")
PYTHON = Language((".py",), "python3", "python|pypy")
MAX_BYTES_PARSED = 100_000
LANGUAGES = (
    PYTHON,
    Language((".r",), "Rscript", r"Rscript|\bR\b"),
    Language((".jl",), "julia", "julia"),
    Language((".pl",), "perl", "perl"),
    Language((".rb",), "ruby", "ruby"),
    Language((".m",), "", "matlab|octave"),
    Language((".csh", ".tcsh"), "tcsh", r"\bt?csh\b"),
    SHELL,
)


def for_script(name: str, script: Script, default: str) -> str:
    """`default` is the application's, and gives way to a script in another language. Empty if nothing suits."""
    suffix = PurePosixPath(name).suffix.lower()
    language = next((each for each in LANGUAGES if suffix in each.suffixes), None)
    is_general = SHELL.is_run_by(default) or PYTHON.is_run_by(default)  # R and Julia can look just like Python.
    if language is None and is_general and _is_python(script.content):
        language = PYTHON
    if script.has_directives and language in (None, SHELL):
        return SHELL.interpreter
    is_for_another = any(each.is_run_by(default) for each in LANGUAGES)
    return language.interpreter if language and is_for_another and not language.is_run_by(default) else default


def _is_python(content: bytes) -> bool:
    """Some bash is valid Python too, but none with an import or a call."""
    try:
        tree = ast.parse(content) if len(content) <= MAX_BYTES_PARSED else ast.parse("")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return any(isinstance(node, ast.Import | ast.ImportFrom | ast.Call) for node in ast.walk(tree))


def suffix_for(command: str) -> str:
    """Names a script that was typed, so that `for_script` gives the same again."""
    return next((each.suffixes[0] for each in LANGUAGES if each.is_run_by(command)), SHELL.suffixes[0])
