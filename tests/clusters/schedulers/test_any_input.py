"""No script and no reply crashes an adapter."""

from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusters.schedulers.reading import interpret, read_script
from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.request import Array
from clusters.schedulers.status import JobRef, NoAnswer, Record
from clusters.schedulers.waiting import SENTENCES
from clusters.sentences import finding_sentence
from clusters.transport.shell import Reply
from tests.support.recordings import DATA, corpus, reply

BATCH = [name for name, scheduler in SCHEDULERS.items() if scheduler.prefix]
PIECES = [bytes([byte]) for byte in b" \t\r\n=:,-%#'\"\\/|[]<>$0."] + [
    b"\xff",
    "²\u2013".encode(),
    b"9" * 30,
    b"9" * 5000,
]


@st.composite
def damaged(draw, originals):
    text = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(0, 4))):
        start = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from(PIECES) | st.binary(max_size=4))
        text = text[:start] + piece + text[start + draw(st.integers(0, 6)) :]
    return text[: draw(st.none() | st.integers(0, len(text)))]


@pytest.mark.parametrize("name", BATCH)
def test_any_script_gets_findings_that_can_be_put_into_words(name):
    scheduler = SCHEDULERS[name]()

    @given(damaged([case["content"] for case in corpus().values() if case["scheduler"] == name]))
    def read(content):
        script = read_script(content, scheduler)
        for finding in [*script.findings, *interpret(script.options, scheduler)[1]]:
            assert finding_sentence(finding).encode()
            assert finding.line is None or 1 <= finding.line <= script.line_count

    read()


@pytest.mark.parametrize("name", BATCH)
def test_any_reply_gives_records_or_no_answer(name):
    scheduler, jobs = SCHEDULERS[name](), [JobRef("27", "a" * 32, 1, True), JobRef(None, "b" * 32, 1)]
    recorded = [reply(name, file.stem).stdout for file in sorted((DATA / "transcripts" / name).iterdir())]

    @given(damaged(recorded), st.sampled_from([0, 0, 1]))
    def parse(stdout, exit_code):
        answer = Reply(exit_code, stdout)
        scheduler.parse_submit(answer)
        scheduler.parse_version(answer)
        scheduler.parse_trial(replace(answer, stderr=stdout))
        scheduler.parse_usage(answer)
        scheduler.parse_descriptions([answer, answer])
        records = scheduler.parse_accounting(answer, jobs[:1])
        with suppress(NoAnswer):
            scheduler.parse_overview([answer] * len(scheduler.overview_commands()))
        with suppress(NoAnswer):
            records += scheduler.parse_status([answer] * len(scheduler.status_commands("alice", jobs)), jobs)
        assert all(isinstance(record, Record) and record.job_id for record in records)
        for wait in filter(None, map(scheduler.why_waiting, {record.reason for record in records})):
            assert (SENTENCES[wait.code] % wait.values).encode()

    parse()


@given(st.sets(st.integers(0, 40), min_size=1), st.none() | st.integers(1, 9))
def test_an_array_reads_back_as_it_was_written(indices, throttle):
    array = Array(tuple(sorted(indices)), throttle)
    assert Array.parse(str(array)) == array
