"""qsub. Everything goes as flags, and the wrapper has no directives."""

import re
from collections.abc import Iterator
from dataclasses import replace

from clusters.schedulers.pbs import allocation, arrays
from clusters.schedulers.pbs.allocation import Changes
from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.interpreting import THROTTLE
from clusters.schedulers.pbs.outputs import FOLDER_VARIABLE
from clusters.schedulers.pbs.status import full_id
from clusters.schedulers.pbs.values import format_time, job_name, parse_time
from clusters.schedulers.submission import Accepted, JobSpec, Refused, Unsure
from clusters.transport.shell import Reply, command, quote

# The wrapper does what these ask, or they are sent in another form.
NOT_PASSED_ON = ("-o", "-e", "-j", "-k", "-R", "-S", "-C", "-d", "-w", "-h", "-W depend", THROTTLE)
DELIVERABLE = re.compile(r"[A-Za-z0-9_./+-]+")
JOB_ID = re.compile(r"^([0-9]+)(?:\[\])?(?:\.[\w.:@-]+)?\n", re.MULTILINE | re.ASCII)
REFUSAL = re.compile(r"^\[?qsub: |^usage: qsub|qsub: command not found", re.MULTILINE)
# The server may have taken the job although qsub failed, or may take it later.
PASSING_TROUBLE = re.compile(
    r"cannot connect|Unable to communicate|Connection re|timed? ?out|End of File|Premature end|protocol|Broken pipe|"
    r"Communication failure|trqauthd|socket|temporarily|try again|server (is )?(busy|shutting)|System error|"
    r"Internal (server )?error|Invalid credential",
    re.IGNORECASE,
)
# A site's own code refuses in words of its own, which may sound like an outage.
FILTER_REFUSAL = re.compile(r"qsub: (Your job has been administratively rejected|submit filter returned an error code)")
HOOK_REFUSAL = 15136 % 256  # OpenPBS's qsub exits with PBSE_HOOKERROR.
BROKEN_PIPE = re.compile(r"^qsub: (cannot connect to server |Error \(32\))", re.MULTILINE)  # Whose errno is the same.
OTHER_SERVER = "qsub: the portal can follow jobs only on this cluster's default server, and not on"


def wrapper_header(spec: JobSpec, dialect: Dialect) -> list[str]:
    script = _script(spec)
    # Set here because qsub's copy is cut at a comma, and because -w and -d are not passed on.
    workdir = spec.directory / (script.get("-w") or spec.reading.directory or ".")
    lines = [
        f"{FOLDER_VARIABLE}={quote(spec.directory)}",
        f'cd -- "${FOLDER_VARIABLE}"',
        f"export PBS_O_WORKDIR={quote(workdir)}",
    ]
    if spec.reading.directory:
        lines.append(f"export PBS_O_INITDIR={quote(spec.directory / spec.reading.directory)}")
    if allocation.chooses_threads(spec.request, spec.overridden, spec.reading, dialect):
        lines.append("unset OMP_NUM_THREADS")
    return [*lines, *(arrays.header(spec.request.array, dialect) if spec.request.array else ())]


def submit_command(spec: JobSpec, dialect: Dialect) -> str:
    changes = _changes(spec, dialect) | {
        "-S": "/bin/bash",  # Some sites feed the wrapper to this shell, whatever its #! says.
        "-j": "oe",
        "-o": _log(spec),
        "-e": "/dev/null",
    }
    words = _flag_words(spec, changes)
    if spec.request.hold:
        words.append("-h")
    if dialect is not TORQUE:
        words.append("-f")  # Or qsub leaves a daemon behind, which later submissions go through.
    # Relative, so that no odd character in the folder's name spoils the mark in the job's record.
    wrapper = spec.wrapper.relative_to(spec.directory)
    if depend := ",".join(_dependencies(spec)):
        words += ("-W", f"depend={depend}")
    qsub = f"{command('qsub', *words)} $idle {quote(wrapper)}"
    return "\n".join((*_same_server(spec), _idle_limit(spec, dialect), qsub))


def interactive_command(spec: JobSpec, dialect: Dialect) -> str:
    words = _flag_words(spec, _changes(spec, dialect) | {"-r": None})
    if depend := _script(spec).get("-W depend"):
        words += ("-W", f"depend={depend}")
    return command("qsub", "-I", *words) + ("" if "-v" in words else " ${LANG:+-v LANG}")


