"""Which queue a job goes to, and whether the scheduler has to be told so."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

from clusters.models import Application, Queue, Registration
from clusters.models.queues import tightest
from clusters.schedulers.base import Scheduler
from clusters.schedulers.findings import Finding, Level, refuse, warn
from clusters.schedulers.reading import interpret, read_directives
from clusters.schedulers.request import Request
from clusters.schedulers.script import Option, Reading
from clusters.schedulers.status import Overview, QueueInfo
from jobs.planning import limits
from jobs.planning.merging import SHAPE, Wish, merge


@dataclass(frozen=True)
class Placement:
    queue: Queue | None
    request: Request
    overridden: frozenset[str]
    reading: Reading  # With the queue's own directives.
    of_directives: Sequence[Finding]
    of_request: Sequence[Finding]
    needs_routing: bool = False  # It fits only if a plug-in of the site's takes it out of the default queue.

    @property
    def fits(self) -> bool:
        return not any(finding.level is Level.REFUSE for finding in self.of_request)


@dataclass(frozen=True)
class Placer:
    asked: Request
    options: Sequence[Option]  # The script's, then the form's.
    launchers: frozenset[str]
    application: Application
    registration: Registration | None
    overview: Overview

    def place(self, named: str) -> Placement:
        """`named` is the queue, or the list of them, that the form or the script has."""
        if not named:
            return self._where_nobody_says()
        names = [name.partition("@")[0] for name in named.split(",")]
        each = [self._in_named(name) for name in dict.fromkeys(filter(None, names))] or [self._in_named(named)]
        fitting = [placement for placement in each if placement.fits] or each[:1]
        first = fitting[0]
        if len(each) == 1 or not first.fits:
            return first
        kept = [placement.request.queue or "" for placement in fitting if self._can_share_a_request(first, placement)]
        queues = ",".join(kept)
        remarks = [warn("fewer_queues", first.reading.lines.get("queue"), queues=queues)] * (len(kept) < len(each))
        request = replace(first.request, queue=queues)
        return replace(first, request=request, of_request=[*first.of_request, *remarks])

    def in_queue(self, queue: Queue | None) -> Placement:
        scheduler = self.application.cluster.adapter.informed_by(self.overview)
        site_options = site_directives(queue.extra_directives if queue else "", scheduler)
        reading, of_directives = interpret([*site_options, *self.options], scheduler)
        rules = queue and self._for_qos(queue, reading.qos)
        info = self.overview.queue(queue.name) if queue else None
        request, overridden = merge(Wish(self.asked, reading, self.launchers), self.application, rules, info, scheduler)
        if self._has_own_time_limit(queue, info) and request.walltime_seconds and not reading.request.walltime_seconds:
            overridden |= {"walltime_seconds"}
        if reading.parts:
            checks = [*self._check_parts(request, reading, queue)]
        else:
            checks = [*limits.check(request, self.application, rules, self.registration)] or [
                *limits.check_nodes(request, overridden, reading, info),
                *limits.check_array(request, self.overview, scheduler),
            ]
        return Placement(queue, request, overridden, reading, of_directives, checks)

    @property
    def usable_queues(self) -> list[Queue]:
        return limits.usable_queues(self.application, self._groups)

    @property
    def _groups(self) -> list[str] | None:
        return self.registration.groups if self.registration else None

    def _has_own_time_limit(self, queue: Queue | None, info: QueueInfo | None) -> bool:
        """Whether an administrator's limit is all that stands between a job and the time that a plug-in gives it."""
        longest = tightest("walltime_seconds", self.application, *filter(None, [queue]))[1]
        return bool(
            self.overview.routes_jobs and longest and info and longest != info.limits.get("max_walltime_seconds")
        )

    def _in_named(self, name: str) -> Placement:
        queue, refusals = limits.choose_queue(self.application, name, self._groups)
        placement = self.in_queue(queue)
        return replace(placement, of_request=[*refusals, *placement.of_request])

    def _can_share_a_request(self, first: Placement, other: Placement) -> bool:
        """One call of the scheduler has to do for all the queues of a list."""
        if other is first:
            return True
        told = sorted((first.overridden | other.overridden) - {"queue"})
        values = [[getattr(each.request, name) for name in told] for each in (first, other)]
        is_alike = values[0] == values[1] and first.reading.options == other.reading.options
        return self.application.cluster.adapter.takes_queue_lists and is_alike

    def _where_nobody_says(self) -> Placement:
        placement = self._in_named("")
        if placement.queue is None or not self._leaves_it_to_the_scheduler(placement.queue):
            return placement
        if self.overview.routes_jobs and not placement.fits:
            others = (self.in_queue(queue) for queue in self.usable_queues[1:] if not queue.extra_directives)
            placement = next((replace(other, needs_routing=True) for other in others if other.fits), placement)
        return replace(placement, overridden=placement.overridden - {"queue"})

    def _leaves_it_to_the_scheduler(self, default: Queue) -> bool:
        """Unless an administrator has given the application another default, or keeps it out of some queues."""
        own = next((queue.name for queue in self.overview.queues if queue.is_default), None)
        if not self.overview.routes_jobs:
            return own == default.name
        is_unrestricted = not self.application.cluster.queues.filter(is_open=True).exclude(
            applications=self.application
        )
        return own in (None, default.name) and is_unrestricted

    def _for_qos(self, queue: Queue, qos: str) -> Queue:
        """Without the scheduler's limits that the QOS lifts. An administrator's own stay."""
        info, lifted = self.overview.queue(queue.name), copy(queue)
        for limit in self.overview.exemptions.get(qos.lower() or "normal", ()):
            if info and getattr(queue, limit) == info.limits.get(limit):
                setattr(lifted, limit, None)
        return lifted

    def _check_parts(self, request: Request, reading: Reading, first: Queue | None) -> Iterator[Finding]:
        """The application's limits are for the whole job, and a queue's for the parts that are in it."""
        for name in sorted(self.asked.given().keys() & {*SHAPE, "memory_mb"}):
            if getattr(self.asked, name) != (getattr(reading.request, name) or 0):
                yield refuse("parts_in_script", field=name)
        if request.array:
            yield refuse("parts_in_array", field="array")
        yield from limits.check(request, self.application, None, self.registration)
        unnamed = first.name if first and (self.asked.queue or not reading.request.queue) else ""
        by_queue: dict[Queue, list[Reading]] = {first: [reading.parts[0]]} if first else {}
        for part in reading.parts[1:]:
            for name in (part.request.queue or unnamed).split(","):
                queue, refusals = limits.choose_queue(self.application, name, self._groups)
                yield from (replace(refusal, line=part.lines.get("queue")) for refusal in refusals)
                if queue:
                    by_queue.setdefault(queue, []).append(part)
        for queue, parts in by_queue.items():
            totals = Request.total([part.request for part in parts])
            totals = replace(totals, walltime_seconds=request.walltime_seconds)
            yield from limits.check_queue(totals, self._for_qos(queue, reading.qos))
            for part in parts:
                for finding in limits.check_nodes(part.request, frozenset(), part, self.overview.queue(queue.name)):
                    yield replace(finding, line=part.lines.get(finding.field or ""))


def site_directives(text: str, scheduler: Scheduler) -> list[Option]:
    return [replace(option, line=0) for option in read_directives(text, scheduler, 1)[0]]
