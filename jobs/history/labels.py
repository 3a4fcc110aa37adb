"""What a user can change of a job at any time. It holds for the whole chain."""

from collections.abc import Sequence

from django.db import transaction

from jobs import chains, news
from jobs.models import Job, Tag


@transaction.atomic
def change(
    job: Job, tags: Sequence[str] | None = None, note: str | None = None, result_patterns: Sequence[str] | None = None
) -> None:
    members = chains.members(job)
    if note is not None:
        members.update(note=note)
    if result_patterns is not None:
        members.update(result_patterns=list(result_patterns))
    if tags is not None:
        Tag.objects.filter(job__in=members).exclude(name__in=tags).delete()
        Tag.objects.bulk_create((Tag(job=each, name=name) for each in members for name in tags), ignore_conflicts=True)
    job.refresh_from_db()
    news.tell(job)
