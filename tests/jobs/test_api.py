from django.core.management import call_command
from django.test import Client


def test_a_repeated_key_gives_the_same_job_to_the_same_user_only(ada, eve):
    first, again, others = (user.submits("true", headers={"Idempotency-Key": "k"}) for user in (ada, ada, eve))
    assert first["id"] == again["id"] != others["id"]
    assert (first["state"], first["scheduler_id"], first["directory"]) == ("staging", None, None)


def test_jobs_are_listed_newest_first_and_filtered(ada):
    done, waiting = ada.runs("true", name="Water box"), ada.submits("true", name="ice")

    def names(query):
        return [job["name"] for job in ada.get(f"/api/v1/jobs/?{query}").json()["results"]]

    assert names("") == names("cluster=gpu") == ["ice", "Water box"]
    assert names("state=completed") == names("search=wAter") == names(f"search={done['scheduler_id']}") == ["Water box"]
    assert names("page_size=1") == names(f"search={waiting['id']}") == ["ice"]
    assert names("cluster=other") == []
    assert ada.get("/api/v1/jobs/?state=done").status_code == 400


def test_output_is_empty_until_there_is_some_and_honours_range(ada):
    job = ada.submits("echo 0123456789")
    assert ada.reads(job) == ""
    ada.waits_for(job)
    part = ada.get(f"/api/v1/jobs/{job['id']}/output/", headers={"Range": "bytes=2-4", "Accept": "text/plain"})
    assert (part.status_code, part.getvalue(), part["Content-Range"]) == (206, b"234", "bytes 2-4/11")
    assert ada.reads(job, stream="stderr") == ""


def test_reload_returns_once_the_scheduler_has_been_asked(ada):
    job = ada.waits_for(ada.submits("sleep 60"), "running")
    ada.asks("cancel", job)
    assert ada.post("/api/v1/jobs/reload/").status_code == 204
    assert ada.sees(job)["checked_at"] > job["checked_at"]


def test_an_ended_job_cannot_be_held_and_cancelling_it_changes_nothing(ada):
    job = ada.runs("true")
    assert ada.asks("hold", job).status_code == 409
    assert ada.asks("cancel", job).json()["state"] == "completed"


def test_nobody_can_list_or_wait_for_anothers_job(ada, eve):
    job = ada.submits("true")
    assert eve.get("/api/v1/jobs/").json()["count"] == 0
    assert eve.sends("true", after=[job["id"]]).json() == {"after": {"0": ["You have no job with this id."]}}


def test_a_bad_token_is_401(db):
    assert Client().get("/api/v1/jobs/", headers={"Authorization": "Bearer nonsense"}).status_code == 401


def test_the_schema_is_valid_and_complete(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/jobs/{id}/output/" in Client().get("/api/v1/schema/?format=json").json()["paths"]


def test_every_error_is_json_with_a_code(ada):
    for url in ("nope/", "jobs/x/", "jobs/?page=9", "clusters/none/files/"):
        assert ada.get(f"/api/v1/{url}").json()["code"] == "not_found"
