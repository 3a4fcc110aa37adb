from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from clusters import access
from jobs import chains, kinds
from jobs.models import Session, Template
from pipelines.models import Step
from portal.home import summary
from portal.models import Centre, LastLook
from tests.support.researcher import text_of

IDLE = [{"code": "idle_cpus", "used": 1, "asked": 16}]


def add(user, name, state, ago=0, **fields):
    if state in ("completed", "failed", "timeout"):
        fields["ended_at"] = timezone.now() - timedelta(minutes=ago)
    place = {"registration": user.registration, "cluster": user.cluster, "scheduler": user.cluster.scheduler}
    return user.user.jobs.create(name=name, state=state, **place | fields)


def add_pipeline(user, name):
    pipeline = user.user.pipelines.create(name=name, cluster=user.cluster)
    Step.objects.create(pipeline=pipeline, name="train", job=add(user, "step", "running"))


def names(user, part):
    return [each["name"] for each in user.get("/api/v1/home/").json()[part]["results"]]


def goes_away():
    LastLook.objects.update(at=timezone.now() - timedelta(minutes=45))


def test_a_newcomer_is_told_how_to_start_once_they_have_a_cluster(ada, eve):
    assert "Run your first job" in text_of(ada.get("/"))
    eve.user.registrations.all().delete()
    assert eve.get("/")["Location"] == "/clusters/register/"


def test_what_needs_attention_comes_first_and_a_chain_or_pipeline_is_one_row(ada, eve):
    add(ada, "wasteful", "running", alerts=IDLE)
    first = add(ada, "long", "timeout", started_at=timezone.now())
    chains.fold(add(ada, "long", "running", origin=first, previous=first))
    add(ada, "waiting", "queued")
    add(ada, "broken", "failed", ago=9)
    add(ada, "fine", "completed")
    add(ada, "removed", "failed", is_removed=True)
    add(eve, "not hers", "running")
    add_pipeline(ada, "study")
    Centre.objects.create(announcement="New GPUs", announced_from=timezone.now().date() - timedelta(days=1))

    assert names(ada, "active") == ["wasteful", "long", "waiting"]
    assert (names(ada, "ended"), names(ada, "pipelines")) == (["broken", "fine"], ["study"])
    page = text_of(ada.get("/"))
    assert all(words in page for words in ("1 of its 16 CPUs", "2 runs", "study", "broken", "New GPUs"))
    assert "not hers" not in page
    ada.user.jobs.filter(name="step").update(state="completed", ended_at=timezone.now())
    assert (names(ada, "ended"), names(ada, "ended_pipelines")) == (["broken", "fine"], ["study"])


def test_news_outlasts_a_reload_and_goes_with_the_next_visit_or_when_marked_as_seen(ada):
    add(ada, "earlier", "failed", ago=60)
    unheard_of = add(ada, "unheard of", "running")
    assert all("earlier" in text_of(ada.get("/")) for _ in range(2))

    goes_away()
    add(ada, "meanwhile", "completed", ago=5)
    unheard_of.row().update(state="completed", ended_at=timezone.now() - timedelta(hours=2))
    ada.get("/")
    assert names(ada, "ended") == ["meanwhile", "unheard of"]

    ada.post("/home/seen/")
    assert names(ada, "ended") == []
    add(ada, "next", "completed")
    assert names(ada, "ended") == ["next"]
    assert ada.post("/api/v1/home/seen/").status_code == 204
    assert names(ada, "ended") == []


def test_it_asks_no_cluster_and_no_more_of_the_database_for_more_rows(ada, monkeypatch):
    monkeypatch.delattr(access, "connect")
    counts = []
    for rows in (1, summary.MOST_SHOWN - 2):
        for number in range(rows):
            first = add(ada, "chain", "timeout")
            chains.fold(add(ada, "chain", "failed", origin=first, previous=first))
            add(ada, "waiting", "queued")
            Session.objects.create(job=add(ada, "notebook", "running", kind=kinds.WEB.code), port=1)
            add_pipeline(ada, "study")
            Template.objects.create(user=ada.user, title=f"form {rows} {number}", submission={})
        ada.get("/")
        with CaptureQueriesContext(connection) as queries:
            page = text_of(ada.get("/"))
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert page.count("/open/") == summary.MOST_SHOWN - 1
