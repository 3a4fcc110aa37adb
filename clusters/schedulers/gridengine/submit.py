"""qsub and qrsh. Everything goes as flags, which escape the quoting faults of directives."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from clusters.schedulers.gridengine import shape
from clusters.schedulers.gridengine.environment import task_numbers
from clusters.schedulers.gridengine.interpreting import field_of, is_unknown, key_of
from clusters.schedulers.gridengine.options import SCOPES, SHORTCUTS
from clusters.schedulers.gridengine.site import Site
from clusters.schedulers.gridengine.values import format_time, job_name
from clusters.schedulers.gridengine.verification import trial_qsub, verified_qsub
from clusters.schedulers.reports import Trial
from clusters.schedulers.script import Option
from clusters.schedulers.submission import Accepted, JobSpec, Refused, Unsure
from clusters.transport.shell import Reply, Word, command

# The wrapper obeys these itself, or they would change how it is submitted.
NOT_PASSED_ON = ("o", "e", "j", "cwd", "wd", "S", "b", "shell", "C", "sync", "now", "terse", "w", "clear", "hold_jid")
QSUB_ONLY = ("a", "c", "ckpt", "dl", "i", "notify", "r")
LANGUAGE = "${LANG:+-v LANG}"
# qrsh_starter hands over the terminal after its fork. A shell that gets there first stops itself, and is never woken.
ONCE_IN_THE_FOREGROUND = (
    "while read -r _ _ _ _ own _ _ front _ </proc/$$/stat && [ $front -gt 0 ] && [ $front != $own ]; "
    'do sleep 0.1; done; exec "$0" -l'
)
JOB_ID = re.compile(r"^(?:Your job(?:-array)? )?([0-9]+)(?:\.[0-9:-]+)?(?: \(.*\) has been submitted)?\n", re.MULTILINE)
REFUSAL = re.compile(r"^(Unable to (run job|read script file)|qsub: )|not found", re.MULTILINE)
# The qmaster may have taken the job although qsub failed, or may take it later. These are Grid Engine's own phrases:
# a site's JSV refuses in words of its own, after the same "Unable to run job", and may well say "try again".
PASSING_TROUBLE = re.compile(
    r"commlib|unable to (send message to|contact) qmaster|got (send|receive|read|select) (error|timeout)|"
    r"failed receiving gdi|gdi (request|timeout)|(can't unpack|error unpacking) gdi|can't connect to service|"
    r"qmaster (has gone|is going) down|connection to the qmaster|shutdown in progress",
    re.IGNORECASE,
)


def submit_command(spec: JobSpec, site: Site) -> str:
    return verified_qsub(_flags(spec, site), spec.wrapper.relative_to(spec.directory), _level(spec, site))


def parse_submit(reply: Reply) -> Accepted | Refused | Unsure:
    if found := JOB_ID.findall(reply.text):
        return Accepted(found[-1])
    if not reply.ok and REFUSAL.search(reply.error) and not PASSING_TROUBLE.search(re.sub('"[^"]*"', "", reply.error)):
        return Refused("\n".join(line for line in reply.error.split("\n") if line != "Exiting."))
    return Unsure(reply.error)


def interactive_command(spec: JobSpec, site: Site) -> str:
    """With a command, since qrsh without one gives a shell that lacks the job's variables."""
    options = [option for option in spec.reading.options if option.name not in QSUB_ONLY]
    spec = replace(spec, reading=replace(spec.reading, options=options))
    own = ("-verbose", "-now", "n", "-pty", "y", "-cwd", "-w", "w")  # `-w e` would refuse a load value.
    qrsh = command("qrsh", *_asked_flags(spec, site), *own, "-noshell")
    return f'{qrsh} {LANGUAGE} {command("/bin/sh", "-c", ONCE_IN_THE_FOREGROUND)} "$SHELL"'


def trial_command(spec: JobSpec, site: Site) -> str:
    """Where the check is turned off, jobs that would fail it are taken."""
    return trial_qsub(_flags(spec, site)) if _level(spec, site) == "e" else "true"


def parse_trial(reply: Reply) -> Trial | None:
    if reply.ok:
        return Trial() if reply.text == "fits\n" else None
    outcome = parse_submit(reply)
    return Trial(outcome.message) if isinstance(outcome, Refused) and "command not found" not in reply.error else None


def _level(spec: JobSpec, site: Site) -> str:
    return next((option.value for option in spec.reading.options if option.name == "w"), "") or site.verify or "e"


def _flags(spec: JobSpec, site: Site) -> list[Word]:
    return [*_asked_flags(spec, site), *_own_flags(spec)]


