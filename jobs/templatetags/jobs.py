from collections import Counter
from datetime import datetime
from functools import cache
from typing import Any

from django import template
from django.db.models import Q
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from clusters.models import Registration
from clusters.transport.paths import RemotePath
from common.units import format_duration
from jobs import chains, explanations
from jobs.diagnosis import remedies
from jobs.forms.fields import Pick, pick_value
from jobs.inputs import earlier_inputs
from jobs.models import Input, Job
from jobs.planning import findings
from jobs.results.pages import shown
from jobs.states import ACTIVE, State
from jobs.use import alerts

ICONS = {
    State.STAGING: "cloud-arrow-up",
    State.SUBMITTING: "send",
    State.QUEUED: "hourglass-split",
    State.HELD: "pause-circle",
    State.RUNNING: "play-circle",
    State.COMPLETED: "check-circle",
    State.FAILED: "x-circle",
    State.TIMEOUT: "alarm",
    State.CANCELLED: "slash-circle",
    State.UNKNOWN: "question-circle",
}
COLOURS = {
    State.HELD: "warning",
    State.RUNNING: "primary",
    State.COMPLETED: "success",
    State.FAILED: "danger",
    State.TIMEOUT: "danger",
    State.UNKNOWN: "warning",
}
BADGE = (
    '<span class="badge state bg-{colour}-subtle text-{colour}-emphasis">'
    '<i class="bi bi-{icon}" aria-hidden="true"></i> {words}</span>'
)

register = template.Library()
register.filter("explanation", explanations.explain)
register.filter("problem", explanations.problem_of)
register.filter("event_label", explanations.event_label)
register.filter("sentence", findings.sentence_with_line)
register.filter("pick_value", pick_value)


@register.filter
def place_on_cluster(pick: Pick | None, registration: Registration) -> RemotePath | None:
    """None for an upload."""
    path = pick.source if isinstance(pick, Input) else pick
    return path if isinstance(path, RemotePath) and not earlier_inputs.is_passing(path, registration) else None


@register.filter
def file_name(pick: Pick) -> str:
    return RemotePath(pick.name).display


@register.filter
def state_badge(value: str, count: int | None = None) -> SafeString:
    state = State(value)
    words = str(state.label) + ("" if count is None else _(":") + f" {count}")
    return _badge(COLOURS.get(state, "secondary"), ICONS[state], words)


@register.filter
def kind_badge(job: Job) -> SafeString:
    return _badge("secondary", "terminal", job.behaviour.badge)


def _badge(colour: str, icon: str, words: object) -> SafeString:
    return format_html(BADGE, colour=colour, icon=icon, words=words)


@register.filter
def age(moment: datetime) -> int:
    return max(0, int((timezone.now() - moment).total_seconds()))


@register.filter
def ago(moment: datetime) -> str:
    seconds = age(moment)
    return _("%d s ago") % seconds if seconds < 60 else _("%s ago") % timesince(moment, depth=1)


@register.filter
def run_time(job: Job) -> str:
    """The page counts on by itself, unless the portal has lost sight of the job."""
    if (seconds := job.run_seconds) is None:
        return "—"
    watch, text = getattr(job.registration, "watch", None), format_duration(int(seconds))
    is_counting = job.state == State.RUNNING and not (job.missing_since or (watch and watch.is_behind))
    return format_html('<span data-running="{}">{}</span>', str(int(seconds)), text) if is_counting else text


@register.filter
def diagnosis(stored: dict[str, Any]) -> str:
    return remedies.worded(stored).message


@register.filter
def few_results(results: dict[str, float | None]) -> str:
    named = [f"{name} = {shown(value)}" for name, value in sorted(results.items())]
    return ", ".join(named[:4] + ["…"] * (len(named) > 4))


@register.filter
def as_rows(jobs: list[Job], is_folded: bool) -> list[dict[str, Any]]:
    """Ready-made text, since a template takes several times as long to fetch and format each cell."""
    badge = cache(state_badge)
    later = [job for job in jobs if job.origin_id] if is_folded else []
    counts_as_a_run = Q(started_at__isnull=False) | Q(state__in=ACTIVE)
    runs = (
        Counter(map(chains.first_id, chains.members(*later).filter(counts_as_a_run).only("origin")))
        if later
        else Counter()
    )
    counts = chains.task_counts(arrays) if (arrays := [job for job in later if job.is_array]) else {}
    return [
        {
            "pk": str(job.pk),
            "token": str(job.token),
            "name": job.name,
            "url": job.get_absolute_url(),
            "kind": job.behaviour.badge and kind_badge(job),
            "state": badge(job.state),
            "explanation": explanations.explain(job),
            "exit_code": job.exit_code,
            "diagnosis": job.diagnosis,
            "is_stuck": is_stuck(job),
            "scheduler_id": job.scheduler_id or "—",
            "queue": job.queue_name,
            "cluster": job.cluster,
            "created": job.created_at.isoformat(),
            "run_time": run_time(job),
            "tags": job.tags.all(),
            "note": job.note,
            "alert": job.alerts and alerts.sentence(job.alerts[0]),
            "runs": runs[chains.first_id(job)],
        }
        | _of_a_whole_array(job, counts.get(chains.first_id(job)))
        for job in jobs
    ]


def _of_a_whole_array(job: Job, counts: dict[str, int] | None) -> dict[str, Any]:
    """Its last job may have had only a few of its tasks."""
    if counts is None:
        return {}
    summary = ", ".join(str(State(state).label) + _(":") + f" {count}" for state, count in counts.items())
    whole = {"state": state_badge(state := chains.state_of(counts)), "explanation": summary}
    return whole if state == job.state else whole | {"exit_code": None, "diagnosis": None, "is_stuck": False}


@register.filter
def is_stuck(job: Job) -> bool:
    waiting = explanations.why_waiting(job)
    return waiting is not None and not waiting.will_start and waiting.code != "held"
