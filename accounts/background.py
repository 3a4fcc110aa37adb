import logging

from celery.canvas import Signature
from django.db import transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)


def wake(task: Signature) -> None:
    """Start a Celery task once the transaction commits. Without the broker, work that is in rows is found later."""

    def send() -> None:
        try:
            task.apply_async(expires=60)
        except OperationalError as error:
            logger.warning("The broker does not answer: %s", error)

    transaction.on_commit(send)
