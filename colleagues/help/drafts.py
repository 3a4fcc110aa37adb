"""What a request for help would send. A draft travels signed, so that what is sent is what its user has seen."""

import copy
import shlex
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from typing import Self

from django.apps import apps
from django.core import signing
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from clusters import access
from clusters.transport.shell import printable
from colleagues import runs
from common.problems import Problem
from filebrowser.browse.reading import Excerpt, Span
from filebrowser.problems import FileProblem
from jobs import chains, escapes, explanations, output
from jobs.diagnosis import remedies
from jobs.models import Job, Subscription, Task
from jobs.notices import subscribing
from jobs.states import BADLY_ENDED
from workflows import progress

ALWAYS = "job"
PARTS = {
    ALWAYS: gettext_lazy("User and job"),
    "request": gettext_lazy("Request"),
    "diagnosis": gettext_lazy("Diagnosis"),
    "script": gettext_lazy("Script"),
    "steps": gettext_lazy("The logs of its failed steps"),
    "stdout": gettext_lazy("The end of its output"),
    "stderr": gettext_lazy("The end of its errors"),
}
OPTIONAL = [name for name in PARTS if name != ALWAYS]
MAX_SCRIPT, MAX_LINES = 64_000, 100
GOOD_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Draft:
    id: str
    job: str
    task: int | None
    title: str
    parts: Mapping[str, str]
    mail_to: str
    reply_to: str
    problem: str = field(default="", compare=False)  # Why its output is missing.

    @property
    def signed(self) -> str:
        return signing.dumps(asdict(self), salt=__name__, compress=True)

    @classmethod
    def unsigned(cls, text: str, job: Job) -> Self:
        """Raises Problem."""
        try:
            draft = cls(**signing.loads(text, salt=__name__, max_age=GOOD_FOR))
            if chains.members(job).filter(pk=draft.job).exists():
                return draft
        except (signing.BadSignature, UnicodeError):
            pass
        raise Problem("bad_draft", _("That preview is over a day old, or is not this job's. Look at a new one."))


def titled(parts: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "title": str(title), "text": parts[name]} for name, title in PARTS.items() if name in parts]


def of(job: Job, index: int | None = None) -> Draft:
    """It is about the job's chain as that stands, and of an array about one task. Raises Problem."""
    job = chains.members(job).filter(is_removed=False).last() or job
    if job.is_array and index is None:
        failed = chains.rows(job).filter(state__in=BADLY_ENDED).first()
        index = first.index if (first := failed or job.tasks.first()) else None
    job, task = runs.run_of(job, index)
    reply_to = Subscription.objects.filter(user=job.user_id).values_list("address", flat=True).first() or ""
    script = runs.script_of(job) or ""
    parts = {
        ALWAYS: "\n".join(_facts(job, task, reply_to)),
        "request": "\n".join(_request(job, task)),
        "diagnosis": "\n".join(filter(None, _diagnosis(job, task))),
        "script": script[:MAX_SCRIPT] + "\n…" * (len(script) > MAX_SCRIPT),
        "steps": "\n\n".join(_failed_steps(job)),
    }
    title = printable(" ".join(f"{job.name} ({job.scheduler_id or '—'}), {job.registration}".split()))[:300]
    draft = Draft(str(uuid.uuid4()), str(job.pk), task.index if task else None, title, {}, _support_address(), reply_to)
    try:
        parts |= _ends_of_output(job, task)
    except Problem as problem:  # A cluster that cannot be reached may be just what they need help with.
        draft = replace(draft, problem=problem.message)
    return replace(draft, parts={name: printable(text) for name, text in parts.items() if text.strip()})


def _support_address() -> str:
    contact: str = apps.get_model("portal", "Centre").current().support_contact  # Its package is above this one.
    return contact if subscribing.is_available() and "://" not in contact else ""


def _facts(job: Job, task: Task | None, reply_to: str) -> Iterator[str]:
    run = task or job
    facts = {
        "login": job.registration.login,
        "e-mail": reply_to,
        "cluster": job.cluster.name,
        "name": job.name,
        "id": job.scheduler_id,
        "task": task and task.index,
        "state": run.state,
        "exit_code": run.exit_code,
        "nodes": run.nodes[:200],
        "started": run.started_at and run.started_at.isoformat(" ", "seconds"),
        "ended": run.ended_at and run.ended_at.isoformat(" ", "seconds"),
        "folder": job.directory and job.directory.display,
    }
    return (f"{name}: {value}" for name, value in facts.items() if value not in (None, ""))


def _request(job: Job, task: Task | None) -> Iterator[str]:
    asked = {"application": job.application_name, **job.request, "extra_directives": job.extra_directives}
    asked |= {"arguments": shlex.join(job.options.arguments), "variables": ", ".join(job.options.environment)}
    row = zip(job.sweep_columns, (task and task.values) or (), strict=False)
    return (
        f"{name}: {str(value)[:1000]}" for name, value in (*asked.items(), *job.field_values.items(), *row) if value
    )


def _diagnosis(job: Job, task: Task | None) -> Iterator[str]:
    yield explanations.explain(_as_its_chain_stands(job))
    if stored := (task or job).diagnosis:
        found = remedies.worded(stored)
        yield from (found.message, found.advice, found.evidence)


def _as_its_chain_stands(job: Job) -> Job:
    """Not to be saved. A job's own state and counts know nothing of the tasks that other jobs have run again."""
    if not (counts := chains.task_counts([job]).get(chains.first_id(job))):
        return job
    state = chains.state_of(counts)
    task = chains.rows(job).filter(state=state).select_related("job").first()
    whole = copy.copy(task.job if task else job)
    if whole.task_counts != counts:
        whole.cause, whole.detail = (whole.cause, whole.detail) if whole.state == state else ("", "")
        whole.state, whole.task_counts = state, counts
    return whole


def _failed_steps(job: Job) -> Iterator[str]:
    for failed in progress.of(run).failures if (run := runs.workflow_of(job)) else ():
        log = failed.log or failed.output
        facts = {"step": str(failed), "id": failed.scheduler_id, "log": log and log.display}
        lines = [f"{name}: {value}" for name, value in facts.items() if value]
        yield "\n".join([*lines, *(failed.log_end or "").splitlines()[-MAX_LINES:]])


def _ends_of_output(job: Job, task: Task | None) -> dict[str, str]:
    if not (job.scheduler_id and job.behaviour.has_output):
        return {}
    sources = {stream: output.source_of(job, task, stream) for stream in output.STREAMS}
    span, texts = Span(-output.MAX_LOG_BYTES, output.MAX_LOG_BYTES), {}
    with access.connect(job.registration) as connection:
        replies = connection.run_all(
            [each.command(span) for each in sources.values()], timeout=output.SECONDS_TO_ANSWER
        )
    for (stream, source), reply in zip(sources.items(), replies, strict=True):
        try:
            text = Excerpt.parse(reply, source).from_a_whole_character().text()[0]
        except FileProblem:
            continue
        texts[stream] = "\n".join(escapes.as_shown(text)[0].splitlines()[-MAX_LINES:])
    return texts
