"""Look at a submission's files on the cluster, before it becomes a job."""

import re
from collections.abc import Iterator, Mapping, Sequence

from clusters import access
from clusters.models import Registration
from clusters.schedulers.findings import Finding, refuse, warn
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, quote
from filebrowser.problems import cause_in
from jobs.inputs import earlier_inputs, holding_folders
from jobs.remote.staging import LINK_ABOVE_BYTES

START_BYTES = 512
SHELL_NAME = re.compile(r"\.(sh|bash|ksh|zsh|t?csh|env)\Z")
LOOK_AT_INPUT = f"""
export LC_ALL=C
stat -Lc "%s %A $([[ -w $p ]] && echo writable)" -- "$p" || exit
[[ -f $p || -d $p ]] || {{ echo 'Not a regular file' >&2; exit 1; }}
: <"$p" || exit
[[ -d $p ]] || head -c {START_BYTES} -- "$p"
"""
LOOK_AT_FOLDER = """export LC_ALL=C; cd -- "$p" && { [[ -w . ]] || ! echo 'Permission denied' >&2; }"""
NAME_IF_OTHER_SIZE = r"""[[ -f $n && $(stat -Lc %s -- "./$n") != "$size" ]] && printf '%s\0' "$n" """


def look(
    registration: Registration,
    inputs: Sequence[RemotePath],
    uploaded: Mapping[str, int],
    folder: RemotePath | None,
    fields: Mapping[str, RemotePath],
) -> list[Finding]:
    """`uploaded` has sizes by name. `fields` are the files that an application's fields name, and are not copied."""
    commands = [f"p={quote(path)}{LOOK_AT_INPUT}" for path in (*inputs, *fields.values())]
    commands += [f"p={quote(folder)}; {LOOK_AT_FOLDER}", _clashes_command(folder, inputs, uploaded)] if folder else []
    if not commands:
        return []
    with access.connect(registration) as connection:
        replies = iter(connection.run_all(commands))
    findings = [finding for path in inputs for finding in _remarks(path, next(replies), registration)]
    for name, path in fields.items():
        if not (reply := next(replies)).ok:
            findings.append(file_refusal("fields", path, reply.error, name=name))
    if folder and not (reply := next(replies)).ok:
        findings.append(file_refusal("workdir", folder, reply.error))
    elif folder:
        names = map(RemotePath.from_bytes, next(replies).stdout.split(b"\0")[:-1])
        replaceable = earlier_inputs.replaceable_in(folder, registration)
        findings += [_clash(folder / each, each in replaceable) for each in names]
    return findings


def _clash(path: RemotePath, is_replaceable: bool) -> Finding:
    if is_replaceable:
        return warn("input_replaces", path=str(path))
    return refuse("taken_in_place", field="files", path=str(path))


def _clashes_command(folder: RemotePath, inputs: Sequence[RemotePath], uploaded: Mapping[str, int]) -> str:
    """Sizes settle most cases at once. Staging compares the bytes."""
    sizes = [(path.name, f'"$(stat -Lc %s -- {quote(path)})"') for path in inputs if path.parent != folder]
    sizes += [(name, str(size)) for name, size in uploaded.items()]
    lines = (f"n={quote(name)} size={size}; {NAME_IF_OTHER_SIZE}" for name, size in sizes)
    return "\n".join([f"cd -- {quote(folder)} || exit", *lines])


def line_end_warning(name: str, start: bytes) -> list[Finding]:
    """Only the job's own script is repaired. Another that it calls would fail at its first line."""
    is_a_script = start.startswith(b"#!") or SHELL_NAME.search(name)
    return [warn("crlf_input", name=name)] if is_a_script and start.partition(b"\n")[0].endswith(b"\r") else []


def file_refusal(field: str, path: RemotePath, said: str, **values: str) -> Finding:
    return refuse(f"file_{cause_in(said)}", None, field=field, path=str(path), detail=said, **values)


def _remarks(path: RemotePath, reply: Reply, registration: Registration) -> Iterator[Finding]:
    if not reply.ok:
        yield file_refusal("file_paths", path, reply.error)
        return
    facts, _newline, start = reply.stdout.partition(b"\n")
    size, mode, *writable = facts.split()
    if int(size) > LINK_ABOVE_BYTES and not holding_folders.is_held(path, registration):
        yield warn("large_input" if writable and b"w" in mode else "input_linked", path=str(path))
    yield from line_end_warning(path.name, start)
