from datetime import UTC, datetime, timedelta

import pytest

from clusters.schedulers.status import Record
from clusters.schedulers.status import State as Said
from jobs.remote.exit_files import ExitFile
from jobs.verdicts import Evidence, judge, judge_array

START = datetime(2026, 1, 1, tzinfo=UTC)


def file(code=None, signal_after=None, **more):
    signalled_at = signal_after and START + timedelta(seconds=signal_after)
    return ExitFile(START, "n1", signalled_at, None if code is None else signalled_at or START, code, **more)


def record(state, code=None, **more):
    return Record("1", state, exit_code=code, **more)


@pytest.mark.parametrize(
    ("evidence", "verdict"),
    [
        pytest.param(Evidence(record(Said.QUEUED), exit_file=file(0)), ("queued", None), id="requeued"),
        pytest.param(Evidence(record(Said.TIMEOUT), exit_file=file(0)), ("timeout", None), id="the scheduler's word"),
        pytest.param(Evidence(record(Said.COMPLETED), cancel_was_sent=True), ("completed", 0), id="a cancel too late"),
        pytest.param(
            Evidence(None, record(Said.FAILED, 137), cancel_was_sent=True), ("cancelled", None), id="killed by us"
        ),
        pytest.param(
            Evidence(record(Said.FAILED, 3), None, file(3), cancel_was_sent=True),
            ("failed", 3),
            id="failed just before the cancel",
        ),
        pytest.param(
            Evidence(record(Said.FAILED, 3), None, file(3, 5), cancel_was_sent=True),
            ("cancelled", None),
            id="caught the cancel's signal",
        ),
        pytest.param(Evidence(None, record(Said.FAILED, 1), file(99)), ("failed", 99), id="a reserved code"),
        pytest.param(Evidence(None, None, file(0), cancel_was_sent=True), ("cancelled", None), id="cancelled, wrote 0"),
        pytest.param(
            Evidence(None, None, file(0, 5), walltime_seconds=600), ("cancelled", None), id="cancelled in a shell"
        ),
        pytest.param(
            Evidence(None, None, file(None, 598), walltime_seconds=600), ("timeout", None), id="forgotten timeout"
        ),
        pytest.param(Evidence(record(Said.FAILED, 1), None, ExitFile(skipped=True)), ("cancelled", None), id="skipped"),
        pytest.param(Evidence(None, record(Said.RUNNING), file(3)), ("failed", 3), id="accounting lags"),
        pytest.param(Evidence(None, None, file(), missing_for=timedelta(seconds=119)), None, id="too early to say"),
        pytest.param(
            Evidence(None, None, file(), missing_for=timedelta(seconds=120)), ("unknown", None), id="no trace"
        ),
        pytest.param(
            Evidence(None, record(Said.COMPLETED, ended_at=START - timedelta(days=9)), file(3), created_at=START),
            ("failed", 3),
            id="an earlier job with the id",
        ),
        pytest.param(
            Evidence(None, record(Said.COMPLETED, started_at=START + timedelta(days=9)), file(3)),
            ("failed", 3),
            id="a later job with the id",
        ),
    ],
)
def test_evidence_is_trusted_in_order(evidence, verdict):
    judged = judge(evidence)
    assert (judged and (judged.state, judged.exit_code)) == verdict


@pytest.mark.parametrize(
    ("counts", "state"),
    [
        ({"failed": 1, "queued": 2}, "running"),
        ({"completed": 1, "held": 2}, "held"),
        ({"completed": 9, "failed": 1, "timeout": 1}, "failed"),
        ({"completed": 9, "unknown": 1}, "unknown"),
        ({"completed": 9}, "completed"),
    ],
)
def test_an_array_ends_with_its_last_task_and_as_its_worst(counts, state):
    assert judge_array(counts, cancel_was_sent=False, has_started=True) == state
