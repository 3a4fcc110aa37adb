from django import template
from django.template.defaultfilters import filesizeformat, floatformat
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from budgets import forecast, reading
from budgets.disks import Disk, Quota
from clusters.models import Registration
from clusters.schedulers.allocations import ACCOUNT, USER, Allocations, Limit, Share
from jobs.planning.plan import Plan

NEARLY_SPENT = 0.1
RESETS = {
    "daily": gettext_lazy("The count starts again each day."),
    "weekly": gettext_lazy("The count starts again each week."),
    "monthly": gettext_lazy("The count starts again each month."),
    "quarterly": gettext_lazy("The count starts again each quarter."),
    "yearly": gettext_lazy("The count starts again each year."),
}

register = template.Library()
register.filter("counting_for", Allocations.limits_of)
register.filter("reset", lambda period: RESETS.get(period, ""))


@register.simple_tag
def costs_of(plan: Plan, registration: Registration, continuations: int) -> list[forecast.Cost]:
    return forecast.costs(reading.known(registration), plan, continuations)


@register.filter
def lacks_allocation(plan: Plan) -> bool:
    """A scheduler's estimate of the start takes no account of that."""
    registration = plan.placer.registration
    return bool(registration and any(each.outcome == forecast.WILL_WAIT for each in costs_of(plan, registration, 0)))


@register.filter
def as_hours(minutes: int) -> str:
    return floatformat(minutes / 60, "-2g" if minutes < 600 else "0g")


@register.filter
def hours_of(minutes: int, resource: str) -> str:
    texts = {"cpu": _("%s core-hours"), "gpu": _("%s GPU-hours"), "billing": _("%s billing hours")}
    return texts[resource] % as_hours(minutes)


@register.filter
def used(share: Share, resource: str) -> str:
    return as_hours(share.used_minutes.get(resource, 0))


@register.inclusion_tag("budgets/_gauge.html")
def limit_gauge(limit: Limit) -> dict[str, object]:
    if limit.holder == USER:
        whose = _("Your own limit.")
    else:
        whose = (_("Shared by the account %s.") if limit.holder == ACCOUNT else _("Shared by the QOS %s.")) % limit.name
    if limit.reserved_minutes:
        whose += " " + _("Running jobs have reserved %s.") % hours_of(limit.reserved_minutes, limit.resource)
    amounts = {"left": as_hours(limit.left_minutes), "limit": hours_of(limit.limit_minutes, limit.resource)}
    return _gauge(amounts, limit.left_minutes, limit.limit_minutes, whose)


@register.inclusion_tag("budgets/_gauge.html")
def quota_gauge(quota: Quota) -> dict[str, object]:
    whose = {
        "user": _("Your own quota."),
        "group": _("Shared by the folder's group."),
        "project": _("Shared by all files of the folder's project."),
    }[quota.holder]
    if quota.used > quota.limit:
        whose += " " + _("It is exceeded, so writing may fail.")
    if quota.unit == "bytes":
        amounts = {"left": filesizeformat(quota.left), "limit": filesizeformat(quota.limit)}
    else:
        amounts = {"left": floatformat(quota.left, "0g"), "limit": _("%s files") % floatformat(quota.limit, "0g")}
    return _gauge(amounts, quota.left, quota.limit, whose)


@register.filter
def purposes(disk: Disk) -> str:
    if len(disk.purposes) > 1:
        return _("Your home and job folders")
    return _("Your home folder") if "home" in disk.purposes else _("Your job folders")


def _gauge(amounts: dict[str, str], left: int, limit: int, note: str) -> dict[str, object]:
    words = _("%(left)s of %(limit)s left") % amounts
    return {"words": words, "left": left, "limit": limit or 1, "is_low": left <= NEARLY_SPENT * limit, "note": note}
