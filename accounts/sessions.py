"""Django's database sessions, but each row is named by a digest of its cookie, so a copy of it signs nobody in."""

import hashlib
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import SessionOwner, User


def digest(session_key: str | None) -> str:
    return hashlib.sha256((session_key or "").encode()).hexdigest()[:40]  # As wide as Django's column.


def of(user: User) -> QuerySet[Session]:
    digests = SessionOwner.objects.filter(user_id=user.pk).values("digest")
    return Session.objects.filter(pk__in=digests, expire_date__gt=timezone.now())


def end_all_of(user: User) -> None:
    of(user).delete()


def end_others_of(user: User, session_key: str | None) -> int:
    return of(user).exclude(pk=digest(session_key)).delete()[0]


class SessionStore(db.SessionStore):
    """The portal has no async views, which would need the async twins of these methods."""

    def load(self) -> dict[str, Any]:
        row = Session.objects.filter(pk=digest(self.session_key), expire_date__gt=timezone.now()).first()
        if row is None:
            self._session_key = None
        return self.decode(row.session_data) if row else {}

    def exists(self, session_key: str | None) -> bool:
        return super().exists(digest(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        row = super().create_model_instance(data)
        row.session_key = digest(row.session_key)
        return row

    @transaction.atomic
    def save(self, must_create: bool = False) -> None:
        super().save(must_create)
        if user_id := self.get(SESSION_KEY):
            SessionOwner.objects.bulk_create([SessionOwner(digest(self.session_key), user_id)], ignore_conflicts=True)

    @classmethod
    def clear_expired(cls) -> None:
        super().clear_expired()
        SessionOwner.objects.exclude(digest__in=Session.objects.values("pk")).delete()

    def delete(self, session_key: str | None = None) -> None:
        if key := session_key or self.session_key:
            super().delete(digest(key))
