from celery.canvas import Signature
from django.db import transaction
from kombu.exceptions import OperationalError

from common import outages


def wake(task: Signature) -> None:
    """Start a Celery task once the transaction commits. Without the broker, work that is in rows is found later."""

    def send() -> None:
        try:
            task.apply_async(expires=60)
        except OperationalError as error:
            outages.broker.note_failure(error)

    transaction.on_commit(send)
