"""Sharing, through the API."""

from django.utils import timezone

from colleagues import tasks
from colleagues.models import Keeper


def tries_to_share(owner, **body):
    return owner.post("/api/v1/shares/", body, "application/json")


def shares(owner, **body):
    answer = tries_to_share(owner, **body)
    assert answer.status_code == 201, answer.content
    return answer.json()["id"]


def take_back():
    """The workers' part, without waiting for it to be due."""
    for keeper in Keeper.objects.exclude(next_action_at=None):
        keeper.row().update(next_action_at=timezone.now())
        tasks.take_back(keeper.registration.cluster_id)


def ends(owner, share):
    assert owner.delete(f"/api/v1/shares/{share}/").status_code == 204
    take_back()


def titles_shared_with(reader):
    return [each["title"] for each in reader.get("/api/v1/shared/").json()["results"]]
