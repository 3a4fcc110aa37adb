from clusters.models import Application, Registration
from jobs.planning import limits


def of(registration: Registration) -> list[Application]:
    """The web applications that have a queue which is open to their user."""
    return [
        application
        for application in registration.cluster.applications.web().prefetch_related("queues")
        if limits.usable_queues(application, registration.groups)
    ]