def _asked_flags(spec: JobSpec, site: Site) -> Iterator[Word]:
    options = spec.reading.options
    if any(option.name == "clear" for option in options):
        yield "-clear"
    yield from _script_flags(spec, site)
    yield from _request_flags(spec, site)
    theirs = [option.value or "" for option in options if option.name == "hold_jid"]
    if predecessors := [*theirs, *(job.job_id for job in spec.dependencies)]:
        yield from ("-hold_jid", ",".join(predecessors))
    for option in filter(_is_scope, options):  # Last, or the job's own resources would fall under them.
        yield from (option.name, *shlex.split(option.value or ""))


def _is_scope(option: Option) -> bool:
    return is_unknown(option) and option.name[1:] in SCOPES


def _overridden(spec: JobSpec) -> frozenset[str]:
    return spec.overridden | ({"cpus"} if "nodes" in spec.overridden else set())


def _script_flags(spec: JobSpec, site: Site) -> Iterator[Word]:
    for option in spec.reading.options:
        name, value = option.name, option.value
        if name in NOT_PASSED_ON or _is_scope(option) or _is_replaced(option, spec, site):
            continue
        if is_unknown(option):  # -hard changes nothing, and is what the option takes if it lacks a value.
            yield from (name, *shlex.split(value or ""), "-hard")
        elif value is None:
            yield f"-{name}"
        elif name.startswith("soft "):
            yield from ("-soft", f"-{name.removeprefix('soft ')}", value, "-hard")
        elif name == "l":
            resource, equals, amount = value.partition("=")
            yield from ("-l", SHORTCUTS.get(resource, resource) + equals + amount)
        elif name == "pe":
            yield from ("-pe", value.partition(" ")[0], shape.slots_within(value, spec.most, _per_slot(spec, site)))
        elif name == "binding":
            yield from ("-binding", *value.split(" ", 1))
        elif name == "i" and spec.reading.directory and not value.startswith(("$HOME", "~")):
            yield from ("-i", posixpath.join(spec.reading.directory, value))
        else:
            yield from (f"-{name}", value)


def _is_replaced(option: Option, spec: JobSpec, site: Site) -> bool:
    if option.name == "tc" and not spec.reading.request.array:  # It is meant for the form's array.
        return not spec.request.array or bool(spec.request.array.throttle)
    if option.name == "-par":  # Altair's, which says how the slots are spread.
        return "nodes" in spec.overridden
    return field_of(key_of(option), site) in _overridden(spec)


def _per_slot(spec: JobSpec, site: Site) -> dict[str, float]:
    """The request counts the fewest slots of a range."""
    request, slots = spec.request, spec.request.cpus or 1
    return {
        "cpus": 1,
        "gpus": (request.gpus or 0) / slots if site.gpus_per == "slot" else 0,
        "memory_mb": (request.memory_mb or 0) / slots if site.memory_per == "slot" else 0,
    }


def _request_flags(spec: JobSpec, site: Site) -> Iterator[Word]:
    request, overridden = spec.request, _overridden(spec)
    if "name" in overridden:
        yield from ("-N", job_name(request.name or ""))
    if "queue" in overridden and request.queue:
        yield from ("-q", _with_hosts(request.queue, spec.reading.options))
    if "account" in overridden and request.account:
        yield from ("-A", request.account)
    if "cpus" in overridden and (environment := shape.environment(request, spec.reading, site)):
        yield from ("-pe", environment, request.cpus or 1)
    if "gpus" in overridden and request.gpus:
        yield from ("-l", f"{site.gpu_resource}={shape.gpu_amount(request, site)}")
    if "memory_mb" in overridden and request.memory_mb:
        yield from ("-l", f"{site.memory_resource}={shape.memory_amount(request, site)}")
    if "walltime_seconds" in overridden and request.walltime_seconds:
        yield from ("-l", f"h_rt={format_time(request.walltime_seconds)}")
    if "array" in overridden and request.array:
        numbers = task_numbers(request.array)
        yield from ("-t", f"{numbers[0]}-{numbers[-1]}:{numbers.step}")
        yield from ("-tc", request.array.throttle) if request.array.throttle else ()
    if "hold" in overridden and request.hold:
        yield "-h"


def _with_hosts(queue: str, options: Sequence[Option]) -> str:
    """Keeps the hosts of a script's `-q all.q@node7` or `-q *@@big`, if they go with the chosen queue."""
    asked = [(option.value or "").partition("@") for option in options if option.name == "q"]
    return ",".join(queue + at + hosts for pattern, at, hosts in asked if fnmatchcase(queue, pattern or "*")) or queue


def _own_flags(spec: JobSpec) -> Iterator[Word]:
    if "$" in str(spec.directory):  # Grid Engine would expand $JOB_ID and the like in it, and fail the job.
        yield from ("-wd", "/", "-o", "/dev/null")
    else:  # A relative path, since a colon or a comma in the folder's name has a meaning to -o.
        yield from ("-cwd", "-o", spec.log.relative_to(spec.directory))
    # Some of these undo what an sge_request file may have set.
    yield from ("-j", "y", "-S", "/bin/bash", "-b", "n", "-sync", "n", "-now", "n", "-C", "", "-terse")
