from typing import Any

from django.apps import AppConfig

from clusters.signals import reconnected


class JobsConfig(AppConfig):
    name = "jobs"

    def ready(self) -> None:
        reconnected.connect(_catch_up)


def _catch_up(registration: Any, **kwargs: Any) -> None:
    from jobs import wakeups

    wakeups.hurry_jobs(registration.jobs.all())
    wakeups.hurry_poll(registration)
