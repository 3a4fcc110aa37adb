from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class PortalConfig(AppConfig):
    name = "portal"
    verbose_name = _("Portal")

    def ready(self) -> None:
        # Not in __init__.py, as is usual, so that the command line starts without Celery and Django.
        import_module("portal.celery")
