"""Options into a request, as qsub and the server add them up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clusters.schedulers.findings import Fault, Finding, gettext_noop, refuse, repair, warn
from clusters.schedulers.pbs import outputs, resources, spellings, values
from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.resources import Options, value_of
from clusters.schedulers.request import MAX_TASKS, Request, TooManyTasks
from clusters.schedulers.script import Option, Reading

MESSAGES = {
    "pbs_output_stays": gettext_noop(
        "%(option)s was left out: the output is written to its own file while the job runs, and stays there."
    ),
}

THROTTLE = "-W max_run_subjobs"
DROPPED = ("-z", "-W block")
UNUSABLE = ("-I", "-X", "-x", "-W interactive")
# The wrapper would get the arguments, or lose sight of the job's folder, or the job would be another user's.
UNUSABLE_ON_TORQUE = ("-F", "-D", "-P")
CUMULATIVE_ON_TORQUE = ("-v", "-L", "-W x", "-W stagein", "-W stageout")
TEXTS = ("-N", "-A", "-M", "-o", "-e", "-d", "-w")


def interpret(options: Sequence[Option], dialect: Dialect, extra_resources: Sequence[str]) -> Reading:
    findings: list[Finding] = []
    valid = []
    for option in options:
        try:
            _validate(option, dialect)
        except Fault as fault:
            findings.append(fault.finding)
        else:
            if option.name not in ("-W block", "-W interactive") or (option.value or "").lower() != "false":
                valid.append(option)
    last = {option.name: option for option in valid}
    cumulative = CUMULATIVE_ON_TORQUE if dialect is TORQUE else ()
    tasks = " ".join(option.value or "" for option in valid if option.name == "-L")
    added_up = last | ({"-L": replace(last["-L"], value=tasks)} if tasks else {})
    request, origins = _request(added_up, dialect), sources(dialect)
    directory, join = value_of(last, "-d") or None, value_of(last, "-j")
    stdout, stderr = (
        outputs.path_of(value_of(last, f"-{stream}"), stream, dialect, starts_elsewhere=bool(directory))
        for stream in "oe"
    )
    findings += (*_remarks(last, dialect), *resources.remarks(last, dialect))
    return Reading(
        request=request,
        lines={field: max(last[name].line for name in origins[field] if name in last) for field in request.given()},
        options=[
            option
            for option in valid
            if option.name not in DROPPED and (option is last[option.name] or option.name in cumulative)
        ],
        findings=[*findings, *resources.unknown(last, dialect, extra_resources)],
        memory_mb_per_cpu=resources.memory_per_cpu(last, dialect),
        unbounded=resources.unbounded(added_up),
        stdout=stderr if join == "eo" else stdout,
        stderr=None if join in ("oe", "eo") else stderr,
        joins_output=join in ("oe", "eo"),
        replaces_output=True,  # The spooled file is copied over it.
        directory=directory,
        shell=re.split("[@,]", value_of(last, "-S"))[0] or None,
    )


def sources(dialect: Dialect) -> dict[str, tuple[str, ...]]:
    """The options behind each field of a request."""
    array = (dialect.array_option, THROTTLE)
    return {"name": ("-N",), "queue": ("-q",), "account": ("-A",), "array": array, "hold": ("-h",)} | resources.sources(
        dialect
    )


def _validate(option: Option, dialect: Dialect) -> None:
    name, value, line = option.name, option.value or "", option.line
    if name == "-J" and dialect is TORQUE:  # It has one, for managers, but this is OpenPBS's array.
        spelling = spellings.for_bad_value("-t", value, dialect)
        raise Fault(refuse("unknown_option", line, option=name, scheduler="Torque", spelling=spelling))
    try:
        if name == "-N":
            values.match(f"[{dialect.name_characters}]{{1,{dialect.name_length}}}", value)
        elif name == dialect.array_option:
            values.parse_array(value, dialect)
        elif name == THROTTLE:
            values.parse_count(value)
        elif name in dialect.patterns:
            values.match(dialect.patterns[name], value)
        else:
            resources.validate(name, value, dialect)
    except TooManyTasks:
        raise Fault(refuse("too_many_tasks", line, limit=MAX_TASKS)) from None
    except ValueError:
        is_name = name == "-N"
        spelling = f"-N {values.job_name(value, dialect)}" if is_name else spellings.for_bad_value(name, value, dialect)
        value = _faulty_part(name, value, dialect)
        raise Fault(
            refuse("bad_value", line, scheduler=dialect.title, option=name, value=value, spelling=spelling)
        ) from None


def _faulty_part(name: str, value: str, dialect: Dialect) -> str:
    """The first setting of a `nodes` or `select` that is wrong by itself, or else the whole value."""
    for setting in re.findall(r":([\w-]+=[^:+]*)", value) if name in ("-l nodes", "-l select") else ():
        try:
            resources.validate(name, f"1:{setting}", dialect)
        except ValueError:
            return str(setting)
    return value


def _request(last: Options, dialect: Dialect) -> Request:
    indices = value_of(last, dialect.array_option)
    array = values.parse_array(indices, dialect) if indices else None
    if array and THROTTLE in last:
        array = replace(array, throttle=int(value_of(last, THROTTLE)) or None)
    return replace(
        resources.request_of(last, dialect),
        name=value_of(last, "-N") or None,
        queue=value_of(last, "-q").partition("@")[0] or None,
        account=value_of(last, "-A") or None,
        array=array,
        hold="-h" in last or None,
    )


def _remarks(last: Options, dialect: Dialect) -> Iterator[Finding]:
    for name, option in last.items():
        value = option.value or ""
        is_expanded = dialect is TORQUE and name in ("-o", "-e")
        if name in DROPPED:
            yield repair("option_dropped", option.line, option=name)
        elif name in UNUSABLE or (dialect is TORQUE and name in UNUSABLE_ON_TORQUE):
            yield refuse("option_unusable", option.line, option=name)
        elif name == "-R" or (name == "-k" and not {"n", "d"} & set(value)):
            yield repair("pbs_output_stays", option.line, option=f"{name} {value}")
        elif name[1] not in dialect.with_value + dialect.without_value:
            yield warn("left_to_scheduler", option.line, option=name, scheduler=dialect.title)
        elif name in TEXTS and not is_expanded and re.search(r"\$[\w{(]|^~", value):
            yield warn("variable_not_expanded", option.line, value=value)
    if "-J" in last and value_of(last, "-r") == "n":
        yield refuse("conflict", max(last["-J"].line, last["-r"].line), option="-r n", other="-J")
