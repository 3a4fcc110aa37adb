"""PostgreSQL and Redis, with the very commands that docker-compose.yml names. No Docker engine is involved."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml

from tests.support import lab, needs, processes
from tests.support.waiting import until

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"
DOT_ENV = {"PORTAL_HOST": "portal.example.org", "PORTAL_LOG_FORMAT": "json", "PORTAL_METRICS_TOKEN": "watch"}
AS_THE_PROXY = {"Host": "portal.example.org", "X-Forwarded-Proto": "https"}


@pytest.fixture(scope="module")
def services():
    """As Compose itself reads and validates them."""
    command = [needs.docker_compose(), "--file", COMPOSE_FILE, "config"]
    config = subprocess.run(command, env=DOT_ENV, capture_output=True, check=True)
    return yaml.safe_load(config.stdout)["services"]


@pytest.fixture
def production(tmp_path, services):
    needs.lab("slurm")
    with processes.postgres() as database, processes.redis(tmp_path) as broker:
        portal = processes.Portal(tmp_path)
        on_this_machine = {
            "postgres://portal@postgres/portal": database.url,
            "redis://redis:6379/0": broker.url,
            "/database-secret": str(tmp_path),
            services["proxy"]["networks"]["default"]["ipv4_address"]: "127.0.0.1",
            "0.0.0.0": "127.0.0.1",
            "8000": str(portal.port),
        }

        def localised(words):
            for old, new in on_this_machine.items():
                words = [word.replace(old, new) for word in words]
            return words

        portal.command_of = lambda name: localised(services[name]["command"])
        environment = services["web"]["environment"]
        portal.environment |= dict(zip(environment, localised(environment.values()), strict=True))
        with portal:
            subprocess.run(
                services["database-password"]["entrypoint"] + portal.command_of("database-password"), check=True
            )
            portal.run(*portal.command_of("migrate"))
            portal.import_site(lab.site(stage_root=lab.new_stage_root()))
            health_check = [sys.executable, *localised(services["web"]["healthcheck"]["test"][2:])]
            portal.gateway(*portal.command_of("gateway")[1:])
            web = portal.start(*portal.command_of("web"))
            web.wait_until(lambda: subprocess.run(health_check, capture_output=True).returncode == 0)
            yield portal
        assert "Traceback" not in portal.logs()


def test_a_job_sent_ten_times_at_once_waits_for_a_worker_and_then_runs_once(production):
    api = production.api(lab.BOB, headers=AS_THE_PROXY)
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
    examined = production.run("doctor", check=False)
    assert (examined.returncode, examined.stdout.count("FAULT")) == (1, 1), examined.stdout
    assert "Start `hpcportal worker` and `hpcportal beat`." in examined.stdout

    worker = production.start(*production.command_of("worker"))
    production.start(*production.command_of("beat"))
    job = until(lambda: (job := api.get(f"jobs/{job_id}/").json())["ended_at"] and job)
    assert (job["state"], job["exit_code"]) == ("completed", 0)
    assert (
        Path(job["directory"], f"o.{job['scheduler_id']}").read_text()
        == api.get(f"jobs/{job_id}/output/").text
        == "20\n"
    )
    assert list((production.folder / "data/uploads").iterdir()) == []

    assert "FAULT" not in production.run("doctor").stdout
    logged = [json.loads(line) for line in worker.log.read_text().splitlines() if line.startswith("{")]
    assert [line["state"] for line in logged if line.get("job") == job_id][-1] == "completed"
    metrics = httpx.get(f"{production.url}/metrics", headers={"Authorization": "Bearer watch"}).text
    assert 'hpcportal_jobs{cluster="gpu",state="completed"} 1.0' in metrics
    assert "hpcportal_workers 1.0" in metrics and 'hpcportal_gateway_up{address="this machine"} 1.0' in metrics
    assert "no issues" in production.run("manage", "check", "--deploy", "--fail-level", "WARNING").stdout


def sql(database, statement):
    return subprocess.check_output([needs.postgres_bin() / "psql", "-qAtc", statement, database.url], text=True)


def statuses(portal, count):
    with ThreadPoolExecutor(count) as threads:
        return set(threads.map(lambda _: httpx.get(f"{portal.url}/healthz", timeout=60).status_code, range(count)))


@contextmanager
def jobs_locked(database):
    """Requests that have to wait fill the pool."""
    with psycopg.connect(database.url) as connection:
        connection.execute("LOCK jobs_job")
        yield


def waiting(database):
    return int(sql(database, "SELECT count(*) FROM pg_locks WHERE NOT granted"))


def test_no_request_fails_once_the_database_is_back_from_a_restart(tmp_path):
    with processes.postgres() as database, processes.Portal(tmp_path, PORTAL_DATABASE_URL=database.url) as portal:
        portal.serve()
        with ThreadPoolExecutor() as threads, jobs_locked(database):
            rush = threads.submit(statuses, portal, 24)
            until(lambda: waiting(database) >= 8)
        assert rush.result() == {200}
        others = "pg_stat_activity WHERE client_port > 0 AND pid <> pg_backend_pid()"
        assert sql(database, f"SELECT pg_terminate_backend(pid) FROM {others}").count("t") >= 8
        assert statuses(portal, 1) == {200}


# While the pool is full, it gives up on a request at once, and says so.
IMPATIENT_POOL = """
from psycopg_pool import ConnectionPool, PoolTimeout
wait = ConnectionPool.getconn
def getconn(pool):
    stats = pool.get_stats()
    try:
        return wait(pool, 0.1 if stats["pool_size"] == pool.max_size and not stats["pool_available"] else None)
    except PoolTimeout:
        print("The pool timed out.", flush=True)
        raise
ConnectionPool.getconn = getconn
"""


def test_requests_wait_for_their_turn_while_all_connections_are_busy(tmp_path):
    with processes.postgres() as database:
        two = {"PORTAL_DATABASE_URL": database.url, "PORTAL_WEB_THREADS": "1", "PORTAL_WORKER_THREADS": "1"}
        with processes.Portal(tmp_path, prelude=IMPATIENT_POOL, **two) as portal:
            portal.serve()
            with ThreadPoolExecutor() as threads, jobs_locked(database):
                rush = threads.submit(statuses, portal, 5)
                until(lambda: waiting(database) == 2)
                before = portal.logs().count("The pool timed out.")
                until(lambda: portal.logs().count("The pool timed out.") > before + 20)
            assert rush.result() == {200}
