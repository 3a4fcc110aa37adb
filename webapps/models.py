from django.db import models
from django.utils import timezone

from jobs.models import Session


class Visit(models.Model):
    """A link to a session, and then the cookie that it was exchanged for. Only their digests are stored."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    credential = models.CharField(max_length=64)  # The digest of the sign-in or API token that it lasts as long as.
    ticket = models.CharField(max_length=64, unique=True)
    cookie = models.CharField(max_length=64, blank=True, db_index=True)
    target = models.TextField()  # Where the link leads, on the session's origin.
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.session)
