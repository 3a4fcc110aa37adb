"""A session's user is told before it ends, and one that is idle is ended."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.db.models import F

from accounts import tokens
from clusters.models import Application
from jobs import tasks
from jobs.models import Job, Session, Subscription
from tests.support.launching import ON_A_SOCKET, AtOrigin, follow_sessions, offer
from tests.support.waiting import until


@pytest.fixture
def subjects(ada, mailoutbox):
    Subscription.objects.create(user=ada.user, address="ada@example.org", on_end=False, portal_url="https://p")

    def sent():
        follow_sessions()
        tasks.send_notices()
        return [message.subject for message in mailoutbox]

    return sent


def test_its_user_is_told_once_that_it_is_ready_after_a_wait_and_before_its_time_limit(ada, job, subjects, mailoutbox):
    assert not subjects() and "Save your work" not in ada.opens("/apps/")
    Job.objects.update(created_at=F("created_at") - timedelta(hours=1))
    assert subjects() == ["test is ready"]
    Job.objects.update(started_at=F("started_at") - timedelta(seconds=460))
    assert subjects() == subjects() == ["test is ready", "test is about to reach its time limit"]
    assert "https://p/apps/" in mailoutbox[1].body and "Save your work" in ada.opens("/apps/")


def test_the_agents_word_that_it_is_idle_reaches_its_user_each_time(ada, job, subjects):
    Session.objects.update(idle_seconds=3600)
    report = next(Path(job["directory"]).glob(".portal/*/web"))
    in_use = report.read_text()
    for times in (1, 2):
        report.write_text(in_use.replace("{", '{"idle_in": 590, '))
        assert subjects() == subjects() == ["test is idle, and is about to be ended"] * times
        assert "will be ended in 9 min" in ada.opens("/apps/")
        report.write_text(in_use)
        assert len(subjects()) == times and "will be ended" not in ada.opens("/apps/")


def test_an_idle_session_is_ended_with_all_that_it_started_but_a_busy_kernel_or_cpu_is_not_idle(ada, home):
    offer("lab", preset="jupyterlab", command=ON_A_SOCKET)
    offer("spinning", command=f"(while [[ -e {home}/kernels ]]; do :; done &); {ON_A_SOCKET}")
    offer(command=f"(setsid sleep 999 & echo $!); {ON_A_SOCKET}")
    Application.objects.update(web_idle_seconds=3)
    (home / "kernels").write_text('[{"execution_state": "idle"}, {"execution_state": "busy"}]')
    busy = [ada.once_ready(ada.launches(name)) for name in ("lab", "spinning")]
    idle = ada.waits_for(ada.launches())
    assert (idle["state"], idle["web"]["fault"]) == ("completed", "idle") and "it was idle" in idle["explanation"]
    until(lambda: not Path("/proc", ada.reads(idle).strip()).exists())
    assert [ada.sees(job)["web"]["state"] for job in busy] == ["ready", "ready"]
    (home / "kernels").unlink()
    assert [job["web"]["fault"] for job in ada.waits_for_all(*busy)] == ["idle", "idle"]


@pytest.mark.parametrize(("web", "by_itself_counts"), [({"preset": "jupyterlab"}, False), ({}, True)])
def test_what_a_chatty_page_asks_by_itself_is_no_sign_of_its_user(ada, web, by_itself_counts):
    offer(command=ON_A_SOCKET, **web)
    link = ada.link_to(ada.once_ready(ada.launches()))
    browser, script = AtOrigin(link), AtOrigin(link, Authorization=f"Bearer {tokens.issue(ada.user, 't')[0]}")
    browser.enters()
    assert browser.put("/lab/api/workspaces/default")._is_by_its_user is by_itself_counts
    opened = browser.get("/lab", headers={"Sec-Fetch-Dest": "document"})
    assert all(each._is_by_its_user for each in (opened, browser.post("/.hpcportal/in-use"), script.get("/api")))
