"""An owner's side of sharing."""

import re

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import User
from clusters import access
from clusters.models import Registration
from clusters.transport.shell import command
from colleagues.models import KINDS, Share, ShareQuerySet, Subject
from common.problems import Problem
from jobs import kinds
from jobs.models import Job, Template

MAX_SHARES = 50
NAME = re.compile(r"\w[\w.@$\\ -]{0,254}")
# A session's output may hold the address that lets one in.
SHAREABLE = (kinds.BATCH, kinds.FROM_SHELL)
LISTED_JOBS = Job.objects.filter(Q(pk=OuterRef("job")) | Q(origin=OuterRef("job")), is_removed=False)


def live() -> ShareQuerySet:
    """Without those of jobs that their owner has taken off the list."""
    return Share.objects.filter(Q(job=None) | Exists(LISTED_JOBS)).whole()


def made_by(user: User) -> ShareQuerySet:
    return live().filter(registration__user=user.pk)


def of(subject: Subject) -> ShareQuerySet:
    return Share.objects.filter(**_link_to(subject)).whole()


def create(subject: Subject, name: str, *, is_for_a_group: bool) -> Share:
    """Or finds the one that is there. Raises Problem."""
    registration = registration_for(subject)
    of(subject).exclude(registration=registration).delete()  # A template's, from another cluster or login.
    name, unix_id = _look_up(registration, name, is_for_a_group)
    if found := of(subject).filter(name=name, is_for_a_group=is_for_a_group).first():
        return found
    if name == registration.login and not is_for_a_group:
        raise Problem("own_login", _("That is your own login."))
    if of(subject).count() >= MAX_SHARES:
        raise Problem("too_many", _("One thing can be shared %d times. Share it with a group instead.") % MAX_SHARES)
    values = {"registration": registration, "unix_id": unix_id}
    share, is_new = Share.objects.get_or_create(values, name=name, is_for_a_group=is_for_a_group, **_link_to(subject))
    if is_new:
        audit.record("shared", share=str(share.pk), to=name, is_group=is_for_a_group, of=f"{share.kind} {subject.pk}")
    return share


def registration_for(subject: Subject) -> Registration:
    """The owner's, on the cluster where it can be shared. Raises Problem."""
    if isinstance(subject, Job):
        if subject.behaviour not in SHAREABLE:
            raise Problem("cannot_share", _("Only a batch job can be shared."), 409)
        return subject.registration
    if isinstance(subject, Template):
        if subject.cluster is None:
            raise Problem("cannot_share", _("The cluster of this template no longer exists."), 409)
        return access.registration_of(subject.user, subject.cluster)
    step = subject.steps.first()
    return step.job.registration if step else access.registration_of(subject.user, subject.cluster)


def end_those_of_removed_jobs() -> None:
    Share.objects.exclude(job=None).exclude(Exists(LISTED_JOBS)).delete()


def _link_to(subject: Subject) -> dict[str, Subject]:
    kind = subject._meta.model_name
    assert kind in KINDS
    return {kind: subject.first if isinstance(subject, Job) else subject}


def _look_up(registration: Registration, name: str, is_group: bool) -> tuple[str, int | None]:
    """The name as the cluster spells it, and its number. Asked over the owner's login, as they could in a shell."""
    sentence = _("%(cluster)s has no group “%(name)s”.") if is_group else _("%(cluster)s has no user “%(name)s”.")
    unknown = Problem("no_such_name", sentence % {"cluster": registration.cluster, "name": name[:100]})
    if not NAME.fullmatch(name):
        raise unknown
    if registration.cluster.is_local:
        return name, None
    with access.connect(registration) as connection:
        if is_group:
            reply = connection.run(f"{command('getent', 'group', name)} | cut -d: -f1,3")
        else:
            reply = connection.run(f'echo "$({command("id", "-un", "--", name)}):$({command("id", "-u", "--", name)})"')
    known_as, _colon, number = reply.text.strip().rpartition(":")
    if not number.isdecimal() or (name.isdecimal() and known_as != name):  # Both take a number for an id too.
        raise unknown
    return known_as, int(number)
