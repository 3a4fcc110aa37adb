import pytest

from tests.campaign.campaign import run_campaign
from tests.campaign.judge import wrong_with
from tests.campaign.workload import Order
from tests.support import lab

ENDED = {"scheduler_id": "7", "state": "failed", "exit_code": 3, "ended_at": "today"}


@pytest.mark.parametrize("embedded", [False, True], ids=["production", "embedded"])
def test_a_short_campaign_loses_and_doubles_nothing(tmp_path, embedded):
    report = run_campaign(tmp_path, 20, seed=1, embedded=embedded, pace=4)
    assert report.wrongs == []
    assert report.states.total() == 20
    assert len(report.faults) == (3 if embedded else 10)


@pytest.mark.parametrize(
    ("claim", "starts", "records", "wrong"),
    [
        (ENDED, ["7"], {"7": "FAILED"}, None),
        (ENDED, ["7", "8"], {"7": "FAILED", "8": "FAILED"}, "started twice"),
        (ENDED, [], {}, "lost"),
        (None, ["7"], {"7": "FAILED"}, "lost"),
        (ENDED | {"ended_at": None}, ["7"], {"7": "FAILED"}, "stuck"),
        (ENDED, ["7"], {"7": "FAILED", "8": "PENDING"}, "stuck"),
        (ENDED | {"state": "completed"}, ["7"], {"7": "FAILED"}, "wrong end state"),
        (ENDED | {"exit_code": 9}, ["7"], {"7": "FAILED"}, "wrong end state"),
    ],
)
def test_the_judge_sees_each_kind_of_wrong(claim, starts, records, wrong):
    assert wrong_with(Order("job", lab.ALICE, 3, 0, None), claim, starts, records) == wrong
