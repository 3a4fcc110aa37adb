import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import User
from clusters import access
from jobs import output
from jobs.models import Job
from tests.support.researcher import Researcher, folder_of, text_of, upload
from tests.support.waiting import until

FORM = "/submit/gpu/script/"
HTMX = {"HX-Request": "true"}


def job_behind(response):
    assert response.status_code == 302, text_of(response)
    return {"id": response.url.split("/")[2]}


def test_the_same_form_sent_twice_is_one_job_but_an_edited_one_is_another(ada):
    form = {"key": "k", "name": "twice", "script": "true"}
    first, again, edited = (job_behind(ada.post(FORM, values)) for values in (form, form, form | {"cpus": 2}))
    assert first == again != edited


def test_without_javascript_a_refused_form_keeps_its_uploads(ada):
    files = {"script_file": upload("job.sh", "cat input"), "new_files": [upload("input", "kept")]}
    page = text_of(ada.post(FORM, {"name": "x", "walltime_seconds": "3h", **files}))
    assert "allows a wall time of up to 2 h, not 3 h" in page
    kept = dict(re.findall(r'name="(\w+)"\s+value="(upload:[^"]+)"', page))
    assert ada.reads(ada.waits_for(job_behind(ada.post(FORM, {"name": "x", **kept})))) == "kept"


def test_one_users_upload_cannot_go_into_anothers_job(ada, eve):
    pick = re.search(r"upload:[\w-]+", text_of(ada.post("/submit/upload/", {"file": upload("secret", "x")})))[0]
    page = text_of(eve.post(FORM, {"name": "x", "script": "cat secret", "file_picks": pick}))
    assert "no longer on the portal" in page
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("field", "typed", "shown"),
    [
        ("walltime_seconds", "1,5 h", "up to 1 h 30 min"),
        ("walltime_seconds", "1:30", "could mean 1h30m or 1m30s"),
        ("memory_mb", "1,5 GB", "1.5 GB"),
        ("memory_mb", "4", "could mean 4G or 4M"),
    ],
)
def test_the_form_shows_how_it_reads_a_value(ada, field, typed, shown):
    assert shown in text_of(ada.post(f"{FORM}check/", {field: typed}))


def test_a_typed_script_is_not_said_to_have_windows_line_ends(ada):
    assert ada.sees(job_behind(ada.post(FORM, {"name": "x", "script": "#!/bin/sh\r\ntrue\r\n"})))["findings"] == []


def test_running_again_offers_the_same_script_request_and_inputs(ada):
    job = ada.runs("cat input", cpus=2, walltime_seconds=5400, files=[upload("input", "1")])
    page = ada.opens(f"/jobs/{job['id']}/again/")
    for expected in ("cat input</textarea>", 'name="cpus" value="2"', 'value="1h30m"'):
        assert expected in page
    assert re.search(r"data-name\s*>input<", page)


def test_the_log_is_followed_from_where_it_was_without_cutting_a_character(ada):
    job = ada.waits_for(
        ada.submits(r"printf '<a>\303'; until [ -e go ]; do sleep 0.05; done; printf '\251!'"), "running"
    )
    url = f"/jobs/{job['id']}/stdout/"
    first = until(
        lambda: re.search(r"(?s)<span>&lt;a&gt;</span>.*offset=(\d+)", ada.get(url, headers=HTMX).content.decode())
    )
    (folder_of(job) / "go").touch()
    ada.waits_for(job)
    rest = ada.opens(f"{url}?offset={first[1]}", **HTMX)
    assert rest.startswith("<span>é!</span>")
    assert "hx-get" not in rest


def test_a_long_log_shows_its_end(ada, monkeypatch):
    monkeypatch.setattr(output, "WINDOW", 10)
    job = ada.runs("seq 1000")
    for query in ("", "?offset=1", "?offset=99999"):
        assert "<span>\n999\n1000\n</span>" in ada.opens(f"/jobs/{job['id']}/stdout/{query}", **HTMX)


def test_monitoring_asks_no_cluster_and_no_more_queries_for_more_jobs(ada, monkeypatch):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            ada.opens("/jobs/")
            ada.get("/api/v1/jobs/")
        return len(captured)

    ada.runs("true")
    monkeypatch.delattr(access, "pool")
    for_one = queries()
    monkeypatch.undo()
    for _ in range(5):
        ada.runs("true")
    assert queries() == for_one


def test_an_administrator_sees_a_job_with_its_events_but_cannot_change_it(ada, cluster):
    job, admin = ada.runs("exit 3"), Researcher(User.objects.create_superuser("admin"), cluster)
    url = f"/admin/jobs/job/{job['id']}/change/"
    page = admin.opens(url)
    assert all(words in page for words in ("Failed with exit code 3.", "Staging", "Submitting"))
    assert admin.post(url, {"name": "other"}).status_code == 403


def test_running_again_keeps_the_name_of_an_uploaded_script(ada):
    page = ada.opens(f"/jobs/{ada.runs(script_file=upload('model.sh', 'basename $0'))['id']}/again/")
    name = re.search(r'name="script_name" value="([^"]+)"', page)[1]
    again = job_behind(ada.post(FORM, {"name": "x", "script": "basename $0", "script_name": name}))
    assert ada.reads(ada.waits_for(again)) == "model.sh\n"


def test_the_same_form_sent_ten_times_at_once_makes_one_job(transactional_db, ada):
    pick = re.search(r"upload:[\w-]+", text_of(ada.post("/submit/upload/", {"file": upload("input", "1")})))[0]
    browsers = [Researcher(ada.user, ada.cluster) for _ in range(10)]
    form = {"key": "k", "name": "x", "script": "true", "file_picks": pick}
    with ThreadPoolExecutor(10) as threads:
        urls = set(threads.map(lambda browser: browser.post(FORM, form).url, browsers))
    assert urls == {Job.objects.get().get_absolute_url()}
