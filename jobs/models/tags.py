from django.db import models

from jobs.models.job import Job


class Tag(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=40, db_index=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["job", "name"], name="one_tag_of_a_name")]

    def __str__(self) -> str:
        return self.name
