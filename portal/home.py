from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path

from accounts.lookups import signed_in


def home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    return redirect("monitoring" if user.jobs.exists() else "submit")


urlpatterns = [path("", home, name="home")]
api_urlpatterns: list[URLPattern] = []
