"""Findings about a submission: stored as codes and values, and put into words for each reader."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from clusters.schedulers import limits
from clusters.schedulers.base import Scheduler
from clusters.schedulers.findings import Finding, Level
from clusters.sentences import TEMPLATES, finding_sentence
from common.units import format_amount, format_bounds
from filebrowser.problems import CAUSES, OTHER

MESSAGES = TEMPLATES | {
    "no_queue": gettext_noop("No queue of %(application)s is open to you."),
    "unknown_queue": gettext_noop("%(application)s has no queue “%(queue)s”. Choose among: %(allowed)s."),
    "queue_closed": gettext_noop("The queue %(queue)s is closed. Choose among: %(allowed)s."),
    "queue_for_groups": gettext_noop(
        "The queue %(queue)s is only for the groups %(groups)s. Choose among: %(allowed)s."
    ),
    "fewer_queues": gettext_noop("Not all of the script's queues can take this job, so it goes to: %(queues)s."),
    "no_such_node": gettext_noop(
        "This job needs %(cpus)s CPUs on one node, and those of %(queue)s have at most %(most)s. Ask for fewer or, for "
        "an MPI program, for more nodes."
    ),
    "index_too_high": gettext_noop("This cluster takes array indices up to %(limit)s, not %(index)s."),
    "parts_in_script": gettext_noop("The job has several parts, so change this in the directives of each part."),
    "parts_in_array": gettext_noop("A job with several parts cannot be an array or a sweep."),
    "no_interpreter": gettext_noop("The name %(name)s does not say what should run it. Start it with a #! line."),
    "open_ended": gettext_noop("This line may get more than the queue allows. Give a number."),
    "too_many_jobs": gettext_noop(
        "The queue %(queue)s allows each user %(limit)s unfinished jobs, and you have that many. Wait for one to end."
    ),
    "cpus_not_multiple": gettext_noop("Each process has %(each)s CPUs, so give a multiple of that, not %(cpus)s."),
    "account_needed": gettext_noop("This cluster needs an account to charge the job to."),
    "account_needed_of": gettext_noop("This cluster needs an account to charge the job to. Yours: %(accounts)s."),
    "no_arrays": gettext_noop("%(cluster)s has no scheduler that could run an array."),
    "no_hold": gettext_noop("%(cluster)s has no scheduler that could hold a job."),
    "no_nodes": gettext_noop("%(cluster)s is one machine, so a job can have only one node."),
    "no_script": gettext_noop("Give a script: upload one, pick one on the cluster, or type it."),
    "two_scripts": gettext_noop("More than one script was given. Keep one, and add the others as job files."),
    "script_too_large": gettext_noop("A script may have at most %(limit)s MB. Add large files as job files."),
    "same_name": gettext_noop("Two files are named “%(name)s”, and a folder holds only one. Rename or remove one."),
    "bad_file_name": gettext_noop("A job file cannot be named “%(name)s”."),
    "too_many_inputs": gettext_noop("A job may have at most %(limit)s files. Put them in a folder, and pick that."),
    "holds_stage_root": gettext_noop("%(path)s holds the job's own folder, so it cannot be copied there."),
    "taken_in_place": gettext_noop(
        "%(path)s is there already, and differs from the job file of that name. Remove the job file to use the one "
        "that is there, or replace that one in Files."
    ),
    "odd_workdir": gettext_noop("Schedulers cannot run a job in a folder whose name has control characters."),
    "two_workdirs": gettext_noop("Give either a folder to run in, or a job whose folder to use."),
    "folder_of_stranger": gettext_noop("That job has not ended. To run in its folder, wait for it too."),
    "folder_elsewhere": gettext_noop("A job can share only the folder of one on its own cluster."),
    "no_continuations": gettext_noop("Say how many times it may be continued at most."),
    "no_options_for_a_session": gettext_noop("A session takes no arguments and no variables."),
    "crlf_input": gettext_noop(
        "%(name)s has Windows line ends, so it will fail as a script. Save it with Unix ones (LF)."
    ),
    "unknown_module": gettext_noop("The cluster lists no module “%(name)s”."),
    "unknown_module_near": gettext_noop("The cluster lists no module “%(name)s”. The nearest: %(nearest)s."),
    "module_needs": gettext_noop("“%(name)s” needs other modules. Before it, write: module load %(first)s"),
    "module_needs_one_of": gettext_noop(
        "“%(name)s” needs other modules. Before it, write: module load %(first)s (or else: %(others)s)"
    ),
    "no_such_field": gettext_noop("This application has no field “%(name)s”."),
    "bad_field": gettext_noop("%(label)s: %(detail)s"),
    "script_not_wanted": gettext_noop("%(application)s writes its own script. Fill in its fields, and give no script."),
    "not_for_a_session": gettext_noop("A session is one job, so it cannot be an array or a sweep, or be continued."),
    "not_for_a_workflow": gettext_noop("A workflow runs once in its folder, so it cannot be an array or a sweep."),
    "open_quote": gettext_noop("%(label)s: a quote is never closed."),
    "no_apps_domain": gettext_noop("No session can be opened here until an administrator sets PORTAL_APPS_DOMAIN."),
    "rows_lacking": gettext_noop("The sweep has rows 1 to %(rows)s, so the array can have only those indices."),
    "scheduler_refuses": gettext_noop("The scheduler would refuse it: %(detail)s"),
    "scheduler_holds": gettext_noop("The scheduler would take it, but a limit would keep it waiting: %(detail)s"),
    "input_linked": gettext_noop("%(path)s is over 1 GiB, so it is linked, not copied. Keep it until the job ends."),
    "large_input": gettext_noop(
        "%(path)s is over 1 GiB, so copying it takes time and space. If you make it read-only, it is linked instead."
    ),
    "unused_columns": gettext_noop(
        "The script uses none of the table's columns (%(names)s). If its first row is a task, add a row of names above."
    ),
    "input_replaces": gettext_noop("%(path)s is replaced. The one that is there now is kept in .portal, beside it."),
    # Stored jobs have these, though no check gives them.
    "first_queue_only": gettext_noop("The portal submits to one queue, so only %(queue)s is used."),
    "more_processes": gettext_noop(
        "The script asks for one process, and %(cpus)s CPUs make that %(ranks)s. To keep one, set “CPUs per process”."
    ),
    "outlasts_session": gettext_noop(
        "A terminal ends %(hours)s hours after its page was loaded. Reload that page before then, to keep this job."
    ),
    "unbounded": gettext_noop("The script asks for all that a node has, which may be more than this queue allows."),
}


def sentence(finding: Finding) -> str:
    if finding.code == "limit":
        return _limit_sentence(dict(finding.values))
    if finding.code.startswith("file_"):
        cause = CAUSES.get(finding.code.removeprefix("file_"))
        return (cause[2] if cause else OTHER) % finding.values
    if "over" in finding.values:
        finding = replace(finding, values={"detail": over_sentence(finding.values)})
    return finding_sentence(finding, MESSAGES)


def over_limit(adapter: Scheduler, reason: str) -> dict[str, str]:
    """The values for `over_sentence`, or none if the scheduler's reason is no limit that has a sentence."""
    wait = adapter.why_waiting(reason) if reason else None
    return {"over": wait.code, "reason": reason} if wait and wait.code in limits.SENTENCES else {}


