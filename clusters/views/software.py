from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from clusters.info import software
from clusters.lookups import own_registration

MAX_MODULES_SHOWN = 50


def modules(request: HttpRequest, cluster: str) -> HttpResponse:
    found = software.search_modules(own_registration(request, cluster), request.GET.get("module", ""))
    context = {"modules": found[:MAX_MODULES_SHOWN], "more": len(found[MAX_MODULES_SHOWN:])}
    return render(request, "clusters/_modules.html", context)


def conda_environments(request: HttpRequest, cluster: str) -> HttpResponse:
    environments = software.conda_environments(own_registration(request, cluster))
    template = "clusters/_environment_options.html" if "as" in request.GET else "clusters/_environments.html"
    return render(request, template, {"environments": environments})