def parse_submit(reply: Reply, dialect: Dialect) -> Accepted | Refused | Unsure:
    if reply.ok and (found := JOB_ID.findall(reply.text)):
        return Accepted(found[-1])
    message = re.split(r"^usage: ", reply.error, flags=re.MULTILINE)[0].strip() or reply.error
    if reply.ok or not REFUSAL.search(reply.error):
        return Unsure(message)
    is_by_hook = dialect is not TORQUE and reply.exit_code == HOOK_REFUSAL and not BROKEN_PIPE.search(message)
    is_certain = is_by_hook or FILTER_REFUSAL.search(message) or OTHER_SERVER in message
    without_names = re.sub(r"\b(user|queue) \S+", "", message)
    return Refused(message) if is_certain or not PASSING_TROUBLE.search(without_names) else Unsure(message)


def _script(spec: JobSpec) -> dict[str, str]:
    return {option.name: option.value or "" for option in spec.reading.options}


def _changes(spec: JobSpec, dialect: Dialect) -> Changes:
    request, script = spec.request, _script(spec)
    queue = (request.queue or "") if "queue" in spec.overridden else script.get("-q", "")
    array = request.array
    if array and not array.throttle and dialect.array_option not in script:
        array = replace(array, throttle=int(script.get(THROTTLE, 0)) or None)
    changes: Changes = {
        "-N": job_name(request.name or "", dialect),
        "-q": queue.partition("@")[0] or None,
        "-A": request.account,
        dialect.array_option: arrays.option_value(array, dialect) if array else None,
    }
    if "walltime_seconds" in spec.overridden and request.walltime_seconds:
        changes |= _walltime(request.walltime_seconds, script)
    if request.array and dialect is not TORQUE:
        changes["-r"] = "y"  # OpenPBS takes no other array.
    return changes | allocation.changes(request, spec.overridden, spec.reading, dialect)


def _walltime(seconds: int, script: dict[str, str]) -> Changes:
    """OpenPBS sets the wall time of a job that shrinks to fit, whatever it asks for, so that one gets a new range."""
    if "-l min_walltime" not in script:
        return {"-l walltime": format_time(seconds)}
    least = min(seconds, parse_time(script["-l min_walltime"]))
    return {"-l min_walltime": format_time(least), "-l max_walltime": format_time(seconds)}


def _flag_words(spec: JobSpec, changes: Changes) -> list[str]:
    flags = [
        (option.name, option.value)
        for option in spec.reading.options
        if option.name not in changes and option.name not in NOT_PASSED_ON
    ]
    flags += [(name, value) for name, value in changes.items() if value is not None]
    return [word for name, value in flags for word in _words(name, value)]


def _log(spec: JobSpec) -> str:
    """A path that the node cannot deliver to, as with a space in it, costs retries and a mail to the user."""
    return str(spec.log) if DELIVERABLE.fullmatch(str(spec.log)) else "/dev/null"


def _words(name: str, value: str | None) -> tuple[str, ...]:
    flag, _, key = name.partition(" ")
    if value is None:
        return (flag, key) if key else (flag,)
    return flag, f"{key}={value}" if key else value


def _same_server(spec: JobSpec) -> Iterator[str]:
    """For `-q long@server`. A server has many names, so it is asked for its own."""
    if server := _script(spec).get("-q", "").partition("@")[2]:
        yield "here=$(qstat -Bf | grep '^Server: ') || exit"
        yield f"[[ $({command('qstat', '-Bf', '--', server)} | grep '^Server: ') == \"$here\" ]] ||"
        yield f"{{ {command('echo', OTHER_SERVER, server)} >&2; exit 1; }}"


def _idle_limit(spec: JobSpec, dialect: Dialect) -> str:
    """Sets $idle. A task that Torque creates late misses a release, and dies of a dependency that is over."""
    tasks = len(spec.request.array.indices) if spec.request.array else 0
    waits = spec.request.hold or spec.dependencies or "-W depend" in _script(spec)
    # Even for a small array: a server whose own limit is lower then refuses it, rather than lose its last tasks.
    if dialect is not TORQUE or not waits or tasks <= 1:
        return "idle="
    # Versions without the option create every task at once.
    return f"idle=; [[ $(LC_ALL=C qsub -i 2>&1) != *'requires an argument'* ]] || idle='-i {tasks}'"


def _dependencies(spec: JobSpec) -> Iterator[str]:
    """The portal's own wait for any end, since `afterok` can leave a job held for ever and misjudges arrays."""
    yield from (option.value or "" for option in spec.reading.options if option.name == "-W depend")
    for kind, is_array in (("afterany", False), ("afteranyarray", True)):
        if ids := [full_id(job.job_id, is_array) for job in spec.dependencies if job.is_array == is_array]:
            yield ":".join((kind, *ids))
