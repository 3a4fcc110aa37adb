"""Each check of `doctor --go-live` finds its fault, and passes once its remedy has been followed."""

import os
import re
import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_network

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink
from django.test import Client

from accounts.models import SecondFactor, User
from portal.models import Centre
from portal.operations import backup, go_live
from tests.docs.manual import ROOT, text_of
from tests.support.certificate import write_certificate
from tests.support.launching import offer
from tests.support.processes import Portal
from tests.support.waiting import free_port


def faults(check):
    found = list(go_live.CHECKS[check]())
    assert found
    return "\n".join(f"{text}. {remedy}" for text, remedy in found if remedy)


def test_the_guide_lists_the_same_checks():
    page = text_of(ROOT / "docs/how-to/admin/go-live.md")
    assert re.findall(r"^\| `([^`]+)` \|", page, re.MULTILINE) == list(go_live.CHECKS)


def test_only_the_option_adds_the_checks_and_each_fault_has_its_remedy(tmp_path):
    portal = Portal(tmp_path)
    assert "it is not migrated" in portal.run("doctor", "--go-live", check=False).stdout
    portal.environment["PORTAL_DATA_DIR"] = str(tmp_path / "migrated")
    portal.import_site({"clusters": []})
    plain, strict = (portal.run("doctor", *option, check=False) for option in ([], ["--go-live"]))
    assert plain.stdout.count("FAULT") == 1 and "FAULT clusters: there is none" in plain.stdout
    faulty = re.findall(r"^FAULT ([^:]+): .+\n {6}\S", strict.stdout, re.MULTILINE)
    assert (strict.returncode, len(faulty)) == (1, strict.stdout.count("FAULT"))
    assert set(go_live.CHECKS) - set(faulty) == {"jobs", "applications' domain"}  # Both need a cluster.


def test_https_needs_a_name_and_a_certificate_that_lasts(settings, tmp_path, monkeypatch):
    for settings.SITE_HOSTS in ([], ["localhost"], ["portal.test", "*"]):
        assert "Set PORTAL_ALLOWED_HOSTS" in faults("https")
    settings.SITE_HOSTS = ["portal.test"]
    assert "plain HTTP" in faults("https")
    certificate, key = write_certificate(tmp_path)
    settings.TLS_CERTIFICATE = str(key)
    assert "cannot be read as a certificate" in faults("https")
    settings.TLS_CERTIFICATE = str(certificate)
    assert "Renew it" in faults("https")
    monkeypatch.setattr(go_live, "CERTIFICATE_DAYS", 0)
    assert not faults("https")


@contextmanager
def proxy_that_answers(status, cookie, port, files):
    class Answer(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(status)
            self.send_header("Set-Cookie", cookie)
            self.end_headers()

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*files)
    with HTTPServer(("127.0.0.1", port), Answer) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("status", "is_the_portal", "expected"),
    [
        (200, True, "^$"),
        (200, False, "point the proxy"),
        (301, False, "X-Forwarded-Proto"),
        (400, False, "Host header"),
        (502, False, "Start `hpcportal serve`"),
    ],
)
def test_https_is_tried_through_the_proxy(status, is_the_portal, expected, settings, tmp_path, monkeypatch):
    settings.SITE_HOSTS, settings.TRUSTED_PROXIES = ["127.0.0.1"], [ip_network("127.0.0.1")]
    for name, value in {"LOOPBACK": (), "HTTPS_PORT": free_port(), "CERTIFICATE_DAYS": 0}.items():
        monkeypatch.setattr(go_live, name, value)
    assert "Start the proxy" in faults("https")
    files, cookie = write_certificate(tmp_path), f"{settings.CSRF_COOKIE_NAME if is_the_portal else 'other'}=1"
    with proxy_that_answers(status, cookie, go_live.HTTPS_PORT, files):
        assert "is not trusted" in faults("https")
        monkeypatch.setenv("SSL_CERT_FILE", str(files[0]))
        assert re.search(expected, faults("https"))


