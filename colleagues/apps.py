from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ColleaguesConfig(AppConfig):
    name = "colleagues"
    verbose_name = _("Support")  # The admin shows only the requests for help.

    def ready(self) -> None:
        import_module("colleagues.receivers")
