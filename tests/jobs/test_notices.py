"""E-mail, through a real SMTP server on loopback."""

import email
import email.policy
import re

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone

from clusters import access
from clusters.models import Cluster
from clusters.signals import reconnected
from jobs import lifecycle, tasks
from jobs.models import Job, Notice
from tests.support.researcher import folder_of, work
from tests.support.waiting import free_port

URL = "/api/v1/notifications/"


class Inbox(list):
    reply = "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.reply.startswith("250"):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.reply

    def subjects(self):
        tasks.send_notices()
        return [message["Subject"].split(" (")[0] for message in self]


@pytest.fixture
def inbox(settings):
    inbox = Inbox()
    server = Controller(inbox, "127.0.0.1", free_port())
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    server.start()
    yield inbox
    server.stop()


def ask_for_link(researcher, inbox, **choices):
    assert researcher.patch(URL, {"address": "ada@example.org"} | choices, "application/json").status_code == 200
    return re.search(r"http\S+", inbox.pop().get_content())[0]


def subscribe(researcher, inbox, **choices):
    assert "now goes to ada@example.org" in researcher.opens(ask_for_link(researcher, inbox, **choices))


def test_a_user_is_asked_once_to_reconnect_each_time_that_the_portal_loses_its_way_in(ada, inbox):
    subscribe(ada, inbox)
    ada.waits_for(ada.submits("sleep 600"), "running")
    for times in (1, 2):
        Cluster.objects.update(is_local=False)  # So that there is no way to log in.
        access.pool.close()
        work()
        work()
        assert inbox.subjects() == ["Reconnect GPU to follow your jobs"] * times
        assert "http://testserver/clusters/" in inbox[-1].get_content()
        reconnected.send(None, registration=ada.registration)


def test_nothing_is_sent_until_the_user_has_confirmed_the_address(ada, eve, inbox):
    link = ask_for_link(ada, inbox)
    assert eve.get(link).status_code == ada.get(link[:-2]).status_code == 400
    ada.reviewed(ada.submits("true"))
    assert inbox.subjects() == []
    ask_for_link(ada, inbox, address="other@example.org")
    assert ada.get(link).status_code == 400


def test_each_event_is_told_once_and_a_failure_with_its_diagnosis(ada, inbox):
    subscribe(ada, inbox, on_start=True)
    job = ada.waits_for(ada.submits("until [ -e go ]; do sleep 0.05; done; gromacz", name="é <b>"), "running")
    row = Job.objects.get()
    assert lifecycle.move(row, "queued") and lifecycle.move(row, "running")
    assert inbox.subjects() == ["Started: é <b>"]
    (folder_of(job) / "go").touch()
    ada.reviewed(job)
    assert inbox.subjects() == inbox.subjects() == ["Started: é <b>", "Failed: é <b>"]
    body = inbox[1].get_content()
    assert "gromacz: command not found" in body and f"http://testserver/jobs/{job['id']}/" in body


def test_a_user_who_wants_only_failures_gets_only_those(ada, inbox):
    subscribe(ada, inbox, on_end=False)
    for script in ("true", "false"):
        ada.reviewed(ada.submits(script))
    assert inbox.subjects() == ["Failed: test"]


def test_a_message_waits_for_a_mail_server_that_is_in_trouble(ada, inbox):
    subscribe(ada, inbox)
    inbox.reply = "451 Try later"
    ada.reviewed(ada.submits("true"))
    assert inbox.subjects() == []
    inbox.reply = "250 OK"
    assert Notice.objects.filter(next_action_at__gt=timezone.now()).update(next_action_at=timezone.now()) == 1
    assert inbox.subjects() == ["Completed: test"]


def test_links_are_rationed_and_a_portal_without_mail_says_so(ada, inbox, settings):
    statuses = [ada.patch(URL, {"address": f"{n}@example.org"}, "application/json").status_code for n in range(6)]
    assert statuses == [200] * 5 + [429]
    settings.EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
    assert "PORTAL_EMAIL_URL" in ada.opens("/notifications/")
