"""A stored diagnosis in words, with a changed request where that would help."""

from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from clusters.models import Application, Queue
from clusters.models.queues import tightest
from clusters.schedulers.request import Request
from common.units import format_amount
from jobs.diagnosis import rules
from jobs.models import Job
from jobs.planning import limits

FIRST_MEMORY_MB = 4096


@dataclass(frozen=True)
class Remedy:
    queue: str
    resource: str
    amount: int
    is_another_queue: bool

    @property
    def changes(self) -> dict[str, str | int]:
        return {"queue": self.queue, self.resource: self.amount}

    @property
    def label(self) -> str:
        amount = format_amount(self.resource, self.amount)
        if self.resource == "cpus":
            amount = ngettext("%d CPU", "%d CPUs", self.amount) % self.amount
        text = _("Run again in %(queue)s with %(amount)s") if self.is_another_queue else _("Run again with %(amount)s")
        return text % {"queue": self.queue, "amount": amount}


@dataclass(frozen=True)
class Worded:
    code: str
    message: str
    advice: str
    evidence: str
    task: int | None
    remedy: Remedy | None = None


def worded(stored: dict[str, Any]) -> Worded:
    found = _diagnosis(stored)
    return Worded(found.code, rules.sentence(found), rules.advice(found), found.evidence, stored.get("task"))


def of_job(job: Job) -> Worded | None:
    if not job.diagnosis:
        return None
    resource = rules.wants_more(_diagnosis(job.diagnosis))
    remedy = _more(job, job.application, resource) if resource and job.application else None
    found = replace(worded(job.diagnosis), remedy=remedy)
    return replace(found, advice="") if resource == "walltime_seconds" and job.continuation else found


def _diagnosis(stored: dict[str, Any]) -> rules.Diagnosis:
    return rules.Diagnosis(stored["code"], stored["evidence"], stored["values"])


def _more(job: Job, application: Application, resource: str) -> Remedy | None:
    """Twice as much, in its own queue if that allows it. Otherwise the most that any queue allows."""
    request = Request.from_json(job.request)
    peak = (job.usage or {}).get("peak_memory_mb", [0])[0] if resource == "memory_mb" else 0
    had = getattr(request, resource) or 1024 * int(peak // 1024)
    wanted = 2 * had or (FIRST_MEMORY_MB if resource == "memory_mb" else 0)

    def offer(queue: Queue) -> int:
        amount = min(wanted, tightest(resource, application, queue)[1] or wanted)
        fits = not any(
            limits.check(Request.from_json(job.request | {resource: amount}), application, queue, job.registration)
        )
        return amount if fits else 0

    queues = sorted(
        limits.usable_queues(application, job.registration.groups), key=lambda each: each.name != job.queue_name
    )
    best = max(queues, key=offer, default=None)
    return Remedy(best.name, resource, offer(best), best.name != job.queue_name) if best and offer(best) > had else None
