"""The jobs of a campaign, and the client that keeps asking until the portal has said yes."""

import time
from dataclasses import dataclass

import httpx

from tests.support import lab
from tests.support.waiting import until

SECONDS_BETWEEN_JOBS = 0.4


@dataclass
class Order:
    name: str
    login: str
    exit_code: int
    seconds: float
    cancel_after: float | None
    job_id: str = ""


def plan(random, prefix, count):
    return [
        Order(
            name=f"{prefix}-{number}",
            login=random.choice([lab.ALICE, lab.BOB]),
            exit_code=random.choice([0, 0, 0, 3]),
            seconds=round(random.uniform(0, 3), 1),
            cancel_after=random.uniform(0, 2) if random.random() < 0.1 else None,
        )
        for number in range(count)
    ]


def place(order, api, ledger, not_before):
    time.sleep(max(0, not_before - time.monotonic()))
    # The code is in an upload, so a job that lost its input ends wrongly.
    script = f"echo $SLURM_JOB_ID >>{ledger}/{order.name}\nsleep {order.seconds}\nexit $(cat code || echo 9)\n"
    body = {"cluster": "gpu", "application": "script", "name": order.name, "script": script}
    files, headers = {"files": ("code", str(order.exit_code))}, {"Idempotency-Key": order.name}
    order.job_id = insist(lambda: api.post("jobs/", data=body, files=files, headers=headers)).json()["id"]
    if order.cancel_after is not None:
        time.sleep(order.cancel_after)
        insist(lambda: api.post(f"jobs/{order.job_id}/cancel/"))


def insist(request):
    def attempt():
        try:
            answer = request()
        except httpx.TransportError:
            return None
        assert not answer.is_client_error, answer.text
        return answer.is_success and answer

    return until(attempt, seconds=300)
