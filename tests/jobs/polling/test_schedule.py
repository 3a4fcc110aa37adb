"""How often a scheduler is asked, and how soon a change is known."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from clusters.models import Cluster, SchedulerCall
from jobs import kinds, news, wakeups
from jobs.models import Job, Watch
from jobs.pushing import rounds
from jobs.remote import logbook
from portal.operations import lockdown
from tests.support.researcher import Researcher


def state_of(job):
    return Job.objects.get(pk=job.pk).state


def limit_to(calls):
    Cluster.objects.update(max_calls_a_minute=calls)


@pytest.fixture
def crowd(passes, queue, cluster, home):
    """A job of each of twelve users."""
    return [queue.add(Researcher.local(f"user{n}", cluster, home)) for n in range(12)]


def test_a_new_job_that_waits_costs_two_calls_in_its_first_minute_and_then_fewer(passes, queue, ada):
    queue.add(ada)
    passes(1)
    wakeups.hurry_poll(ada.registration, at_once=False)
    passes(59)
    assert queue.calls() == ["squeue ada"] * 2
    passes(1800, 10)
    assert 7 <= len(queue.calls()) <= 9


def test_the_logbook_tells_of_a_start_and_an_end_and_each_costs_one_poll(passes, queue, ada):
    job = queue.add(ada)
    passes(1)
    wakeups.hurry_poll(ada.registration)
    passes(3)
    queue.calls()
    for word, what, state in (("RUNNING", "started", "running"), ("COMPLETED", "ended", "completed")):
        queue.lists(word)
        queue.notes(job, what)
        passes(3)
        assert (state_of(job), queue.calls().count("squeue ada")) == (state, 1)


def test_only_the_scheduler_ends_a_job_and_it_is_asked_again_while_it_lags_behind_the_logbook(passes, queue, ada):
    job = queue.add(ada)
    queue.lists("COMPLETING")
    queue.notes(job, "ended")
    passes(3)
    assert state_of(job) == "running"
    queue.lists("OUT_OF_MEMORY")
    passes(3)
    assert state_of(job) == "failed"


def test_a_job_that_could_write_no_note_is_found_by_a_routine_poll(passes, queue, ada):
    job = queue.add(ada)
    queue.lists("NODE_FAIL")
    passes(250, 10)
    assert state_of(job) == "failed"


def test_an_open_page_has_the_logbook_looked_at_in_each_round(passes, queue, ada):
    job = queue.add(ada)
    passes(1)
    queue.lists("RUNNING")
    queue.notes(job, "started")
    passes(10)
    assert state_of(job) == "queued"
    with news.listening(ada.user.pk, lambda topic: None, since=0):
        rounds.make_round()
    passes(1)
    assert (state_of(job), queue.calls()) == ("running", ["squeue ada"])


def test_a_client_that_asks_for_its_job_gets_the_same_and_costs_the_scheduler_nothing_meanwhile(passes, queue, ada):
    job = queue.add(ada)
    for _ in range(10):
        assert ada.sees({"id": job.pk})["state"] == "queued"
        passes(2)
    assert queue.calls() == []
    queue.lists("RUNNING")
    queue.notes(job, "started")
    ada.sees({"id": job.pk})
    passes(2)
    assert state_of(job) == "running"


def test_a_user_whose_jobs_never_rest_is_polled_every_few_seconds(passes, queue, ada):
    job = queue.add(ada)
    for second in range(120):
        queue.notes(job, "started")
        wakeups.note_logbook(ada.registration, f"1 - started {second}")
        passes(1)
        if second == 59:
            queue.calls()
    assert 10 <= len(queue.calls()) <= 16


def test_one_listing_stands_for_everyones_polls_and_each_change_costs_one_more(passes, queue, crowd):
    passes(12, 4)
    queue.calls()
    passes(600, 12)
    assert queue.calls() == ["squeue everyone"] * 50

    queue.lists("RUNNING", job=crowd[0])
    queue.lists("PENDING", "JobHeldAdmin", job=crowd[1])
    queue.lists("PENDING", "Resources", job=crowd[2])
    queue.lists("CANCELLED", job=crowd[3])
    passes(12, 12)
    assert [state_of(job) for job in crowd[:5]] == ["running", "held", "queued", "cancelled", "queued"]
    assert Job.objects.get(pk=crowd[2].pk).detail == "Resources"
    passes(120, 4)
    assert sorted(call for call in queue.calls() if "user" in call) == [f"squeue user{n}" for n in range(4)]


def test_a_listing_tells_of_tasks_that_take_one_anothers_place(passes, queue, crowd, ada):
    array = queue.add(ada, tasks=3)
    queue.lists("RUNNING", job=array, task=0)
    passes(300, 12)
    assert Watch.objects.get(registration=ada.registration).is_surveyed
    queue.lists("COMPLETED", job=array, task=0)
    queue.lists("RUNNING", job=array, task=1)
    passes(12, 12)
    assert [state for state, _code in ada.tasks_of({"id": array.pk}).values()] == ["completed", "running", "queued"]


def test_a_forged_listing_changes_no_job(passes, queue, crowd):
    passes(12, 12)
    (queue.folder / "queue.everyone").write_text("".join(f"{job.scheduler_id}|N/A|RUNNING|None|\n" for job in crowd))
    passes(60, 12)
    assert set(Job.objects.values_list("state", "detail")) == {("queued", "Priority")}
    assert sum("user" in call for call in queue.calls()) == 2 * len(crowd)  # And then they are left to themselves.


def test_a_job_that_the_listing_hides_is_followed_by_its_own_polls(passes, queue, crowd):
    passes(12, 12)
    listing = queue.folder / "queue.everyone"
    others = "".join(line for line in listing.read_text().splitlines(True) if not line.startswith("1|"))
    listing.write_text(others)
    passes(36, 12)
    queue.lists("CANCELLED", job=crowd[0])
    passes(250, 10)
    assert state_of(crowd[0]) == "cancelled"


@pytest.mark.parametrize("why", ["private", "turned off", "in error"])
def test_without_a_listing_that_shows_others_jobs_everyone_is_polled_alone(passes, queue, crowd, why):
    passes(12, 12)
    queue.is_private = why == "private"
    Cluster.objects.update(allows_surveys=why != "turned off")
    queue.lists("RUNNING")
    if why == "in error":
        (queue.folder / "queue.everyone").unlink()
    queue.calls()
    passes(300, 12)
    assert set(map(state_of, crowd)) == {"running"}
    assert queue.calls().count("squeue everyone") <= {"private": 3, "turned off": 0, "in error": 25}[why]


def test_no_minute_has_more_calls_than_the_limit_and_every_change_is_found_in_the_end(passes, queue, cluster, home):
    jobs = [queue.add(Researcher.local(f"user{n}", cluster, home)) for n in range(40)]
    limit_to(30)
    passes(12, 12)
    queue.lists("FAILED")
    for job in jobs:
        queue.notes(job, "ended")
    counts = []
    while Job.objects.filter(ended_at=None).exists():
        passes(5, 5)
        counts.append(len(queue.calls()))
        assert len(counts) < 600
    assert 15 <= max(sum(counts[at : at + 12]) for at in range(len(counts))) <= 30
    assert set(map(state_of, jobs)) == {"failed"}


def test_one_users_reloads_leave_room_for_anothers_cancel(passes, queue, ada, eve):
    queue.add(ada)
    job = queue.add(eve)
    limit_to(50)
    answers = [ada.post("/api/v1/jobs/reload/") for _ in range(27)]
    assert [answer.status_code for answer in answers].count(503) == 3
    assert answers[-1].json()["code"] == "over_call_limit"
    assert "as often as it may" in ada.post("/jobs/reload/", headers={"HX-Request": "true"}, follow=True).text
    assert not Watch.objects.exclude(problem="").exists()
    queue.calls()
    passes(1)
    eve.asks("cancel", {"id": job.pk})
    passes(1)
    assert queue.calls() == ["squeue eve", "scancel"]
    passes(62, 31)
    assert ada.post("/api/v1/jobs/reload/").status_code < 300


def test_a_busy_scheduler_is_asked_for_a_failed_jobs_record_but_not_a_good_ones(passes, queue, ada, eve):
    jobs = {"COMPLETED": queue.add(ada), "FAILED": queue.add(ada)}
    queue.add(eve)
    limit_to(30)
    for _ in range(6):
        eve.post("/api/v1/jobs/reload/")
    for word, job in jobs.items():
        queue.lists(word, job=job)
    ada.post("/api/v1/jobs/reload/")
    queue.calls()
    passes(1)
    assert queue.calls().count("scontrol") == 1


def test_a_busy_scheduler_is_spared_what_the_wrapper_has_seen_and_asked_later_for_the_rest(passes, queue, ada, eve):
    plain, spread = queue.add(ada), queue.add(ada)
    Job.objects.filter(pk=spread.pk).update(request={"nodes": 2, "walltime_seconds": 7200})
    Job.objects.update(started_at=timezone.now() - timedelta(minutes=1))
    queue.add(ada)
    queue.add(eve)
    limit_to(30)
    for _ in range(8):
        eve.post("/api/v1/jobs/reload/")
    queue.lists("COMPLETED", job=plain)
    ada.post("/api/v1/jobs/reload/")
    queue.calls()
    passes(1)
    assert (queue.calls(), Job.objects.get(pk=plain.pk).review_at) == ([], None)

    queue.lists("COMPLETED", job=spread)
    for user, times in ((eve, 10), (ada, 6)):
        for _ in range(times):
            user.post("/api/v1/jobs/reload/")
    passes(1)
    assert "sacct" not in queue.calls()
    passes(180, 30)
    assert "sacct" in queue.calls()


def test_a_wrapper_notes_each_run_in_a_private_logbook_that_stays_small(ada):
    path = Path(logbook.path_of(ada.registration.stage_root, ada.registration.pk))
    plain, array = ada.runs("exit 3"), ada.runs("true", array="4-5")
    runs = {(plain["scheduler_id"], None), (array["scheduler_id"], 4), (array["scheduler_id"], 5)}
    assert logbook.parse(path.read_text()).ended == runs
    assert (path.stat().st_mode & 0o777, path.read_text().count(" started ")) == (0o600, 3)

    path.write_text("1 - started 1\n" * 300)
    job = ada.runs("true")
    assert [line.split()[::2] for line in path.read_text().splitlines()] == [
        [job["scheduler_id"], "started"],
        [job["scheduler_id"], "ended"],
    ]


def test_a_job_runs_without_its_logbook_and_writes_through_no_link(ada, tmp_path):
    ada.runs("true")
    path, target = Path(logbook.path_of(ada.registration.stage_root, ada.registration.pk)), tmp_path / "thesis"
    target.write_text("word " * 1000)
    path.unlink()
    path.symlink_to(target)
    job = ada.runs("echo done")
    assert (job["state"], ada.reads(job), ada.reads(job, stream="stderr")) == ("completed", "done\n", "")
    assert target.read_text() == "word " * 1000


def keep_busy(cluster, calls):
    """As other users would, for the next minute."""
    SchedulerCall.objects.create(cluster=cluster, asker=0, count=calls, at=timezone.now())


def test_a_cancel_goes_out_though_reloads_have_taken_its_users_share_and_a_poll_needs_two_calls(passes, queue, ada):
    gone, cancelled = queue.add(ada), queue.add(ada)
    limit_to(30)
    for _ in range(30):
        ada.post("/api/v1/jobs/reload/")
    listing = queue.folder / "queue.ada"
    listing.write_text("".join(line for line in listing.read_text().splitlines(True) if gone.token not in line))
    passes(1)
    ada.asks("cancel", {"id": cancelled.pk})
    passes(1)
    assert queue.calls()[-3:] == ["squeue ada", "sacct", "scancel"]


def test_a_routine_poll_that_is_held_back_says_so_and_gets_its_turn_in_the_end(passes, queue, cluster, ada):
    job = queue.add(ada)
    queue.lists("NODE_FAIL")
    for minute in range(18):
        keep_busy(cluster, 60)
        passes(60, 30)
        passes(2)
        if minute == 7:
            assert Watch.objects.get().is_behind and "data-checked" not in ada.opens("/jobs/")
    assert state_of(job) == "failed"


def test_a_listing_tells_of_an_arrays_hold_and_the_logbook_of_a_task_that_it_missed(passes, queue, crowd, ada):
    array = queue.add(ada, tasks=3)
    passes(24, 12)
    queue.lists("PENDING", "JobHeldAdmin", job=array)
    passes(12, 12)
    assert state_of(array) == "held"
    queue.lists("COMPLETED", job=array, task=0)
    queue.notes(array, "ended")
    passes(240, 12)
    assert ada.sees({"id": array.pk})["task_counts"] == {"held": 2, "completed": 1}


def test_one_listing_that_shows_nobody_elses_jobs_stops_no_survey(passes, queue, crowd):
    passes(12, 12)
    (queue.folder / "queue.everyone").write_text("")
    passes(12, 12)
    queue.lists("PENDING", "Priority")
    queue.calls()
    passes(60, 12)
    assert queue.calls() == ["squeue everyone"] * 5


def test_a_hold_that_was_sent_is_no_failure_because_the_next_question_has_to_wait(passes, queue, cluster, ada):
    job = queue.add(ada)
    keep_busy(cluster, 100)
    assert ada.asks("hold", {"id": job.pk}).status_code < 300
    assert queue.calls() == ["squeue ada", "scontrol"]


def test_a_failed_jobs_accounting_is_asked_for_once_there_is_room(passes, queue, cluster, ada):
    queue.add(ada)
    Job.objects.update(started_at=timezone.now())
    queue.lists("OUT_OF_MEMORY")
    keep_busy(cluster, 90)
    ada.post("/api/v1/jobs/reload/")
    passes(1)
    assert queue.calls() == ["squeue ada"]
    passes(124, 31)
    assert "sacct" in queue.calls()


def test_revoking_everything_cancels_sessions_past_the_limit(passes, queue, cluster, ada):
    queue.add(ada, 3)
    Job.objects.update(kind=kinds.WEB.code)
    keep_busy(cluster, 120)
    Job.objects.update(attempt_number=1)
    queue.lists("RUNNING")
    lockdown.revoke_everything()
    assert queue.calls() == ["squeue ada", *["scancel"] * 3]
