from datetime import timedelta

from django.utils import timezone

from budgets.models import Budget
from tests.support.researcher import text_of

API = "/api/v1/clusters/gpu/budget/"


def age(**time):
    Budget.objects.update(asked_at=timezone.now() - timedelta(**time))


def test_a_cluster_that_reports_nothing_is_said_to_and_free_space_is_not_called_a_quota(ada):
    budget = ada.get(API).json()
    [disk] = budget["disks"]
    assert (budget["allocations"], disk["purposes"], disk["quotas"]) == (None, ["home", "stage"], [])
    assert disk["file_system_free_bytes"] > 0
    page = text_of(ada.get("/budget/"))
    assert "reports no allocation" in page and "No quota is reported." in page and "for all of its users" in page
    assert ada.sends("true", "jobs/cost/").json() == {"costs": []}


def test_the_cluster_is_asked_again_only_after_a_while_or_once_a_job_has_changed(ada):
    first = ada.get(API).json()["checked_at"]
    age(minutes=2)
    assert ada.get(API).json()["checked_at"] == first
    ada.runs("true")
    second = ada.get(API).json()["checked_at"]
    assert second > first
    assert ada.get(API).json()["checked_at"] == second
    ada.user.jobs.all().delete()
    age(minutes=6)
    assert ada.get(API).json()["checked_at"] > second


def test_the_last_figures_stay_while_the_scheduler_is_down(ada, cluster):
    first = ada.get(API).json()
    cluster.scheduler = "slurm"
    cluster.command_prologue = 'timeout() { [ $2 = scontrol ] && echo No controller >&2 && return 1; "${@:2}"; }'
    cluster.save()
    age(minutes=6)
    later = ada.get(API).json()
    assert "No controller" in later["problem"]
    assert (later["checked_at"], len(later["disks"])) == (first["checked_at"], 1)
