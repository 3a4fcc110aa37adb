"""The way into a running job, on its first node."""

from django.utils.translation import gettext as _

from clusters.problems import ClusterProblem
from common.problems import Problem
from jobs.models import Job
from jobs.states import State


def can_enter(job: Job) -> bool:
    return job.state == State.RUNNING and not job.is_array and job.cluster.allows_terminals


def command(job: Job, *, with_terminal: bool = False) -> str:
    """Raises Problem."""
    if not job.cluster.allows_terminals:
        raise ClusterProblem(job.cluster, "terminals_off")
    if not can_enter(job):
        raise Problem("not_running", _("This needs a job that is running, and is not an array."), 409)
    return job.adapter.node_command(job.ref, job.first_node, with_terminal=with_terminal)
