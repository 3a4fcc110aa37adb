from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from jobs.models import Worker
from portal.operations import health


def health_page(request: HttpRequest) -> HttpResponse:
    context = {
        "title": _("Health"),
        "clusters": health.of_clusters(),
        "silent_gateways": [address for address, answers in health.of_gateways().items() if not answers],
        "workers": Worker.alive(),
        "is_embedded": settings.EMBEDDED,
    }
    return render(request, "admin/portal/health.html", admin.site.each_context(request) | context)
