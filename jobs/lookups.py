from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts.lookups import signed_in
from jobs.models import Job


def own_job(request: HttpRequest, pk: str) -> Job:
    jobs = signed_in(request).jobs.select_related("registration__cluster", "registration__watch")
    job = get_object_or_404(jobs, pk=pk, is_removed=False)
    job.cluster = job.registration.cluster
    return job
