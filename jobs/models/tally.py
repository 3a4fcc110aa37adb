from django.db import models

from accounts.models import User
from clusters.models import Cluster


class Tally(models.Model):
    """The sums of a month's ended jobs that are alike in one way. Two rows may have the same key, and then add up."""

    class By(models.TextChoices):
        QUEUE = "queue"  # And by state and length of wait.
        USER = "user"
        ACCOUNT = "account"

    month = models.DateField()  # Its first day, in the site's time zone.
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    by = models.CharField(max_length=10, choices=By)
    name = models.TextField(blank=True)  # Of the queue or the account.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    state = models.CharField(max_length=12, blank=True)
    wait_bin = models.SmallIntegerField(null=True)  # None for jobs whose wait is not known.

    jobs = models.BigIntegerField(default=0)
    core_seconds = models.BigIntegerField(default=0)
    gpu_seconds = models.BigIntegerField(default=0)
    wait_seconds = models.BigIntegerField(default=0)
    longest_wait = models.BigIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["by", "month"], name="tallies_of_a_month")]
        verbose_name_plural = "tallies"

    def __str__(self) -> str:
        return f"{self.month} by {self.by}"
