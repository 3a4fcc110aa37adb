from importlib import import_module

from django.apps import AppConfig


class PortalConfig(AppConfig):
    name = "portal"

    def ready(self) -> None:
        # Not in __init__.py, as is usual, so that the command line starts without Celery and Django.
        import_module("portal.celery")
