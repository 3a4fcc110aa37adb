"""Which lines of a script a scheduler takes for directives, and what to say of those that it does not."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from clusters.schedulers.findings import Finding, warn
from clusters.schedulers.script import Line

DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
HERE_DOCUMENT = re.compile(r"(?<!<)<<-?[ \t]*[\\'\"]?([A-Za-z_][\w.-]*)")
# A comment whose first word is followed by an option.
LOOKS_LIKE_DIRECTIVE = re.compile(rf"\s*(#?[ \t]*(?:[A-Za-z]{{3,8}}|\$)|\$[ \t]*#)[ \t]+[-{DASHES}]+[A-Za-z]")


def directive_lines(
    lines: Sequence[Line], prefix: str, *, indented: bool, after_commands: bool
) -> tuple[list[Line], list[Finding]]:
    """The live directive lines, less their prefix. The flags say whether such lines count for this scheduler."""
    live, findings = [], []
    first_command = None
    for (number, text), in_here_document in _with_here_documents(lines):
        stripped = text.lstrip()
        if not stripped.startswith(prefix):
            if not in_here_document and _is_misspelling(text, prefix):
                findings.append(warn("misspelt_prefix", number, prefix=prefix))
            if stripped and not stripped.startswith("#"):
                first_command = first_command or number
        elif (after_commands or not first_command) and (indented or stripped == text):
            live.append(Line(number, stripped.removeprefix(prefix)))
            if in_here_document:
                findings.append(warn("in_here_document", number))
        elif in_here_document:
            continue  # They belong to a script that this one writes.
        elif first_command and not after_commands:
            findings.append(warn("after_first_command", number, command_line=first_command))
        else:
            findings.append(warn("indented", number, prefix=prefix))
    return live, findings


def outside_here_documents(lines: Sequence[Line]) -> Iterator[Line]:
    return (line for line, in_here_document in _with_here_documents(lines) if not in_here_document)


def with_plain_dashes(word: str) -> str:
    """The option that a word pasted from a web page or a word processor stood for."""
    name = word.lstrip("-" + DASHES)
    return ("-" if len(name.partition("=")[0]) == 1 else "--") + name


def _with_here_documents(lines: Sequence[Line]) -> Iterator[tuple[Line, bool]]:
    terminator = None
    for line in lines:
        yield line, terminator is not None
        if terminator is not None:
            terminator = None if line.text.strip() == terminator else terminator
        elif not line.text.lstrip().startswith("#") and (found := HERE_DOCUMENT.search(line.text)):
            terminator = found[1]


def _is_misspelling(text: str, prefix: str) -> bool:
    found = LOOKS_LIKE_DIRECTIVE.match(text[:200])
    if not found:
        return False
    word, meant = "".join(found[1].split()).strip("#").upper(), prefix.lstrip("#")
    if "#" not in found[1]:
        return found[1].strip() == meant  # `sbatch -p x` is a command; `SBATCH -p x` has lost its hash.
    return sorted(word) == sorted(meant) or SequenceMatcher(None, word, meant).ratio() >= 0.8