def test_the_last_sign_in_must_have_a_visitors_address(db, settings):
    settings.TRUSTED_PROXIES = [ip_network("192.0.2.1")]
    User.objects.create_superuser("admin", password="a long enough phrase")

    def signs_in(address, **headers):
        body = {"username": "admin", "password": "a long enough phrase"}
        assert Client(REMOTE_ADDR=address).post("/sign-in/local/", body, headers=headers).status_code == 302
        return faults("addresses")

    assert "nobody has signed in" in faults("addresses")
    assert "X-Forwarded-For" in signs_in("192.0.2.1")
    assert "X-Forwarded-For" in signs_in("127.0.0.1", x_forwarded_for="198.51.100.7")
    assert not signs_in("192.0.2.1", x_forwarded_for="198.51.100.7")


def test_production_is_postgresql_and_separate_processes(settings, monkeypatch):
    assert "SQLite" in faults("production") and "PORTAL_BROKER_URL" in faults("production")
    settings.EMBEDDED = False
    monkeypatch.setitem(settings.DATABASES["default"], "ENGINE", "portal.postgresql")
    assert not faults("production")


def test_every_administrator_with_a_password_needs_a_second_factor(db):
    User.objects.create_superuser("alice+admin")
    User.objects.create_superuser("gone", password="x", is_active=False)
    assert "no superuser has a password" in faults("administrators")
    admin = User.objects.create_superuser("admin", password="x")
    helper = User.objects.create_user("helper", password="x", is_staff=True)
    SecondFactor.objects.create(user=admin, last_step=0)
    assert re.findall(r"(\S+) has no second factor", faults("administrators")) == ["helper"]
    SecondFactor.objects.create(user=helper, last_step=0)
    assert not faults("administrators")


def test_mail_needs_a_server_a_sender_and_a_superusers_address(db, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    assert all(words in faults("mail") for words in ("PORTAL_EMAIL_URL", "PORTAL_EMAIL_FROM", "for alerts"))
    settings.DEFAULT_FROM_EMAIL = "portal@example.org"
    User.objects.create_superuser("admin", "admin@example.org")
    server = Controller(Sink(), settings.EMAIL_HOST, settings.EMAIL_PORT)
    server.start()
    try:
        assert not faults("mail")
    finally:
        server.stop()


def test_users_need_a_contact(db):
    assert faults("support")
    Centre.objects.create(support_contact="help@example.org")
    assert not faults("support")


def test_a_cluster_must_be_open_and_have_completed_a_job(ada, cluster):
    ada.runs("exit 1")
    assert "no job has completed on gpu" in faults("jobs")
    ada.runs("true")
    assert not faults("jobs")
    cluster.in_maintenance = True
    cluster.save()
    assert "in maintenance" in faults("jobs")


@pytest.mark.parametrize(("cap", "is_too_low"), [(4, True), (1, True), (0, False), (40, False)])
def test_the_cap_on_failed_logins_must_be_raised_or_lifted(cap, is_too_low, settings):
    settings.SIGNIN_CLUSTER_CAP = cap
    assert bool(faults("sign-in cap")) == is_too_low


def test_only_a_site_with_web_applications_needs_their_domain(cluster, settings):
    assert not faults("applications' domain")
    offer("notebook", preset="jupyterlab")
    for settings.APPS_DOMAIN in ("", "apps.localhost"):
        assert "PORTAL_APPS_DOMAIN" in faults("applications' domain")
    settings.APPS_DOMAIN = "apps.test"
    assert not faults("applications' domain")


def test_a_backup_counts_for_two_days_and_a_failed_one_not_at_all(transactional_db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    assert "none is known" in faults("backup")
    backup.write_backup(tmp_path / "site.zip")
    assert not faults("backup")
    os.utime(tmp_path / backup.LAST_WRITTEN, (time.time() - 3 * 86400,) * 2)
    with pytest.raises(FileExistsError):
        backup.write_backup(tmp_path / "site.zip")
    assert "every day" in faults("backup")
    backup.write_backup(tmp_path / "next.zip")
    assert not faults("backup")
