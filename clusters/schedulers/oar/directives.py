"""#OAR lines into options, as `oarsub -S` reads them: one option a line, whose value is all the rest."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from clusters.schedulers.findings import Fault, Finding, gettext_noop, refuse, warn
from clusters.schedulers.header import DASHES, directive_lines, with_plain_dashes
from clusters.schedulers.script import Line, Option

MESSAGES = {
    "oar_no_option": gettext_noop("A line that starts with #OAR needs an option. To switch it off, write ##OAR."),
    "oar_one_hyphen": gettext_noop("With one hyphen, %(word)s is read as %(read_as)s. Write %(spelling)s"),
    "oar_last_property": gettext_noop(
        "OAR obeys only the last -p, so this one is ignored. To have both, write %(spelling)s"
    ),
}

TEXT, NUMBER, NOTHING = r"\s*(.+)", r"\s*([0-9]{1,10})", ""
# Name: letter, value, and an example of the value.
OPTIONS = {
    "resource": ("l", TEXT, "nodes=1/core=4,walltime=2:00:00"),
    "queue": ("q", TEXT, "default"),
    "property": ("p", TEXT, "cluster='name'"),
    "checkpoint": ("", NUMBER, "600"),
    "notify": ("", TEXT, "mail:name@example.org"),
    "type": ("t", TEXT, "besteffort"),
    "directory": ("d", TEXT, "results"),
    "name": ("n", TEXT, "name"),
    "project": ("", TEXT, "name"),
    "hold": ("", NOTHING, ""),
    "anterior": ("a", NUMBER, "1234"),
    "signal": ("", NUMBER, "12"),
    "stdout": ("O", TEXT, "job.%jobid%.out"),
    "stderr": ("E", TEXT, "job.%jobid%.err"),
    "use-job-key": ("k", NOTHING, ""),
    "import-job-key-inline-priv": ("", TEXT, "key"),
    "import-job-key-from-file": ("i", TEXT, "job.key"),
    "export-job-key-to-file": ("e", TEXT, "job.key"),
    "stagein-md5sum": ("", TEXT, "sum"),
    "stagein": ("s", TEXT, "inputs.tgz"),
    "array-param-file": ("", TEXT, "parameters.txt"),
    "array": ("", NUMBER, "10"),
}
# oarsub takes these on its command line only.
UNUSABLE = re.compile(
    r"-[ICrSDXYJhV]|--(interactive|connect|reservation|resubmit|scanscript|dumper|xml|yaml|json|help)"
)
# What users of other schedulers write.
MISTAKEN = {
    "N": "name", "job-name": "name", "o": "stdout", "output": "stdout", "error": "stderr", "A": "project",
    "account": "project", "partition": "queue", "time": "resource", "walltime": "resource", "nodes": "resource",
    "m": "notify", "M": "notify", "mail-user": "notify",
}  # fmt: skip


def flag(name: str) -> str:
    return f"-{OPTIONS[name][0]}" if OPTIONS[name][0] else f"--{name}"


def example(name: str) -> str:
    return f"{flag(name)} {OPTIONS[name][2]}".strip()


def unquoted(value: str) -> str:
    found = re.fullmatch(r""""([^"]*)"|'([^']*)'""", value)
    return value if found is None else found[1] or found[2] or ""


def scan(lines: Sequence[Line]) -> tuple[list[Option], list[Finding]]:
    """Repeats are settled here, since `interpret` cannot tell the script's options from the form's or the site's."""
    live, findings = directive_lines(lines, "#OAR", indented=False, after_commands=True)
    options: list[Option] = []
    for line in live:
        if line.text[:1].strip():
            if re.match(rf"\w{{0,8}}:?\s*[-{DASHES}]+[A-Za-z]", line.text):
                findings.append(warn("misspelt_prefix", line.number, prefix="#OAR"))
            continue
        try:
            options.append(_option(line.text.strip(), line.number, findings))
        except Fault as fault:
            findings.append(fault.finding)

    properties = [option for option in options if option.name == "property"]
    for option in properties[:-1]:
        both = " AND ".join(f"({unquoted(each.value or '')})" for each in (option, properties[-1]))
        findings.append(warn("oar_last_property", option.line, spelling=f"-p {both}"))
        options.remove(option)
    later = [option for option in options if option.name == "resource"][1:]
    return [replace(option, name="alternative") if option in later else option for option in options], findings


def _option(text: str, number: int, findings: list[Finding]) -> Option:
    word = re.split(r"[\s=]", text)[0]
    for name, (letter, value, _) in OPTIONS.items():
        if found := re.fullmatch(f"(?:--{name}|-{letter}){value}" if letter else f"--{name}{value}", text):
            option = Option(name, found[1] if value else None, number)
            if word[1:] in OPTIONS:
                findings.append(
                    warn("oar_one_hyphen", number, word=word, read_as=f"-{letter} {option.value}", spelling=f"-{text}")
                )
            return option
    raise Fault(_unreadable(word, text[len(word) :].strip(), number))


def _unreadable(word: str, rest: str, number: int) -> Finding:
    if not word or word.startswith("#"):
        return refuse("oar_no_option", number)
    if word.lstrip("-")[:1] in tuple(DASHES):
        return refuse("typographic_dash", number, word=word, spelling=with_plain_dashes(word))
    if UNUSABLE.fullmatch(word):
        return refuse("option_unusable", number, option=word)
    if not word.startswith("-"):
        spelling = f"-l {word}{rest}" if rest.startswith("=") else f"--{word} {rest}" if word in OPTIONS else None
        return refuse("stray_word", number, word=word, spelling=spelling or example("resource"))
    name = next((name for name in OPTIONS if word in (f"--{name}", flag(name))), None)
    if name is None:
        written = word.lstrip("-")
        meant = MISTAKEN.get(written) or get_close_matches(written.lower()[:40], list(OPTIONS), 1, 0)[0]
        return refuse("unknown_option", number, option=word, scheduler="OAR", spelling=example(meant))
    if not rest:
        return refuse("missing_value", number, option=word, spelling=example(name))
    return refuse("bad_value", number, scheduler="OAR", option=word, value=rest, spelling=_with_number(name, rest))


def _with_number(name: str, value: str) -> str:
    found = re.match(r"=?\s*([0-9]{1,9})(?:-([0-9]{1,9}))?", value)
    if not found or OPTIONS[name][1] != NUMBER:
        return example(name)
    count = abs(int(found[2]) - int(found[1])) + 1 if found[2] else int(found[1])
    return f"{flag(name)} {count}"
