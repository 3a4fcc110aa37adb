"""What the benchmarks rest on, as counts: queries for a page, and commands for a poll."""

import gzip
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db import connection
from django.templatetags.static import static
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from clusters import access
from clusters.access import connections, transfer_slots
from clusters.transport.sessions import DirectConnection
from jobs import pacing
from jobs.models import Job, Watch
from jobs.polling import polls
from jobs.tasks import advance_jobs, poll_cluster
from tests.support.queue import Queue
from tests.support.researcher import work


@pytest.fixture
def queue(ada, cluster, tmp_path):
    queue = Queue(cluster, tmp_path)
    connections.direct(ada.registration)  # The first use would cost a login.
    return queue


@pytest.fixture
def cost(monkeypatch):
    scripts, run_all = [], DirectConnection.run_all
    monkeypatch.setattr(
        DirectConnection, "run_all", lambda self, own, **options: scripts.extend(own) or run_all(self, own, **options)
    )

    def measure(action, *arguments):
        scripts.clear()
        with CaptureQueriesContext(connection) as queries:
            assert getattr(action(*arguments), "status_code", 200) < 300
        return Counter(queries=len(queries), commands=len(scripts))

    return measure


@pytest.fixture(autouse=True)
def _clock_stands_still(monkeypatch):
    """What is due, stale or leased then does not depend on how long a test takes."""
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)


@pytest.mark.parametrize("url", ["/jobs/", "/jobs/?search=job", "/jobs/?search=1", "/api/v1/jobs/"])
def test_a_list_costs_the_same_queries_however_many_jobs_and_no_command(ada, queue, cost, url):
    queue.add(ada, 2)
    few = cost(ada.get, url)
    queue.add(ada, 60)
    assert cost(ada.get, url) == few
    assert few["commands"] == 0


def test_a_jobs_page_costs_the_same_however_many_tasks_and_no_command(ada, queue, cost):
    few, many = (cost(ada.get, queue.add(ada, 1, tasks).get_absolute_url()) for tasks in (2, 500))
    assert few == many
    assert few["commands"] == 0


def test_a_reload_without_news_is_one_call_and_the_same_queries_however_many_jobs(ada, queue, cost):
    queue.add(ada, 2)
    few = cost(ada.post, "/api/v1/jobs/reload/")
    queue.add(ada, 100)
    assert cost(ada.post, "/api/v1/jobs/reload/") == few
    assert queue.calls() == ["squeue ada"] * 2
    queue.lists("PENDING", "Resources")
    ada.post("/api/v1/jobs/reload/")
    assert set(Job.objects.values_list("detail", flat=True)) == {"Resources"}


def test_a_workers_poll_without_news_costs_the_same_however_many_jobs_and_comes_again(ada, queue, cluster, cost):
    def poll_with(more):
        queue.add(ada, more)
        polls.poll(ada.registration)
        Watch.objects.update(next_action_at=timezone.now(), checked_at=None)
        return cost(poll_cluster, cluster.pk)

    assert poll_with(2) == poll_with(20)
    assert Watch.objects.filter(next_action_at__isnull=False, lease=None).exists()


def test_a_job_reaches_its_scheduler_at_the_same_cost_however_many_came_before(ada, cluster, cost):
    def submit_beside(more):
        Job.objects.bulk_create(
            Job(user=ada.registration.user, cluster=cluster, registration=ada.registration, state="completed")
            for _ in range(more)
        )
        return cost(ada.submits, "true"), cost(advance_jobs, cluster.pk)

    submit_beside(0)  # The first also starts the watch on her jobs.
    assert submit_beside(1) == submit_beside(50)
    assert Job.objects.exclude(scheduler_id="").count() == 3


def test_a_thread_holds_no_database_connection_while_it_waits_for_a_cluster(ada, monkeypatch):
    steps = []
    monkeypatch.setattr(connections, "give_back", lambda: steps.append("given back"))
    with access.connect(ada.registration) as remote:
        steps.clear()  # Any query here takes the database connection again.
        remote.run("true")
        remote.send("cat", [b""])
        assert steps == ["given back"] * 2


def test_holding_an_array_costs_the_same_queries_however_many_tasks(ada, queue, cost):
    def held(tasks):
        Job.objects.all().delete()
        job = queue.add(ada, 1, tasks)
        queue.lists("PENDING", "JobHeldUser")
        return cost(ada.post, "/api/v1/jobs/reload/"), ada.sees({"id": job.pk})["task_counts"]

    assert held(300) == (held(3)[0], {"held": 300})


@pytest.mark.parametrize(("quiet", "seconds"), [(30, 1), (90, 3), (3600, 10)])
def test_an_open_page_asks_less_often_the_longer_nothing_happens(quiet, seconds):
    long_ago, moment = (timezone.now() - timedelta(seconds=age) for age in (10**6, quiet))
    assert pacing.seconds_to_wait(Job(created_at=long_ago, started_at=moment)) == seconds


def test_one_users_jobs_leave_a_place_for_anothers(ada, eve):
    hers = [ada.submits("true")["id"] for _ in range(4)]
    Job.objects.filter(pk__in=hers[:3]).update(leased_until=timezone.now() + timedelta(minutes=1))
    other = eve.submits("true")
    work()
    assert (ada.sees({"id": hers[3]})["state"], bool(eve.sees(other)["scheduler_id"])) == ("staging", True)


def test_transfers_past_the_limit_are_refused_at_once_and_pages_go_on(ada, eve, home, settings):
    settings.MAX_TRANSFERS, url = (
        transfer_slots.MAX_FOR_A_USER + 1,
        "/api/v1/clusters/gpu/files/content/?path=.bash_profile",
    )
    with ExitStack() as held:
        for _ in range(transfer_slots.MAX_FOR_A_USER):
            held.enter_context(access.connect_for_transfer(ada.registration))
        assert ada.get(url).json()["code"] == "busy"
        assert eve.get(url).getvalue().startswith(b"export")
        held.enter_context(access.connect_for_transfer(eve.registration))
        assert (eve.get(url).json()["code"], ada.get("/files/gpu/").status_code) == ("too_many_transfers", 200)
    assert ada.get(url).getvalue().startswith(b"export")


def test_static_files_are_compressed_and_cached_for_good_only_under_their_present_address(client):
    current = client.get(static("portal/portal.js"), headers={"Accept-Encoding": "gzip"})
    assert "immutable" in current["Cache-Control"]
    content = gzip.decompress(current.getvalue())
    for url in ("/static/portal/portal.js", "/static/0123456789ab/portal/portal.js"):
        older = client.get(url)
        assert (older.getvalue(), "immutable" in older["Cache-Control"]) == (content, False)


def test_the_editor_is_loaded_only_to_edit(ada):
    pages = ["/files/gpu/", "/submit/gpu/script/", "/files/gpu/edit/?path=.bash_profile"]
    assert ["ace.js" in ada.opens(url) for url in pages] == [False, False, True]
