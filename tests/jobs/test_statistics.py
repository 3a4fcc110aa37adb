import random
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import Permission
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from clusters.models import Cluster, Registration
from jobs.models import Job
from jobs.statistics import tallies
from tests.support.researcher import Researcher

API, PAGE = "/api/v1/usage/", "/usage/"
NOW = datetime(2026, 2, 15, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _stop_the_clock(monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", lambda: NOW)


@pytest.fixture
def admin(eve):
    eve.user.user_permissions.add(Permission.objects.get(codename="view_job"))
    return eve


def ended(who, cores=1, gpus=0, wait=0, **fields):
    """A job of an hour."""
    started = NOW - timedelta(hours=1)
    values = {
        "cluster": who.cluster,
        "queue_name": "media",
        "state": "completed",
        "submitted_at": started - timedelta(seconds=wait),
        "started_at": started,
        "ended_at": NOW,
        "core_seconds": cores * 3600,
        "gpu_seconds": gpus * 3600,
    }
    return Job.objects.create(user=who.user, registration=who.registration, **values | fields)


def report(who, **query):
    answer = who.get(API, query)
    assert answer.status_code == 200, answer.content
    return answer.json()


def amount(jobs, core_hours, gpu_hours=0):
    return {"jobs": jobs, "core_hours": core_hours, "gpu_hours": gpu_hours}


def test_a_researcher_sees_the_sums_of_all_her_ended_jobs_and_no_others(ada, eve):
    ended(ada, 1, 2)
    ended(ada, 2, is_removed=True)
    ended(ada, 4, kind="shell", state="timeout", queue_name="grande")
    ended(ada, 8, state="running")
    ended(eve, 16, queue_name="hers")
    seen = report(ada)
    assert seen["total"] == amount(3, 7, 2)
    assert [(q["name"], q["total"]) for q in seen["queues"]] == [("grande", amount(1, 4)), ("media", amount(2, 3, 2))]
    assert {state: each["jobs"] for state, each in seen["outcomes"].items() if each["jobs"]} == {
        "completed": 2,
        "timeout": 1,
    }
    assert seen["users"] is seen["accounts"] is None
    page = ada.opens(PAGE)
    assert "<title>media, February 2026: 3.0 h</title>" in page
    assert "hers" not in page


def test_months_begin_at_midnight_in_the_sites_time_zone(ada, settings):
    settings.TIME_ZONE = "America/Sao_Paulo"
    december, january = datetime(2025, 12, 1, 3, tzinfo=UTC), datetime(2026, 1, 1, 3, tzinfo=UTC)
    for cores, end in {1: december - timedelta.resolution, 2: december, 4: january - timedelta.resolution}.items():
        ended(ada, cores, ended_at=end)
    ended(ada, 8, ended_at=january)
    seen = report(ada, months=3)
    assert seen["months"] == ["2025-12-01", "2026-01-01", "2026-02-01"]
    assert [month["core_hours"] for month in seen["queues"][0]["by_month"]] == [6, 8, 0]
    assert report(ada, months=36)["total"] == amount(4, 15)


def test_waits_fall_in_their_bins_and_a_job_that_never_started_has_none(ada):
    for wait in (59, 60, 3600, 7 * 86400):
        ended(ada, wait=wait)
    ended(ada, wait=-5, queue_name="clock-behind")
    ended(ada, started_at=None, state="cancelled")
    seen = report(ada)
    assert [each["jobs"] for each in seen["waits"]["bins"]] == [2, 1, 0, 1, 0, 0, 1]
    waits = [(queue["waits"]["mean_seconds"], queue["waits"]["longest_seconds"]) for queue in seen["queues"]]
    assert waits == [((59 + 60 + 3600 + 7 * 86400) / 4, 7 * 86400), (0, 0)]


def test_queues_of_two_clusters_stay_apart_and_a_cluster_can_be_chosen(ada):
    ended(ada, 2)
    assert "All clusters" not in ada.opens(PAGE)
    other = Cluster.objects.create(name="other", host="other.example")
    Registration.objects.create(user=ada.user, cluster=other, login="ada", home=ada.registration.home)
    ended(ada, 1, cluster=other)
    assert all(text in ada.opens(PAGE) for text in ("media (gpu)", "media (other)", "All clusters"))
    assert report(ada, cluster="other")["total"] == amount(1, 1)


def test_a_chart_has_seven_queues_and_others_but_keeps_the_gpu_queue(ada):
    for cores in range(2, 11):
        ended(ada, cores, queue_name=f"q{cores}")
    ended(ada, 1, 1, queue_name="cuda")
    cores, gpus = (
        dict(re.findall(r"<title>(\w+), February 2026: (\S+) h", plot)) for plot in ada.opens(PAGE).split('"plot"')[1:]
    )
    assert cores == {"cuda": "1.0", **{f"q{n}": f"{n}.0" for n in range(5, 11)}, "Others": "9.0"}
    assert gpus == {"cuda": "1.0"}


@pytest.mark.parametrize("url", [API, PAGE])
def test_only_an_administrator_sees_the_whole_site(ada, admin, url):
    ended(ada, request={"account": "physics"})
    assert ada.get(url, {"scope": "site"}).status_code == 403
    assert b"physics" in admin.get(url, {"scope": "site"}).content
    assert b"physics" not in admin.get(url).content
    assert Client().get(url).status_code in (302, 401)


def test_the_site_is_ranked_by_user_and_account(admin, cluster, home):
    requests = [{"account": "007"}, {"account": "null"}, {"account": None}, {"account": ""}]
    for n in range(22):
        ended(Researcher.local(f"u{n}", cluster, home), n + 1, request=requests[n] if n < len(requests) else {})
    seen = report(admin, scope="site")
    assert [user["name"] for user in seen["users"]["top"]] == [f"u{n}" for n in range(21, 1, -1)]
    assert seen["users"]["others"] == amount(2, 3)
    assert [(each["name"], each["total"]["jobs"]) for each in seen["accounts"]["top"]] == [
        ("", 20),
        ("null", 1),
        ("007", 1),
    ]


@pytest.mark.parametrize("url", [API, PAGE])
@pytest.mark.parametrize(("scope", "expected"), [("own", [True, True]), ("site", [False])])
def test_the_database_adds_up_in_a_fixed_number_of_queries(admin, url, scope, expected):
    def queries():
        tallies.catch_up()
        with CaptureQueriesContext(connection) as captured:
            admin.opens(f"{url}?scope={scope}")
        return [query["sql"] for query in captured]

    ended(admin)
    few = queries()
    for n in range(12):
        ended(admin, queue_name=f"q{n}", request={"account": f"a{n}"}, ended_at=NOW - timedelta(days=20 * n))
    many = queries()
    assert len(many) == len(few)
    assert ["GROUP BY" in sql for sql in many if '"jobs_job"' in sql] == expected


def test_names_stay_text(admin):
    ended(admin, queue_name="<b>q", request={"account": "<b>a"})
    page = admin.get(PAGE, {"scope": "site"}).content.decode()
    assert "<b>" not in page
    assert "&lt;b&gt;q" in page and "&lt;b&gt;a" in page


def test_with_nothing_to_draw_the_page_says_what_to_do(ada):
    assert "Choose a longer period" in ada.opens(PAGE)
    ended(ada, 0, started_at=None, state="cancelled", queue_name="")
    assert "No queue" in ada.opens(PAGE)


@pytest.mark.parametrize("url", [API, PAGE])
def test_a_bad_choice_is_refused(ada, url):
    queries = ("months=5", "scope=all", "cluster=%00", "cluster=nowhere")
    assert [ada.get(f"{url}?{query}").status_code for query in queries] == [400, 400, 400, 404]


def test_the_sites_report_agrees_with_its_jobs_however_they_were_tallied(ada, admin, monkeypatch):
    monkeypatch.setattr(tallies, "AT_A_TIME", 7)
    chance = random.Random(1)
    for _round in range(3):
        for _ in range(20):
            moment, wait = NOW - timedelta(days=chance.randrange(400)), chance.choice([-5, 0, 59, 60, 4000, 10**6])
            fields = {
                "queue_name": chance.choice("ab"),
                "state": chance.choice(["completed", "failed"]),
                "ended_at": moment,
            }
            ended(
                ada,
                chance.randrange(9),
                chance.randrange(2),
                wait,
                **fields | chance.choice([{}, {"started_at": None}]),
            )
        site, own = report(admin, scope="site"), report(ada)
        assert site | {"users": None, "accounts": None} == own
        assert site["users"]["top"] == [{"name": "ada", "total": own["total"]}]


def test_a_deleted_users_jobs_leave_the_sites_report(ada, admin):
    ended(ada, 2)
    ended(admin, 1)
    assert report(admin, scope="site")["total"] == amount(2, 3)
    ada.user.registrations.all().delete()
    seen = report(admin, scope="site")
    assert seen["total"] == seen["accounts"]["top"][0]["total"] == amount(1, 1)
    assert [each["name"] for each in seen["users"]["top"]] == ["eve"]
