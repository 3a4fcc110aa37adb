"""Who sees what. On this machine all logins are one Unix user, so test_files.py has what concerns files."""

import re

import pytest
from django.db import transaction
from django.template.loader import render_to_string

from accounts import audit
from accounts.models import User
from clusters.auth import joining
from clusters.models import Registration
from colleagues import tasks
from colleagues.models import Share
from jobs.models import Job
from portal.operations import withdrawals
from tests.support.forms import SubmitForm
from tests.support.researcher import Researcher, folder_of
from tests.support.sharing import ends, shares, titles_shared_with, tries_to_share

TABS = ("tasks", "results", "stdout", "stderr", "files", "script", "usage")
ROUTES = ("", "results/", "results/export/", "curves/?task=1", "pictures/", "output/")


def all_of(share):
    pages = [f"/shared/{share}/{end}" for end in ("results.csv", "pictures/", *(f"?tab={tab}" for tab in TABS))]
    return pages + [f"/api/v1/shared/{share}/{route}" for route in ROUTES]


def home_of(user):
    return render_to_string("colleagues/_on_home.html", {"request": {"user": user}}).strip()


def test_a_reader_sees_a_whole_sweep_but_no_secret_until_it_is_ended(ada, eve, ivo):
    Registration.objects.filter(user=ada.user).update(setup_lines="export FROM_SETUP=hunter1")
    script = "#SBATCH -o log.%a\necho accuracy=$rate; [[ $rate != 0.5 || -e again ]] || { touch again; exit 1; }"
    sweep = ada.submits(script, sweep="rate\n0.5\n0.9", environment={"TOKEN": "hunter2"}, note="hunter3")
    ada.results_of(sweep)
    share = shares(ada, job=sweep["id"], user="eve")
    ada.results_of(retry := ada.goes_on("retry", sweep))
    assert shares(ada, job=retry["id"], user="eve") == share
    assert "Shared with eve" in ada.opens(retry)
    assert ("test" in home_of(eve.user), home_of(ivo.user), home_of(ada.user)) == (True, "", "")

    for url in all_of(share):
        text = (answer := eve.get(url)).getvalue().decode()
        assert answer.status_code == 200, url
        assert not any(secret in text for secret in ("hunter", "portal_marker", f'"/jobs/{retry["id"]}')), url
        assert ivo.get(url).status_code == 404, url
    rows = eve.get(f"/api/v1/shared/{share}/results/export/?sort=-accuracy").text.splitlines()[1:]
    assert [(row.split(",")[1], row.split(",")[-1]) for row in rows] == [("completed", "0.9"), ("completed", "0.5")]
    assert "touch again" in eve.opens(f"/shared/{share}/?tab=script")
    assert "accuracy=0.9" in eve.opens(f"/shared/{share}/?tab=stdout&task=2")
    assert home_of(eve.user) == ""
    assert eve.delete(f"/api/v1/shares/{share}/").status_code == eve.post(f"/shares/{share}/end/").status_code == 404
    assert tries_to_share(eve, job=sweep["id"], user="ivo").status_code == 404

    ada.post(f"/shares/{share}/end/")
    assert {eve.get(url).status_code for url in all_of(share)} == {404}


def test_what_a_job_prints_of_its_variables_is_in_no_result_or_diagnosis_of_a_reader(ada, eve):
    Registration.objects.filter(user=ada.user).update(setup_lines="export CODE=424243")
    script = """for i in 1 2; do env | grep -E '^(PIN|CODE)='; echo "GET /?key=$TOKEN retries=$i"; done
        echo "{\\"env\\": {\\"PIN\\": $PIN}}"; echo "step=$STEP loss=1"; $TOKEN"""
    environment = {"TOKEN": "hunter2", "PIN": "424242", "STEP": "424244"}
    sweep, single = (ada.submits(script, environment=environment, **more) for more in ({"sweep": "n\n1"}, {}))
    step = {"application": "script", "script": script, "environment": environment}
    body = {"cluster": "gpu", "name": "Study", "steps": {"only": step}}
    pipeline = ada.post("/api/v1/pipelines/", body, "application/json").json()
    for job in (sweep, single, {"id": pipeline["steps"][0]["job"]}):
        ada.results_of(job)
        ada.reviewed(job)
    assert {"PIN", "CODE", "env.PIN"} <= ada.sees(single)["results"].keys()
    assert "hunter2" in ada.sees(single)["diagnosis"]["message"]

    of_sweep, of_single = (shares(ada, job=job["id"], user="eve") for job in (sweep, single))
    urls = [f"/shared/{of_sweep}/?curve={name}&x=n&y={name}" for name in ("PIN", "retries")]
    urls += [f"/shared/{shares(ada, pipeline=pipeline['id'], user='eve')}/", f"/api/v1/shared/{of_single}/curves/"]
    for url in (*urls, *all_of(of_sweep), *all_of(of_single)):
        if not any(word in url for word in ("stdout", "stderr", "output")):  # Her own login reads those.
            assert not re.search("hunter2|42424[234]", eve.get(url).text), url
    assert eve.get(f"/api/v1/shared/{of_single}/").json()["job"]["results"] == {"retries": 2, "loss": 1}
    assert eve.get(f"/api/v1/shared/{of_single}/curves/").json()["curves"]["retries"]["points"][-1][1] == 2
    assert eve.get(f"/api/v1/shared/{of_sweep}/results/?where=PIN>4").json()["code"] == "no_such_column"


