import pytest

from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.status import Entry, JobRef, NoAnswer, State
from clusters.transport.shell import Reply

JOB = JobRef("7", "a" * 32, 1)
# Written from the columns that qstat's manual gives, not recorded.
PBS_TABLE = b"""Job id            Name             User              Time Use S Queue
----------------  ---------------- ----------------  -------- - -----
11.server         a b R c          ada               00:00:02 R batch
12.a-long-server* x                eve                      0 H batch
13[].server       sweep            ada                      0 B batch
13[1].server      sweep            ada               00:00:01 X batch
13[2].server      sweep            ada               00:00:01 R batch
13[3].server      sweep            ada                      0 Q batch
14.server         done             ada               00:00:01 C batch
"""


@pytest.mark.parametrize("name", ["torque", "openpbs"])
def test_a_pbs_listing_gives_active_jobs_and_tasks(name):
    assert list(SCHEDULERS[name]().parse_survey(Reply(0, PBS_TABLE))) == [
        Entry("11", State.RUNNING),
        Entry("12", State.QUEUED),
        Entry("13", State.RUNNING, 2),
        Entry("13", State.QUEUED, 3),
    ]


@pytest.mark.parametrize("name", sorted(SCHEDULERS.keys() - {"direct"}))
def test_a_listing_that_fails_is_no_answer(name):
    with pytest.raises(NoAnswer):
        list(SCHEDULERS[name]().parse_survey(Reply(1, b"", b"cannot connect")))


@pytest.mark.parametrize(
    ("name", "poll"), [("slurm", 1), ("gridengine", 4), ("oar", 2), ("torque", 4), ("openpbs", 2), ("direct", 0)]
)
def test_every_question_counts_against_the_limit_and_fits_the_lowest(name, poll):
    adapter = SCHEDULERS[name]()
    assert adapter.calls_in(adapter.status_commands("ada", [JOB])) == poll
    assert adapter.calls_in([adapter.cancel_command(JOB)]) == 0
    singles = [adapter.survey_command(), adapter.record_command(JOB), adapter.whole_queue_command()]
    for commands in (*([each] for each in singles), adapter.overview_commands()):
        assert bool(poll) <= adapter.calls_in(commands) <= 20 * poll
        assert adapter.calls_in(commands) <= 20
