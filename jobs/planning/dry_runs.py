"""What a checked submission would come to: the texts that would be sent, and what the scheduler says to them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.utils import timezone

from clusters import access
from clusters.access import calls
from clusters.models import Queue, Registration
from clusters.schedulers.findings import Finding, refuse, warn
from clusters.schedulers.submission import JobSpec
from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from jobs.planning.findings import over_limit
from jobs.planning.plan import Plan
from jobs.planning.submission import Submission
from jobs.remote import wrapper
from jobs.remote.staging import folder_name

TOKEN = "0" * 32  # A job gets its own.
SECONDS_FOR_A_TRIAL = 40


@dataclass(frozen=True)
class Texts:
    script: str
    command: str
    wrapper: str


@dataclass(frozen=True)
class DryRun:
    plan: Plan  # With the scheduler's refusal, if it has one.
    was_answered: bool = False
    expected_start: datetime | None = None
    held_by: Finding | None = None


def folder_of(submission: Submission, plan: Plan, registration: Registration) -> RemotePath:
    if submission.workdir:
        return registration.resolve(submission.workdir)
    shared: RemotePath | None = submission.workdir_of.directory if submission.workdir_of else None
    return shared or registration.stage_root / folder_name(plan.request.name or "")


def texts(submission: Submission, plan: Plan, registration: Registration) -> Texts:
    spec, adapter = _spec(submission, plan, registration), registration.cluster.adapter
    script = spec.directory / (submission.script_name or "script")
    payload = wrapper.Payload(
        plan.interpreter,
        script,
        registration.job_setup,
        options=submission.options,
        columns=plan.sweep.columns if plan.sweep else (),
        launchers=plan.script.launchers,
    )
    return Texts(printable(plan.script.content), adapter.submit_command(spec), wrapper.render(spec, payload, adapter))


def dry_run(submission: Submission, plan: Plan, registration: Registration) -> DryRun:
    """Raises ClusterProblem."""
    if not plan.ok:
        return DryRun(plan)
    adapter = registration.cluster.adapter
    with access.connect(registration) as connection:
        command = adapter.trial_command(_spec(submission, plan, registration))
        [reply] = calls.ask(connection, registration, [command], timeout=SECONDS_FOR_A_TRIAL)
    trial = adapter.parse_trial(reply)
    if trial is None:
        return DryRun(plan)
    if trial.refusal:
        over = over_limit(adapter, adapter.limit_in(trial.refusal))
        refusal = refuse("scheduler_refuses", None, field=None, detail=trial.refusal, **over)
        return DryRun(replace(plan, findings=[*plan.findings, refusal]), True)
    if trial.held_by:
        warning = warn("scheduler_holds", None, detail=trial.held_by, **over_limit(adapter, trial.held_by))
        return DryRun(replace(plan, findings=[*plan.findings, warning]), True, held_by=warning)
    waits_for_others = submission.after or submission.after_any
    return DryRun(plan, True, None if waits_for_others or not trial.starts_at else max(trial.starts_at, timezone.now()))


def misfits(plan: Plan) -> dict[Queue, Finding | None]:
    """For each queue that the user may choose, the first of its limits that this job would break."""
    found = {}
    for queue in plan.placer.usable_queues:
        broken = (each for each in plan.placer.in_queue(queue).of_request if each.values.get("queue") == queue.name)
        found[queue] = next((replace(each, values={**each.values, "others": ""}) for each in broken), None)
    return found


def soonest(plan: Plan, loads: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any] | None:
    """The load of the queue that is likeliest to start the job at once. None unless there is a choice."""
    fitting = [loads[queue.name] for queue in plan.placer.usable_queues if plan.placer.in_queue(queue).fits]
    known = [load for load in fitting if load["free_cpus"] is not None]

    def rank(load: Mapping[str, Any]) -> tuple[int, ...]:
        return load["free_cpus"] < (plan.request.cpus or 1), load["waiting"] or 0, load["name"] != plan.request.queue

    return min(known, key=rank) if len(known) > 1 else None


def _spec(submission: Submission, plan: Plan, registration: Registration) -> JobSpec:
    named = replace(plan, request=replace(plan.request, name=plan.request.name or "job"))
    return named.spec(folder_of(submission, plan, registration), TOKEN)
