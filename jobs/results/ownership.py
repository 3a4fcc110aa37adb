"""Whose a file of results is. In doubt it is nobody's, since a gap is better than a wrong number."""

import re
from datetime import datetime, timedelta

from django.db.models import Q

from clusters.transport.shell import printable
from jobs import chains
from jobs.models import Job

INDEX = r"(?:TASK_INDEX|TASK_ID|ARRAY_?I[A-Z]*|\{task\})"
SLACK = timedelta(seconds=1.5)  # Schedulers count in whole seconds.
MAX_RIVALS = 50


def numbers_files_by_index(job: Job) -> bool:
    """As far as its script shows. The 3 of results_3.json may be a seed, or an index that counts from 0."""
    text = _text_of(job)
    by_column = rf"results[._-]?[^\w\s]{{0,3}}(?:{'|'.join(job.sweep_columns)})\b"
    if re.search(INDEX + r"""[\]})"' ]{0,4}[-+] ?[0-9]""", text):
        return False
    return not job.sweep_columns or bool(re.search(INDEX, text) and not re.search(by_column, text))


def doubt_about(job: Job, written_at: datetime) -> str | None:
    """Of a file that was written while the job ran: `others` if it is another job's, `rivals` if it may be."""
    neighbours = Q(dependencies__predecessor__in=chains.members(job)) | Q(dependants__job__in=chains.members(job))
    running = job.registration.jobs.filter(
        Q(ended_at=None) | Q(ended_at__gte=written_at - SLACK),
        directory=job.directory,
        started_at__lte=written_at + SLACK,
        script__isnull=False,
    )
    rivals = running.exclude(pk__in=chains.members(job)).exclude(neighbours).select_related("script")[:MAX_RIVALS]
    names_it = "results" in _text_of(job)
    for rival in rivals:
        names_it_too = "results" in _text_of(rival)
        if names_it_too and not names_it:
            return "others"
        had_started = rival.started_at and rival.started_at < written_at - SLACK
        if names_it_too == names_it and had_started and not (rival.ended_at and rival.ended_at < written_at):
            return "rivals"
    return None


def _text_of(job: Job) -> str:
    return printable(bytes(job.script.content)) + " ".join(job.options.arguments)
