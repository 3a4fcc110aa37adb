"""Language and time zone: the user's choice, else the browser's."""

from collections.abc import Callable
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _

from accounts.models import User

ZONE_COOKIE = "hpcportal_zone"  # Set by static/portal/theme.js.
AS_THE_BROWSER = ("", _("The same as my browser"))


@cache
def time_zones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})


def apply_preferences(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """A middleware, after Django's own has taken the browser's language."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if language := getattr(request.user, "language", ""):
            translation.activate(language)
        zone = getattr(request.user, "time_zone", "") or request.COOKIES.get(ZONE_COOKIE)
        is_for_a_program = request.path.startswith("/api/")
        with timezone.override(zone if zone and not is_for_a_program and zone in time_zones() else None):
            return get_response(request)

    return middleware


def _zone_choices() -> list[tuple[str, Any]]:
    places = sorted(zone for zone in time_zones() if "/" in zone and not zone.startswith(("Etc/", "SystemV/")))
    return [AS_THE_BROWSER, ("UTC", "UTC"), *((zone, zone.replace("_", " ")) for zone in places)]


class PreferencesForm(forms.ModelForm):
    language = forms.ChoiceField(label=_("Language"), choices=[AS_THE_BROWSER, *settings.LANGUAGES], required=False)
    time_zone = forms.ChoiceField(label=_("Time zone"), choices=_zone_choices, required=False)

    class Meta:
        model = User
        fields = ["language", "time_zone"]
