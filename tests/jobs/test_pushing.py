import threading
import time
from contextlib import closing
from queue import SimpleQueue

import pytest

from clusters.access import connections
from clusters.transport.errors import SessionRefused
from jobs import news
from jobs.models import Job, Watch
from jobs.pushing.lookout import Lookout, Sight
from tests.support.researcher import folder_of
from tests.support.waiting import until

pytestmark = pytest.mark.django_db(transaction=True)


def test_only_a_jobs_own_user_hears_of_it(ada, eve):
    hers, others = [], []
    with news.listening(ada.user.pk, hers.append, 2**40), news.listening(eve.user.pk, others.append, 2**40):
        job = ada.runs("true")
    assert (set(hers), others) == ({job["id"]}, [])


def test_a_page_is_told_at_once_of_what_came_after_it_was_made(ada):
    before, heard = time.time(), []
    ada.submits("true")
    with news.listening(ada.user.pk, heard.append, time.time() + 1):
        assert heard == []
    with news.listening(ada.user.pk, heard.append, before):
        assert heard == [news.ALL_JOBS]


@pytest.fixture
def watched(ada):
    """A running job, and the words of its lookout."""
    job = ada.waits_for(ada.submits("#!/bin/bash\nuntil [ -e go ]; do sleep 0.1; done"), "running")
    words = SimpleQueue()
    with closing(Lookout(Sight(job["id"], "stdout"), words.put)) as lookout:
        lookout.start()
        assert words.get(timeout=60) == "output"
        yield job, words
    until(lambda: not any(thread.name == "lookout" for thread in threading.enumerate()))


def test_a_lookout_tells_of_output_and_has_an_end_polled(watched):
    job, words = watched
    (folder_of(job) / f"o.{job['scheduler_id']}").write_text("more")
    assert words.get(timeout=60) == "output"
    (folder_of(job) / "go").touch()
    until(lambda: " ended " in Watch.objects.get().last_line)
    assert Watch.objects.get().has_news and Job.objects.get().state == "running"


def test_a_lookout_gives_its_session_up_to_anything_that_is_refused_one(ada, watched, monkeypatch):
    connection = connections.direct(ada.registration)
    start, refusals = connection.start_bash, [SessionRefused()]

    def start_bash(**options):
        if refusals:
            raise refusals.pop()
        return start(**options)

    monkeypatch.setattr(connection, "start_bash", start_bash)
    assert connection.send("cat", [b"sent"]).stdout == b"sent"
    until(lambda: watched[1].get(timeout=60) == "unwatched")
