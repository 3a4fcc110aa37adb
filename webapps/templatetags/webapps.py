from datetime import datetime

from django import template
from django.utils import timezone

from jobs import explanations, nodes
from webapps import installing, offers

register = template.Library()
register.filter("web_applications", offers.of)
register.filter("can_install", installing.can_install)
register.filter("can_be_entered", nodes.can_enter)
register.filter("expected_start", explanations.expected_start)


@register.filter
def seconds_until(moment: datetime) -> int:
    """In whole minutes while there are several, since a page shows it for some seconds."""
    seconds = max(0, int((moment - timezone.now()).total_seconds()))
    return seconds if seconds < 120 else seconds - seconds % 60
