from collections.abc import Iterable
from typing import Any

from django import template

from accounts.models import User
from colleagues import readers, shares
from colleagues.models import HelpRequest, Share
from jobs import chains
from jobs.models import Job

register = template.Library()
ON_HOME = 5


@register.simple_tag
def news_from_colleagues(user: User) -> dict[str, Any]:
    is_open = HelpRequest.objects.filter(state=HelpRequest.State.OPEN).defer("parts")
    return {"shares": readers.new_to(user)[:ON_HOME], "help_requests": is_open[:ON_HOME] if user.is_staff else ()}


@register.simple_tag
def colleagues_of(job: Job) -> dict[str, Any]:
    asked = HelpRequest.objects.filter(job__in=chains.members(job).values("pk"))
    return {
        "can_share": job.behaviour in shares.SHAREABLE,
        "shares": Share.objects.filter(job=chains.first_id(job)),
        "help_request": asked.exclude(state=HelpRequest.State.WITHDRAWN).defer("parts").first(),
    }


@register.filter
def recipients(found: Iterable[Share]) -> str:
    return ", ".join(share.recipient for share in found)
