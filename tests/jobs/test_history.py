import csv
import io
import os
import re
import shutil
from datetime import UTC, datetime

import pytest

from jobs.history import export, filters
from jobs.models import Job
from tests.support.researcher import folder_of, text_of


def names(researcher, query):
    return sorted(job["name"] for job in researcher.get(f"/api/v1/jobs/?{query}").json()["results"])


def act(researcher, action, *jobs):
    body = {"action": action, "jobs": [job["id"] for job in jobs]}
    return [each["problem"] for each in researcher.post("/api/v1/jobs/bulk/", body, "application/json").json()]


@pytest.mark.parametrize("few", [1, 500])
def test_jobs_are_found_by_name_id_script_queue_and_day(ada, monkeypatch, few):
    monkeypatch.setattr(filters, "FEW", few)
    ada.submits("#!/bin/sh\nGROMACS 100% é", name="Água 1", queue="media")
    ada.submits("true", name="mais água")
    Job.objects.filter(name="mais água").update(scheduler_id="77", created_at=datetime(2020, 2, 29, 23, 59, tzinfo=UTC))
    expected = {
        "starts=áGUA": ["Água 1"],
        "starts=77": ["mais água"],
        "search=gua": ["mais água", "Água 1"],
        "search=gromacs": [],
        "text=gromacs 100%25 é": ["Água 1"],
        "text=gr_macs": [],
        "queue=media": ["Água 1"],
        "since=2020-02-29&until=2020-02-29": ["mais água"],
    }
    assert {query: names(ada, query) for query in expected} == expected
    page = ada.opens(re.search(r'hx-get="([^"]+inside=1)"', ada.opens("/jobs/?search=gromacs"))[1])
    assert "Água 1" in page and "mais água" not in page


def test_many_jobs_are_cancelled_at_once_and_another_users_are_not(ada, eve):
    jobs = [ada.submits("true"), ada.submits("true"), eve.submits("true")]
    assert act(ada, "cancel", *jobs) == [None, None, "You have no job with this id."]
    assert (names(ada, "state=cancelled"), names(eve, "state=staging")) == (["test", "test"], ["test"])
    page = text_of(ada.post("/jobs/act/", {"action": "hold", "jobs": [jobs[0]["id"], "junk"]}, follow=True))
    assert "Not done for 1 job. Only a job that waits" in page


def test_removing_takes_an_ended_job_off_the_list_and_its_folder_only_if_asked(ada):
    kept, deleted, active = ada.runs("true"), ada.runs("true"), ada.submits("true")
    assert ada.delete(f"/api/v1/jobs/{kept['id']}/").status_code == 204
    assert act(ada, "remove_with_folder", deleted, active) == [None, "Only a job that has ended can be removed."]
    assert (folder_of(kept).exists(), folder_of(deleted).exists()) == (True, False)
    assert (len(names(ada, "")), ada.get(f"/jobs/{kept['id']}/").status_code) == (1, 404)


def test_a_folder_that_was_run_in_place_or_is_another_jobs_by_now_is_never_deleted(ada):
    staged = ada.runs("true")
    in_place = ada.runs("true", workdir=staged["directory"])
    assert act(ada, "remove_with_folder", in_place) == [None]
    assert "Another job has run" in act(ada, "remove_with_folder", staged)[0]

    first = ada.runs("true", name="reused")
    shutil.rmtree(folder_of(first))
    second = ada.runs("true", name="reused")
    assert act(ada, "remove_with_folder", first) == [None]
    assert folder_of(staged).exists() and folder_of(second).exists()


def test_a_folder_goes_with_its_job_only_together_with_that_jobs_continuation(ada):
    job = ada.runs("true")
    continuation = ada.waits_for(ada.asks("continue", job).json())
    assert act(ada, "remove_with_folder", job) != [None]
    assert act(ada, "remove_with_folder", job, continuation) == [None, None]
    assert not folder_of(job).exists()


def test_a_folder_that_a_waiting_job_needs_is_not_deleted(ada):
    awaited, source = ada.runs("true"), ada.runs("touch data")
    dependant = ada.submits("true", after=[awaited["id"]], file_paths=[f"{source['directory']}/data"])
    Job.objects.filter(pk=dependant["id"]).update(state="held")
    assert all("still needs it" in problem for problem in act(ada, "remove_with_folder", awaited, source))


def test_the_last_of_a_line_of_continuations_takes_the_folder_with_it(ada):
    job = ada.runs("true")
    continuation = ada.waits_for(ada.asks("continue", job).json())
    assert act(ada, "remove", job) == act(ada, "remove_with_folder", continuation) == [None]
    assert not folder_of(job).exists()


def test_stage_folders_are_listed_by_size_or_age_and_a_busy_one_is_not_deleted(ada):
    small, large = ada.runs("true", name="small"), ada.runs("head -c 500000 /dev/urandom >data", name="large")
    for path in (folder_of(small), *folder_of(small).rglob("*")):
        os.utime(path, (0, 0), follow_symlinks=False)
    for sort, order in (("size", [large, small]), ("age", [small, large])):
        rows = ada.get(f"/api/v1/clusters/gpu/stage-folders/?sort={sort}").json()["results"]
        assert [row["job"] for row in rows] == [job["id"] for job in order]
    ada.submits("true", file_paths=[f"{large['directory']}/data"])
    for job in (small, large):
        ada.post("/clusters/gpu/stage-folders/", {"paths": job["directory"]})
    assert (folder_of(small).exists(), folder_of(large).exists()) == (False, True)


def test_in_the_export_a_name_stays_text(ada, eve, monkeypatch):
    monkeypatch.setattr(export, "BATCH", 3)
    expected = {"=1+1": "'=1+1", "@x": "'@x", "a;-2+3": "a;'-2+3", 'é, "b"': 'é, "b"'}
    for name in expected:
        ada.submits("true", name=name)
    eve.submits("true")
    for url in ("/jobs/export/", "/api/v1/jobs/export/"):
        rows = list(csv.DictReader(io.StringIO(ada.get(url).getvalue().decode("utf-8-sig"))))
        assert [row["name"] for row in rows[::-1]] == list(expected.values())


def test_a_removed_job_comes_back_when_its_key_is_sent_again(ada):
    job = ada.runs("true", headers={"Idempotency-Key": "k"})
    ada.delete(f"/api/v1/jobs/{job['id']}/")
    assert ada.sees(ada.submits("true", headers={"Idempotency-Key": "k"}))["id"] == job["id"]