def test_a_shared_workflow_opens_on_its_steps_without_their_logs(ada, eve, failed_workflow):
    share = shares(ada, job=failed_workflow["id"], user="eve")
    page, job = eve.opens(f"/shared/{share}/"), eve.get(f"/api/v1/shared/{share}/").json()["job"]
    assert "RNA:ALIGN" in page and "2 / 3" in page
    assert not any(text in page + str(job) for text in ("gave no results", "no reads", "tab=script"))
    assert (job["workflow"]["steps"][0]["counts"], job["script"]) == ({"completed": 2, "failed": 1}, None)


@pytest.fixture
def job(ada):
    return ada.submits("true")["id"]


@pytest.mark.parametrize(
    ("whose", "change"), [("eve", {"home": None}), ("eve", {"is_active": False}), ("ada", {"is_active": False})]
)
def test_a_login_that_is_unproven_or_revoked_counts_for_nothing(ada, eve, job, whose, change):
    made = [shares(ada, job=job, user="eve"), shares(ada, job=job, group="eve")]
    assert titles_shared_with(eve) == ["test", "test"]
    Registration.objects.filter(login=whose).update(**change)
    assert titles_shared_with(eve) == []
    assert {eve.get(f"/shared/{share}/").status_code for share in made} == {404}


def test_bad_requests_to_share_are_refused(ada, job):
    for body in ({}, {"user": "ada"}, {"user": "-x"}, {"user": "a\nb"}, {"user": "eve", "group": "eve"}):
        assert tries_to_share(ada, job=job, **body).status_code == 400, body
    assert "has no user" in ada.post(f"/jobs/{job}/share/", {"kind": "user", "name": "$(x)"}).text
    Job.objects.update(kind="web")
    assert tries_to_share(ada, job=job, user="eve").json()["code"] == "cannot_share"
    assert not Share.objects.exists()


def test_removing_a_job_ends_its_shares(ada, eve, job):
    shares(ada, job=job, user="eve")
    Job.objects.update(is_removed=True)
    assert titles_shared_with(eve) == []
    tasks.wake_due()
    assert not Share.objects.exists()


def test_a_pipeline_is_shared_with_its_steps_and_no_other_job(ada, eve, job):
    steps = {name: {"application": "script", "script": f"echo {name}-text"} for name in ("first", "second")}
    body = {"cluster": "gpu", "name": "Study", "steps": steps}
    pipeline = ada.post("/api/v1/pipelines/", body, "application/json").json()
    share = ada.post(f"/pipelines/{pipeline['id']}/share/", {"kind": "group", "name": "eve"}).url.split("/")[2]
    assert eve.opens(f"/shared/{share}/").count(f"/shared/{share}/steps/second/") == 2  # In the graph and the table.
    assert "second-text" in eve.opens(f"/shared/{share}/steps/second/?tab=script")
    assert "first-text" in eve.get(f"/api/v1/shared/{share}/?step=first").json()["job"]["script"]
    assert "first, second" in eve.get(f"/api/v1/shared/{share}/results/?step={job}").json()["detail"]


def test_a_class_runs_a_template_as_themselves_in_folders_of_their_own(ada, eve, home):
    for name in ("data", "gone"):
        (home / name).write_text("1")
    values = {"environment": {"TOKEN": "hunter2"}, "workdir": str(home), "file_paths": ["data", "gone"]}
    template = ada.submits("cat data", route="templates/", title="Lab 1", tags=["hunter3"], **values)
    share = shares(ada, template=template["id"], group="eve")
    (home / "gone").unlink()

    page, content = eve.opens(f"/shared/{share}/"), eve.get(f"/api/v1/shared/{share}/").json()
    assert f"You cannot read {home}/gone on" in page and "Fill in: TOKEN" in page and "hunter" not in page
    assert "tags" not in content["submission"]
    assert (content["submission"]["environment"], len(content["remarks"])) == ({"TOKEN": ""}, 2)
    form = SubmitForm.at(eve, f"/shared/{share}/")
    ran = eve.waits_for(form.submit(file_picks=form.values["file_picks"][:1]))
    assert (eve.reads(ran), folder_of(ran) == home, ada.user.jobs.count()) == ("1", False, 0)


def test_joining_two_accounts_keeps_their_shares(ada, eve, cluster, home, job):
    twin = Researcher.local("twin", cluster, home)
    Registration.objects.filter(user=twin.user).update(login="ada")
    User.objects.update(is_local=False)
    copies = [Job.objects.get(pk=each.submits("true", name="shell")["id"]) for each in (twin, ada)]
    for copy in copies:
        copy.row().update(kind="shell", idempotency_key=f"\t{copy.registration_id} 7 today")
    for pk in (job, str(copies[1].pk)):
        shares(ada, job=pk, user="eve")
    joining.join(*(User.objects.get(pk=each.user.pk) for each in (twin, ada)))
    assert titles_shared_with(eve) == ["shell", "test"]
    assert twin.get("/api/v1/shares/").json()["count"] == 2


def test_a_restore_brings_back_no_share_that_has_ended(
    ada, job, settings, tmp_path, django_capture_on_commit_callbacks
):
    settings.DATA_DIR = tmp_path
    template = ada.submits("true", route="templates/", title="Lab 1")["id"]
    ended, _kept = (shares(ada, job=job, user=name) for name in ("eve", "ivo"))
    shares(ada, template=template, user="eve")
    audit.record("key_rotated")
    with transaction.atomic():  # The time between the backup and the loss.
        with django_capture_on_commit_callbacks(execute=True):
            ends(ada, ended)
            ada.delete(f"/api/v1/templates/{template}/")
        transaction.set_rollback(True)
    assert Share.objects.count() == 3
    withdrawals.repeat()
    assert [share.name for share in Share.objects.all()] == ["ivo"]
