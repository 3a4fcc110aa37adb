import pytest
from django.core import mail
from django.template.loader import render_to_string
from django.test import Client
from django.utils import timezone

from accounts.models import User
from colleagues import tasks
from colleagues.help import asking
from colleagues.models import HelpRequest
from jobs import chains
from jobs.models import Job
from portal.models import Centre
from tests.support.forms import SubmitForm
from tests.support.researcher import folder_of
from tests.support.waiting import free_port

ADMIN = "/admin/colleagues/helprequest/"


@pytest.fixture(autouse=True)
def _support(db):
    Centre.objects.create(support_contact="help@centre.test")


def draft_of(user, job, **query):
    return user.get(f"/api/v1/jobs/{job['id']}/help/", query).json()


def asks(user, job, draft=None, **body):
    return user.asks("help", job, **{"draft": (draft or draft_of(user, job))["draft"], "message": "Why?"} | body)


def deliver():
    HelpRequest.objects.exclude(next_action_at=None).update(next_action_at=timezone.now())
    tasks.mail_requests()


def test_staff_get_exactly_what_was_shown_of_a_failed_task_less_what_was_left_out(ada):
    script = 'echo "out $n"; echo "<b>err $n" >&2; exit $n # private'
    sweep = ada.reviewed(ada.submits(script, sweep="n\n0\n3", environment={"TOKEN": "hunter2"}))
    url = f"/jobs/{sweep['id']}/help/"
    page = ada.get(url).text
    assert all(text in page for text in ("task: 2", "out 3", "&lt;b&gt;err 3", "# private", "help@centre.test"))
    for file in folder_of(sweep).glob("o.*"):
        file.write_text("written later")
    form = SubmitForm(ada, page.replace('<form method="post">', '<form id="submit" action="">'))
    values = form.values | {"message": "Why 3?", "parts": [name for name in form.values["parts"] if name != "script"]}
    for _click in range(2):
        assert "was sent" in ada.post(url, values, follow=True).text
    deliver()

    staff = Client()
    staff.force_login(helper := User.objects.create_user("helper", is_staff=True))
    sent, [letter] = HelpRequest.objects.get(), mail.outbox
    assert letter.to == ["help@centre.test"]
    assert all(text in letter.body for text in sent.parts.values())
    for text in (letter.body, staff.get(f"{ADMIN}{sent.pk}/change/").text):
        assert all(each in text for each in ("Why 3?", "out 3", "err 3", "TOKEN"))
        assert not any(each in text for each in ("private", "hunter2", "written later"))
    assert "<b>" not in text
    assert str(sent.pk) in render_to_string("colleagues/_on_home.html", {"request": {"user": helper}})
    staff.post(f"{ADMIN}{sent.pk}/change/", {"answer": "It exits with n."})
    assert "It exits with n." in ada.opens(sent.get_absolute_url())
    assert ada.get(f"/api/v1/help-requests/{sent.pk}/").json()["state"] == "closed"


def parts_of(user, job):
    return {part["name"]: part["text"] for part in draft_of(user, job)["parts"]}


def test_a_sweep_is_described_as_its_chain_stands(ada):
    sweep = ada.reviewed(ada.submits("[[ -e ok.$n || $n == 1 ]]", sweep="n\n1\n2\n3"))
    for mended, task, diagnosis in ((2, 3, "1 of 3 tasks failed."), (3, 3, "All 3 tasks completed.")):
        (folder_of(sweep) / f"ok.{mended}").touch()
        latest = chains.latest(Job.objects.get(pk=sweep["id"]))
        ada.reviewed(ada.goes_on("retry", {"id": latest.pk}))
        assert (draft_of(ada, sweep)["task"], parts_of(ada, sweep)["diagnosis"]) == (task, diagnosis)
    asks(ada, sweep)
    assert "Your request for help" in ada.opens(sweep)


def test_of_a_workflow_the_fields_and_the_failed_steps_log_are_sent_and_not_the_portals_script(ada, failed_workflow):
    parts = parts_of(ada, failed_workflow)
    assert "script" not in parts and "config: reads=a.fq" in parts["request"]
    assert parts["steps"].startswith("step: RNA:ALIGN (b (2))\nid: 72\n") and parts["steps"].endswith("\nno reads")


def test_a_request_outlasts_the_mail_server_and_one_that_is_withdrawn_is_erased(ada, eve, settings, admin_client):
    job, working = ada.submits("true"), settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    _kept, withdrawn = (asks(ada, job, message=text).json()["id"] for text in ("Kept", "Withdrawn"))
    deliver()
    assert eve.delete(f"/api/v1/help-requests/{withdrawn}/").status_code == 404
    ada.post(f"/help-requests/{withdrawn}/withdraw/")
    settings.EMAIL_BACKEND = working
    deliver()
    deliver()
    assert [letter.body.split()[0] for letter in mail.outbox] == ["Kept"]
    assert HelpRequest.objects.values_list("message", "parts").get(pk=withdrawn) == ("", {})
    assert withdrawn not in admin_client.get(ADMIN).text


def test_only_a_jobs_own_draft_is_sent_and_only_so_often(ada):
    job, other = ada.submits("true"), ada.submits("false")
    for draft in (draft_of(ada, other), {"draft": "made:up"}):
        assert asks(ada, job, draft).json()["code"] == "bad_draft"
    assert "My long story" in ada.post(f"/jobs/{job['id']}/help/", {"draft": "old", "message": "My long story"}).text
    assert asks(ada, job, leave_out=["job"]).status_code == 400
    for _ in range(asking.MOST_AN_HOUR):
        ada.delete(f"/api/v1/help-requests/{asks(ada, job).json()['id']}/")
    refusal = asks(ada, job)
    assert (refusal.status_code, "Retry-After" in refusal) == (429, True)


def test_one_can_ask_without_the_cluster_and_without_a_support_address(ada):
    job = ada.runs("echo hello")
    ada.user.registrations.update(is_active=False)
    Centre.objects.update(support_contact="https://tickets.centre.test/")
    draft = draft_of(ada, job)
    assert draft["problem"] and "stdout" not in [part["name"] for part in draft["parts"]]
    assert asks(ada, job, draft).json()["mail_to"] == ""
    deliver()
    assert not mail.outbox
