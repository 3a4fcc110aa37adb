"""After a restore: withdraw again the access and the jobs that have been withdrawn since the backup."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime

from django.db.models import QuerySet

from accounts import journal, second_factor
from accounts.models import ApiToken, AuditEntry, User
from accounts.receivers import RIGHTS
from clusters.models import Cluster, KeyStatus, Registration
from clusters.models.registration import NO_PASSWORD
from clusters.site import narrowing
from colleagues.help import asking
from colleagues.models import HelpRequest, Share
from jobs import actions
from jobs.models import Job
from portal.operations import lockdown

# Its line has been taken out already, and trying the key would be a failed login.
NO_CREDENTIAL = NO_PASSWORD | {
    **dict.fromkeys(["key_secret", "public_key", "key_certificate"], ""),
    **dict.fromkeys(["key_expires_at", "certified_until"], None),
    "key_status": KeyStatus.NONE,
}
LOSSES = {
    "is_active": "Disabled {}, who was disabled or deleted after the backup.",
    "is_staff": "{} is not staff, having lost that right after the backup.",
    "is_superuser": "{} is not a superuser, having lost that right after the backup.",
}

Users = QuerySet[User]


def repeat() -> list[str]:
    """Only what narrows access. Returns sentences on what an administrator may have to put right."""
    notes: list[str] = []
    absorbed: defaultdict[str, set[str]] = defaultdict(set)
    with journal.paused():
        for entry in journal.entries_after(AuditEntry.objects.values_list("at", flat=True).first()):
            if entry.action == "accounts_joined":
                absorbed[entry.values["kept"]] |= {entry.values["absorbed"], *absorbed[entry.values["absorbed"]]}
                continue
            # In the backup, accounts that have been joined since are still apart.
            name = entry.values.get("whose", entry.username)
            notes += REPEATS[entry.action](entry, User.objects.filter(username__in={name, *absorbed[name]})) or ()
    return list(dict.fromkeys(notes))


def _revoke_token(entry: AuditEntry, users: Users) -> None:
    created_at = datetime.fromisoformat(entry.values["created"])
    ApiToken.objects.filter(name=entry.values["name"], created_at=created_at).delete()


def _revoke_registration(entry: AuditEntry, users: Users) -> None:
    own = Registration.objects.filter(user__in=users, login=entry.values["login"])
    own.filter(cluster__name=entry.values["cluster"]).update(is_active=False, wants_key=False, **NO_CREDENTIAL)


def _cancel(entry: AuditEntry, users: Users) -> None:
    actions.cancel(list(Job.objects.filter(pk=entry.values["job"])))


def _end_share(entry: AuditEntry, users: Users) -> None:
    Share.objects.filter(pk=entry.values["share"]).delete()


def _withdraw_request_for_help(entry: AuditEntry, users: Users) -> None:
    asking.withdraw(HelpRequest.objects.filter(pk=entry.values["request"]))


def _change_user(entry: AuditEntry, users: Users) -> Iterator[str]:
    for user in users:
        lost = [name for name in RIGHTS if entry.values.get(name) is False and getattr(user, name)]
        vars(user).update(dict.fromkeys(lost, False))
        yield from (LOSSES[name].format(user) for name in lost)
        if "password" in entry.values and user.is_local:
            user.set_unusable_password()
            yield f"{user} has changed their password since. Set it with: hpcportal manage changepassword {user}"
        if "second_factor" in entry.values:
            yield second_factor.distrust_restored(user)
        user.save()


def _narrow_cluster(entry: AuditEntry, users: Users) -> Iterator[str]:
    for cluster in Cluster.objects.filter(pk=entry.values["cluster"]):
        for name in narrowing.apply(cluster, entry.values["narrowed"]):
            yield f"Narrowed {name} of the cluster {cluster.name}, as was done after the backup."


def _revoke_everything(entry: AuditEntry, users: Users) -> None:
    Registration.objects.update(**NO_CREDENTIAL)
    lockdown.revoke_everything()


REPEATS: dict[str, Callable[[AuditEntry, Users], Iterator[str] | None]] = {
    "token_revoked": _revoke_token,
    "revoked": _revoke_registration,
    "cancelled": _cancel,
    "unshared": _end_share,
    "help_withdrawn": _withdraw_request_for_help,
    "user_changed": _change_user,
    "cluster_narrowed": _narrow_cluster,
    "all_revoked": _revoke_everything,
}
