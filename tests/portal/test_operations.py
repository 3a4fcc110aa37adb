import io
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from accounts import audit, tokens
from accounts.models import ApiToken, AuditEntry, User
from clusters.models import ClusterStatus, Registration
from jobs import tasks
from jobs.models import Job, Watch
from portal import environment
from portal.tasks import tidy
from tests.support.researcher import Researcher, text_of, upload, work


@pytest.fixture
def admin(cluster):
    return Researcher(User.objects.create_superuser("admin"), cluster)


def test_metrics_need_their_token_and_show_the_sites_state(ada, cluster, settings):
    assert Client().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 401
    settings.METRICS_TOKEN = "watch"
    assert ada.get("/metrics", headers={"Authorization": "Bearer guess"}).status_code == 401
    ada.runs("exit 1")
    ada.waits_for(ada.submits("sleep 60"), "running")
    Job.objects.update(created_at=timezone.now() - timedelta(seconds=40))
    Watch.objects.update(checked_at=timezone.now() - timedelta(seconds=500))
    ClusterStatus.objects.create(cluster=cluster, problem="timed_out", failed_connections=7)

    page = Client().get("/metrics", headers={"Authorization": "Bearer watch"}).content.decode()

    samples = [sample for family in text_string_to_metric_families(page) for sample in family.samples]
    values = {(each.name.removeprefix("hpcportal_"), *sorted(each.labels.values())): each.value for each in samples}
    assert (values["jobs", "failed", "gpu"], values["jobs", "gpu", "running"], values["cluster_up", "gpu"]) == (1, 1, 0)
    assert values["ssh_failures_total", "connection", "gpu"] == 7
    assert values["poll_age_seconds", "gpu"] >= 500
    assert 0 < values["submit_latency_seconds", "0.95", "gpu"] <= 40


def test_the_health_page_says_when_no_worker_runs_and_when_a_cluster_is_down(admin, cluster):
    assert "No worker has been woken" in admin.opens("/admin/health/")
    tasks.wake_due()
    ClusterStatus.objects.create(cluster=cluster, problem="timed_out")
    page = admin.opens("/admin/health/")
    assert "No worker has been woken" not in page
    assert "GPU is not answering" in page


def test_in_maintenance_new_jobs_are_refused_waiting_ones_wait_and_pages_say_so(ada, cluster):
    job = ada.submits("true")
    cluster.in_maintenance, cluster.maintenance_message = True, "Back on Monday."
    cluster.save()
    work()
    refused, message = ada.sends("true"), "GPU is in maintenance, and takes no jobs for now. Back on Monday."
    assert (refused.status_code, refused.json()["detail"], ada.sees(job)["explanation"]) == (503, message, message)
    assert message in ada.opens("/submit/")
    assert message in text_of(Client().get("/sign-in/"))

    cluster.in_maintenance = False
    cluster.save()
    tasks.advance_jobs(cluster.pk)
    assert ada.sees(job)["scheduler_id"]


def test_what_has_expired_is_tidied_away_and_nothing_else(ada, eve):
    for user in (ada, eve):
        user.registration.hold_password("secret", timedelta(hours=-1 if user is ada else 1))
        tokens.issue(user.user, "script")
    ada.user.tokens.update(expires_at=timezone.now())
    AuditEntry.objects.exclude(username="eve").update(at=timezone.now() - timedelta(days=366))
    tidy()
    assert [each.login for each in Registration.objects.exclude(password_secret="")] == ["eve"]
    assert {token.user.username for token in ApiToken.objects.all()} == {"eve"}
    assert {entry.username for entry in AuditEntry.objects.all()} == {"eve"}


@pytest.mark.parametrize(
    ("peer", "forwarded", "address"),
    [("192.0.2.9", "198.51.100.1", "192.0.2.9"), ("10.0.0.1", "203.0.113.5, 198.51.100.1, 10.0.0.2", "198.51.100.1")],
)
def test_only_a_configured_proxy_is_believed(ada, settings, peer, forwarded, address):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/24")]
    headers = {"X-Forwarded-For": forwarded, "X-Forwarded-Proto": "https"}
    answer = ada.post("/tokens/", {"name": "script"}, headers=headers, REMOTE_ADDR=peer)
    assert (AuditEntry.objects.first().address, answer.wsgi_request.is_secure()) == (address, peer != address)


def test_rate_and_size_limits_are_refused_with_the_limit(ada, eve, settings):
    settings.MAX_JOBS_A_MINUTE, settings.MAX_JOB_UPLOAD_BYTES = 2, 2048
    ada.submits("true", files=[upload("input", bytes(1200))])
    for size in (1200, 3000):  # Too much with what waits already, and too much at once.
        refused = ada.sends("true", files=[upload("input", bytes(size))])
        assert (refused.status_code, "2.0\xa0KB" in refused.json()["detail"]) == (413, True)
    ada.submits("true")
    refused = ada.sends("true")
    assert (refused.status_code, refused["Retry-After"], "2 jobs a minute" in refused.json()["detail"]) == (
        429,
        "60",
        True,
    )
    assert eve.sends("true").status_code == 201


def test_a_database_that_is_down_is_said_to_be(ada, monkeypatch):
    def fail(*arguments, **values):
        raise OperationalError("connection refused")

    monkeypatch.setattr(audit, "record", fail)
    ada.raise_request_exception = False
    for answer in (ada.sends("true"), ada.post("/tokens/", {"name": "script"})):
        assert (answer.status_code, "database does not answer" in text_of(answer)) == (503, True)


def test_an_administrator_can_stop_following_a_job(ada, admin):
    job = ada.waits_for(ada.submits("sleep 60"), "running")
    admin.post("/admin/jobs/job/", {"action": "stop_following", "_selected_action": job["id"]})
    assert (ada.sees(job)["state"], "stop following" in ada.sees(job)["explanation"]) == ("unknown", True)


def test_an_unknown_host_name_is_logged_in_one_line_with_the_setting_to_change(client, db, caplog):
    assert client.get("/sign-in/", headers={"host": "other.example.org"}).status_code == 400
    assert "add 'other.example.org' to PORTAL_ALLOWED_HOSTS" in caplog.text and "Traceback" not in caplog.text


@pytest.mark.parametrize(("name", "scheme"), [("EMAIL", "smtp"), ("DATABASE", "postgres"), ("BROKER", "redis")])
def test_a_password_that_breaks_its_url_is_explained_and_not_shown(monkeypatch, name, scheme):
    monkeypatch.setenv(f"PORTAL_{name}_URL", f"{scheme}://portal:secret/word@host:1234")
    with pytest.raises(ImproperlyConfigured, match="%2F") as raised:
        environment.read(f"PORTAL_{name}_URL")
    assert "secret" not in str(raised.value)


def test_a_submission_that_is_broken_off_is_not_logged_as_a_fault(ada, caplog):
    class Gone(io.RawIOBase):
        def read(self, size=-1):
            raise ConnectionResetError

    assert ada.post("/api/v1/jobs/", {"script": "true"}, **{"wsgi.input": Gone()}).status_code == 400
    assert "ERROR" not in caplog.text
