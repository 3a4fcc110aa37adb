"""Two accounts of one person become one. What they own is found through Django's relations, whatever its app."""

from django.db import transaction
from django.db.models import CharField, Field, Model, UniqueConstraint
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.models import User
from clusters import access, signals
from clusters.auth import credentials
from clusters.models import Registration
from common.problems import Problem


def join(kept: User, absorbed: User) -> None:
    """`absorbed` is deleted once `kept` has all that it owned. Raises Problem, and then changes nothing."""
    _check(kept, absorbed)
    twins = _twins(kept, absorbed)
    for _better, worse in twins:  # It needs the cluster, so it cannot be part of the transaction.
        credentials.discard_credential(worse)
    for registration in absorbed.registrations.all():
        access.disconnect(registration)
    with transaction.atomic():
        for better, worse in twins:
            _join_registrations(better, worse)
        _hand_over(absorbed, kept)
        kept.language, kept.time_zone = kept.language or absorbed.language, kept.time_zone or absorbed.time_zone
        kept.save(update_fields=["language", "time_zone"])
        audit.record("accounts_joined", kept=kept.username, absorbed=absorbed.username)
        with journal.paused():  # Nothing is withdrawn, so a restore must not disable it.
            User.objects.filter(pk=absorbed.pk).delete()
    for registration in Registration.objects.active().filter(user=kept):
        signals.reconnected.send(Registration, registration=registration)


def _check(kept: User, absorbed: User) -> None:
    if kept.is_local or absorbed.is_local:  # A cluster's password must never lead to an administrator's rights.
        raise Problem("local_account", _("A local account cannot be joined to another."))
    if not (kept.is_active and absorbed.is_active):
        raise Problem("disabled", _("A disabled account cannot be joined to another."), 403)
    for one in Registration.objects.active().filter(user=kept):
        if other := absorbed.registrations.filter(is_active=True, cluster=one.cluster).exclude(login=one.login).first():
            message = _(
                "An account has one login on a cluster, but these have %(one)s and %(other)s. Revoke one first."
            )
            raise Problem("two_logins", message % {"one": one, "other": other}, 409)


def _twins(kept: User, absorbed: User) -> list[tuple[Registration, Registration]]:
    """Registrations of one login in both accounts, the one that works better first."""
    twins = []
    for one in kept.registrations.all():
        if other := absorbed.registrations.filter(cluster=one.cluster_id, login=one.login).first():
            worth = [(each.is_active, each.is_certified, each.has_key, each.has_password) for each in (one, other)]
            twins.append((one, other) if worth[0] >= worth[1] else (other, one))
    return twins


def _join_registrations(better: Registration, worse: Registration) -> None:
    signals.joining.send(Registration, kept=better, absorbed=worse)
    _hand_over(worse, better)
    if worse.setup_lines.strip() not in better.setup_lines:
        # Both at once may well not work, so the second are left for their user to choose from.
        lines = [f"# {line}" if better.setup_lines else line for line in worse.setup_lines.splitlines()]
        better.setup_lines = "\n".join([*better.setup_lines.splitlines(), *lines])
    better.leftover_keys += worse.leftover_keys
    better.save(update_fields=["setup_lines", "leftover_keys"])
    worse.delete()


def _hand_over(old: Model, new: Model) -> None:
    for relation in old._meta.get_fields(include_hidden=True):
        if relation.concrete or not (relation.one_to_many or relation.one_to_one):
            continue
        link: Field = relation.remote_field  # type: ignore[assignment]
        rows = link.model._base_manager
        if link.model._meta.auto_created or (relation.one_to_one and rows.filter(**{link.name: new}).exists()):
            continue
        for constraint in link.model._meta.constraints:
            if isinstance(constraint, UniqueConstraint):
                _rename_clashes(link, constraint, old, new)
        rows.filter(**{link.name: old}).update(**{link.name: new})


def _rename_clashes(link: Field, constraint: UniqueConstraint, old: Model, new: Model) -> None:
    """Where each owner may use a name once, such as a template's title, the second gets a number."""
    others = [link.model._meta.get_field(name) for name in constraint.fields if name != link.name]
    if link.name not in constraint.fields or len(others) != 1 or not isinstance(others[0], CharField):
        return
    rows, name, room = link.model._base_manager.all(), others[0].name, (others[0].max_length or 255) - 6
    rows = rows.filter(constraint.condition) if constraint.condition else rows
    olds, news = (set(rows.filter(**{link.name: owner}).values_list(name, flat=True)) for owner in (old, new))
    taken = olds | news
    for clash in olds & news:
        free = next(text for number in range(2, len(taken) + 3) if (text := f"{clash[:room]} ({number})") not in taken)
        taken.add(free)
        rows.filter(**{link.name: old, name: clash}).update(**{name: free})
