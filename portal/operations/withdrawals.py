"""After a restore: withdraw again the access and the jobs that have been withdrawn since the backup."""

from collections.abc import Callable
from datetime import datetime

from accounts import journal
from accounts.models import ApiToken, AuditEntry, User
from accounts.receivers import RIGHTS
from clusters.models import KeyStatus, Registration
from clusters.models.registration import NO_PASSWORD
from jobs import actions
from jobs.models import Job
from portal.operations import lockdown

# Its line has been taken out already, and trying the key would be a failed login.
NO_CREDENTIAL = NO_PASSWORD | {"key_status": KeyStatus.NONE, "key_secret": "", "public_key": "", "key_expires_at": None}


def repeat() -> list[str]:
    """Returns the local users whose password in the backup had been replaced, and who now have none."""
    entries = journal.entries_after(AuditEntry.objects.values_list("at", flat=True).first())
    with journal.paused():
        for entry in entries:
            REPEATS[entry.action](entry)
    names = {entry.values["whose"] for entry in entries if "password" in entry.values}
    return list(User.objects.filter(username__in=names, is_local=True).values_list("username", flat=True))


def _revoke_token(entry: AuditEntry) -> None:
    created_at = datetime.fromisoformat(entry.values["created"])
    ApiToken.objects.filter(name=entry.values["name"], created_at=created_at).delete()


def _revoke_registration(entry: AuditEntry) -> None:
    own = Registration.objects.filter(user__username=entry.username, login=entry.values["login"])
    own.filter(cluster__name=entry.values["cluster"]).update(is_active=False, wants_key=False, **NO_CREDENTIAL)


def _change_user(entry: AuditEntry) -> None:
    for user in User.objects.filter(username=entry.values["whose"]):
        vars(user).update({name: entry.values[name] for name in RIGHTS if name in entry.values})
        if "password" in entry.values:
            user.set_unusable_password()
        user.save()


def _revoke_everything(entry: AuditEntry) -> None:
    Registration.objects.update(**NO_CREDENTIAL)
    lockdown.revoke_everything()


REPEATS: dict[str, Callable[[AuditEntry], object]] = {
    "token_revoked": _revoke_token,
    "revoked": _revoke_registration,
    "cancelled": lambda entry: actions.cancel(list(Job.objects.filter(pk=entry.values["job"]))),
    "user_changed": _change_user,
    "all_revoked": _revoke_everything,
}
