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
from common import leases
from jobs.models import Job, Task, Watch
from jobs.polling import polls
from jobs.tasks import advance_jobs, poll_cluster
from jobs.views import pacing
from tests.support.researcher import work

# Slurm's own line for each of the jobs in `queue`.
LINE = "{id}|{id}|{task}|{state}|{reason}|0|media|0:00|2:00:00|N/A|N/A||/x/.portal/{token}/job.0\n"


class Queue:
    """Jobs that wait in a stand-in for Slurm."""

    def __init__(self, researcher, file):
        self.researcher, self.file = researcher, file

    def add(self, count, tasks=0):
        registration, first = self.researcher.registration, Job.objects.count()
        for number in range(first, first + count):
            job = registration.jobs.create(
                user=registration.user,
                cluster=registration.cluster,
                name=f"job {number}",
                scheduler="slurm",
                scheduler_id=str(number),
                state="queued",
                detail="Priority",
                queue_name="media",
                request={"walltime_seconds": 7200},
                task_counts={"queued": tasks} if tasks else None,
            )
            Task.objects.bulk_create(Task(job=job, index=n, number=n, state="queued") for n in range(tasks))
        self.lists("Priority")
        return job

    def lists(self, reason):
        runs = [(job, task) for job in Job.objects.all() for task in range(job.tasks.count()) or ["N/A"]]
        values = {"state": "PENDING", "reason": reason}
        self.file.write_text(
            "".join(LINE.format(id=job.scheduler_id, task=n, token=job.token, **values) for job, n in runs)
        )


@pytest.fixture
def queue(ada, cluster, tmp_path):
    cluster.scheduler, cluster.command_prologue = "slurm", f"squeue() {{ cat {tmp_path}/queue; }}"
    cluster.save()
    Watch.objects.create(registration=ada.registration, checked_at=timezone.now())
    connections.direct(ada.registration)  # The first use would cost a login.
    return Queue(ada, tmp_path / "queue")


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
    queue.add(2)
    few = cost(ada.get, url)
    queue.add(60)
    assert cost(ada.get, url) == few
    assert few["commands"] == 0


def test_a_jobs_page_costs_the_same_however_many_tasks_and_no_command(ada, queue, cost):
    few, many = (cost(ada.get, queue.add(1, tasks).get_absolute_url()) for tasks in (2, 500))
    assert few == many
    assert few["commands"] == 0


def test_a_reload_without_news_is_one_command_and_the_same_queries_however_many_jobs(ada, queue, cost):
    queue.add(2)
    few = cost(ada.post, "/api/v1/jobs/reload/")
    queue.add(100)
    assert cost(ada.post, "/api/v1/jobs/reload/") == few
    assert few["commands"] == 1
    queue.lists("Resources")
    ada.post("/api/v1/jobs/reload/")
    assert set(Job.objects.values_list("detail", flat=True)) == {"Resources"}


def test_a_workers_poll_without_news_costs_the_same_however_many_jobs_and_comes_again(queue, cluster, cost):
    def poll_with(more):
        queue.add(more)
        polls.poll(queue.researcher.registration)
        Watch.objects.update(next_action_at=timezone.now())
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
        job = queue.add(1, tasks)
        queue.lists("JobHeldUser")
        return cost(ada.post, "/api/v1/jobs/reload/"), ada.sees({"id": job.pk})["task_counts"]

    assert held(300) == (held(3)[0], {"held": 300})


def test_open_pages_add_no_poll_until_the_last_one_is_stale(ada, queue):
    url = f"{queue.add(1).get_absolute_url()}status/"
    ada.get(url)
    assert Watch.objects.get().next_action_at is None
    Watch.objects.update(checked_at=timezone.now() - timedelta(minutes=1))
    ada.get(url)
    assert leases.due(Watch.objects.all()).exists()


@pytest.mark.parametrize(("idle", "seconds"), [(0, 1), (50, 10), (3600, 30)])
def test_polls_come_fast_after_an_action_but_not_after_each_change(queue, idle, seconds):
    queue.add(1)
    queue.lists("Resources")
    Watch.objects.update(acted_at=timezone.now() - timedelta(seconds=idle))
    assert 0.8 * seconds < polls.poll_when_due(Watch.objects.get()).total_seconds() < seconds + 3


def test_a_part_that_was_just_shown_is_not_made_again_unless_a_job_has_changed(ada, queue):
    urls = ["/jobs/", f"{queue.add(1).get_absolute_url()}status/"]

    def statuses(seconds_ago):
        return {ada.get(url, headers={"X-Shown": str(pacing.stamp() - seconds_ago)}).status_code for url in urls}

    Watch.objects.update(changed_at=timezone.now() - timedelta(hours=1))
    assert (statuses(10), statuses(40)) == ({204}, {200})
    queue.lists("JobHeldUser")
    ada.post("/api/v1/jobs/reload/")
    assert statuses(10) == {200}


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
