from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts.lookups import signed_in
from clusters import access
from clusters.models import Cluster, Registration


def own_registration(request: HttpRequest, cluster: str) -> Registration:
    return access.registration_of(signed_in(request), get_object_or_404(Cluster, name=cluster))
