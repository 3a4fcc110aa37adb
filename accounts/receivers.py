from typing import Any

from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.db.models.signals import post_delete, post_save, pre_save
from django.dispatch import receiver
from django.http import HttpRequest

from accounts import audit, browsers, sessions
from accounts.models import User
from accounts.signals import user_disabled

RIGHTS = ("is_active", "is_staff", "is_superuser")


@receiver(user_logged_in)
def record_sign_in(request: HttpRequest, user: User, **kwargs: Any) -> None:
    browsers.note_sign_in(request)
    audit.record("signed_in", user)


@receiver(user_logged_out)
def record_sign_out(user: User | None, **kwargs: Any) -> None:
    if user:
        audit.record("signed_out", user)


@receiver(pre_save, sender=User)
def record_rights(instance: User, **kwargs: Any) -> None:
    before = User.objects.filter(pk=instance.pk).first() or User()
    if changed := {
        name: getattr(instance, name) for name in RIGHTS if getattr(instance, name) != getattr(before, name)
    }:
        audit.record("user_changed", whose=instance.username, **changed)


@receiver(post_delete, sender=User)
def record_deletion(instance: User, **kwargs: Any) -> None:
    audit.record("user_changed", whose=instance.username, is_active=False, deleted=True)


@receiver(post_save, sender=User)
def end_sessions_of_the_old_password(instance: User, created: bool, **kwargs: Any) -> None:
    """Django would end each at its next request, which an open terminal never makes."""
    if not created and getattr(instance, "_password", None) is not None:  # Set by `set_password`.
        audit.record("user_changed", whose=instance.username, password="changed")
        sessions.end_all_of(instance)


@receiver(post_save, sender=User)
def end_access(instance: User, **kwargs: Any) -> None:
    """For good: enabling the user again does not bring back a session or a token that may have been stolen."""
    if instance.is_active:
        return
    instance.tokens.all().delete()
    sessions.end_all_of(instance)
    user_disabled.send(User, user=instance)
