from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from clusters.info import software
from clusters.lookups import own_registration

MAX_MODULES_SHOWN, MAX_OPTIONS = 50, 5000


def modules(request: HttpRequest, cluster: str) -> HttpResponse:
    found = software.search_modules(own_registration(request, cluster), request.GET.get("module", ""))
    if "as" in request.GET:
        return render(request, "clusters/_options.html", {"values": found[:MAX_OPTIONS]})
    context = {"modules": found[:MAX_MODULES_SHOWN], "more": len(found[MAX_MODULES_SHOWN:])}
    return render(request, "clusters/_modules.html", context)


def conda_environments(request: HttpRequest, cluster: str) -> HttpResponse:
    environments = software.conda_environments(own_registration(request, cluster))
    if "as" in request.GET:
        return render(request, "clusters/_options.html", {"values": [each.path.as_typed for each in environments]})
    return render(request, "clusters/_environments.html", {"environments": environments})
