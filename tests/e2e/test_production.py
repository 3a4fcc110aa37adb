"""PostgreSQL and Redis, with the web server, a worker and beat as separate processes."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import lab, needs, processes
from tests.support.waiting import until


@pytest.fixture
def production(tmp_path):
    needs.lab("slurm")
    with processes.postgres() as database, processes.redis(tmp_path) as broker:
        with processes.Portal(tmp_path, PORTAL_DATABASE_URL=database.url, PORTAL_BROKER_URL=broker.url) as portal:
            portal.run("manage", "migrate")
            portal.import_site(lab.site(stage_root=lab.new_stage_root()))
            portal.serve()
            yield portal
        assert "Traceback" not in portal.logs()


def test_a_job_sent_ten_times_at_once_waits_for_a_worker_and_then_runs_once(production):
    api = production.api("bob")
    body = {
        "cluster": "gpu",
        "application": "gpuserial",
        "name": "soma",
        "script": "print(sum(map(int, open('input'))))",
    }

    def send(_):
        return api.post(
            "jobs/", data=body, files={"files": ("input", "1\n2\n3\n4\n10\n")}, headers={"Idempotency-Key": "k"}
        )

    with ThreadPoolExecutor(10) as threads:
        [job_id] = {answer.json()["id"] for answer in threads.map(send, range(10))}
    assert [job["state"] for job in api.get("jobs/").json()["results"]] == ["staging"]

    production.start("worker")
    production.start("beat")
    job = until(lambda: (job := api.get(f"jobs/{job_id}/").json())["ended_at"] and job)
    assert (job["state"], job["exit_code"]) == ("completed", 0)
    assert (
        Path(job["directory"], f"o.{job['scheduler_id']}").read_text()
        == api.get(f"jobs/{job_id}/output/").text
        == "20\n"
    )
    assert list((production.folder / "data/uploads").iterdir()) == []
