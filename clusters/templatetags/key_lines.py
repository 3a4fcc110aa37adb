from django import template

from clusters.auth import authorized_keys
from clusters.models import Registration

register = template.Library()


@register.filter
def key_line(registration: Registration) -> str:
    return authorized_keys.shown_line(registration)