def over_sentence(values: Mapping[str, Any]) -> str:
    sentence = _(limits.SENTENCES[values["over"]])
    return f"{sentence} ({values['reason']})"


def sentence_with_line(finding: Finding) -> str:
    values = {"line": finding.line, "sentence": sentence(finding)}
    return _("Line %(line)s: %(sentence)s") % values if finding.line else sentence(finding)


def to_json(finding: Finding) -> dict[str, Any]:
    return asdict(finding)


def from_json(values: dict[str, Any]) -> Finding:
    return replace(Finding(**values), level=Level(values["level"]))


def _limit_sentence(values: dict[str, Any]) -> str:
    resource, most = values["resource"], values.get("most")
    count = 2 if most is None else most
    templates = {
        "cpus": ngettext(
            "%(who)s allows %(allowed)s CPU, not %(value)s.", "%(who)s allows %(allowed)s CPUs, not %(value)s.", count
        ),
        "gpus": ngettext(
            "%(who)s allows %(allowed)s GPU, not %(value)s.", "%(who)s allows %(allowed)s GPUs, not %(value)s.", count
        ),
        "nodes": ngettext(
            "%(who)s allows %(allowed)s node, not %(value)s.", "%(who)s allows %(allowed)s nodes, not %(value)s.", count
        ),
        "memory_mb": _("%(who)s allows %(allowed)s of memory per node, not %(value)s."),
        "walltime_seconds": _("%(who)s allows a wall time of %(allowed)s, not %(value)s."),
    }
    text = templates[resource] % {
        "who": _("The queue %s") % values["queue"]
        if "queue" in values
        else _("The application %s") % values["application"],
        "allowed": format_bounds(resource, values.get("least"), most),
        "value": format_amount(resource, values["value"]),
    }
    return " ".join([text, _("It would fit in: %s.") % values["others"]]) if values["others"] else text
