"""Torque, OpenPBS, Grid Engine and OAR keep their own defaults, and a site's refusal is final."""

from dataclasses import replace

import pytest

from clusters.schedulers.reading import read_directives
from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.request import Request
from clusters.schedulers.submission import JobSpec, Refused, Unsure
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply

NAMES = ["torque", "openpbs", "gridengine", "oar"]
WORDS = "Your allocation timed out: connection to the bank refused, try again with another project"


def reading_of(scheduler, directives):
    return scheduler.interpret(read_directives(directives, scheduler, 1)[0])


@pytest.mark.parametrize("name", NAMES)
def test_a_queue_and_a_time_are_sent_only_when_somebody_asked(name):
    scheduler = SCHEDULERS[name]()

    def sent(spec):
        commands = scheduler.submit_command(spec) + scheduler.interactive_command(spec) + scheduler.trial_command(spec)
        return "pequena" in commands, "7:00:00" in commands

    request = Request(name="x", queue="pequena", cpus=1, walltime_seconds=7 * 3600)
    spec = JobSpec(request, frozenset({"name"}), reading_of(scheduler, ""), RemotePath("/job"), "a" * 32, 1)
    assert sent(spec) == (False, False)
    assert sent(replace(spec, overridden=frozenset({"queue", "walltime_seconds"}))) == (True, True)
    assert sent(replace(spec, reading=reading_of(scheduler, "-q pequena"))) == (True, False)


def test_only_pbs_replaces_a_scripts_own_output_file():
    directives = {"torque": "-o out", "openpbs": "-o out", "gridengine": "-o out", "oar": "-O out"}
    replacing = [name for name in NAMES if reading_of(SCHEDULERS[name](), directives[name]).replaces_output]
    assert replacing == ["torque", "openpbs"]


@pytest.mark.parametrize(
    ("name", "status", "error", "outcome"),
    [
        ("openpbs", 32, f"qsub: {WORDS}", Refused),
        ("openpbs", 32, "qsub: cannot connect to server node01 (errno=32)", Unsure),
        ("torque", 3, f"{WORDS}\nqsub: Your job has been administratively rejected by the queueing system.", Refused),
        ("torque", 1, f"{WORDS}\nqsub: submit filter returned an error code, aborting job submission.", Refused),
        ("torque", 159, "qsub: submit error (Unauthorized Request MSG=rejected: user a@b, queue twosocket)", Refused),
        ("gridengine", 1, f"Unable to run job: {WORDS}\nExiting.", Refused),
        ("gridengine", 1, "Unable to run job: failed receiving gdi request response for mid=1 (timeout).", Unsure),
        ("oar", 254, f"[ADMISSION RULE] {WORDS}", Refused),
    ],
)
def test_a_sites_refusal_is_no_outage_whatever_its_words(name, status, error, outcome):
    assert type(SCHEDULERS[name]().parse_submit(Reply(status, b"", error.encode()))) is outcome
