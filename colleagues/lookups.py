from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from accounts.lookups import signed_in
from colleagues import shares
from colleagues.models import Share, Subject


def own_subject(request: HttpRequest | Request, kind: str, pk: object) -> Subject:
    user = signed_in(request)
    if kind == "job":
        return get_object_or_404(user.jobs, pk=pk, is_removed=False)
    if kind == "pipeline":
        return get_object_or_404(user.pipelines, pk=pk)
    return get_object_or_404(user.templates, pk=pk)


def own_share(request: HttpRequest | Request, pk: str) -> Share:
    return get_object_or_404(shares.made_by(signed_in(request)), pk=pk)
