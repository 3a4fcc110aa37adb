"""The agent, as the proxy meets it."""

import asyncio
import os
from pathlib import Path

import pytest

from clusters.models import Cluster
from jobs import agent, lifecycle
from jobs.agent.streams import Link
from jobs.models import Job, Session
from jobs.states import State
from tests.support import needs
from tests.support.launching import follow_sessions, offer
from tests.support.researcher import folder_of
from webapps.proxy.links import _trusting

SLOW_TO_ACCEPT = """python3 -c '
import os, socket, time
server = socket.socket(socket.AF_UNIX)
server.bind(os.environ["PORTAL_APP_SOCKET"])
server.listen(1)
while not time.sleep(0.01):
    with server.accept()[0] as client:
        if data := client.recv(99):
            client.sendall(data)
'"""


def answers(session, *questions):
    async def ask(link, question):
        stream, answer = link.open(), b""
        await stream.write(question)
        while data := await stream.read():
            answer += data
        return answer

    async def ask_all():
        reader, writer = await asyncio.open_connection(session.host, session.port, ssl=_trusting(session.certificate))
        writer.write(session.secret)
        await reader.readexactly(1)
        running = asyncio.create_task((link := Link(reader, writer)).run())
        found = await asyncio.gather(*(ask(link, question) for question in questions))
        running.cancel()
        return found

    return asyncio.run(ask_all())


def test_a_burst_waits_for_a_program_with_a_short_backlog_and_another_sessions_secret_gets_nothing(ada):
    offer(command=SLOW_TO_ACCEPT)
    ada.once_ready(ada.launches())
    session, questions = Session.objects.get(), [b"%d" % number for number in range(30)]
    assert answers(session, *questions) == questions
    session.label = "0" * 24
    with pytest.raises(EOFError):
        answers(session, b"?")


@pytest.mark.full
def test_it_runs_on_python_3_6_without_a_locale_in_a_folder_with_accents(ada, home, monkeypatch):
    python, launcher = f"{needs.apps().parent}-3.6/bin/python3.6", agent.launcher
    monkeypatch.setattr(agent, "launcher", lambda settings: launcher(settings).replace("/usr/bin/python3", python))
    Cluster.objects.update(stage_root="~/josé", job_prologue="export LC_ALL=C")
    (home / "large").write_bytes(content := os.urandom(9 * 2**20))
    offer(command="head -c 99 /proc/$PPID/cmdline; exec python3 -m http.server $PORTAL_APP_PORT", idle_timeout="1h")
    job = ada.once_ready(ada.launches(fields={"folder": "~"}))
    assert ada.reads(job).startswith(python)
    assert answers(Session.objects.get(), b"GET /large HTTP/1.0\r\n\r\n")[0].endswith(content)


def test_a_report_from_before_a_requeue_is_not_believed(ada, job):
    for state in (State.QUEUED, State.RUNNING):
        lifecycle.move(Job.objects.get(), state)
        follow_sessions()
    assert ada.sees(job)["web"]["state"] == "starting"


@pytest.mark.full
def test_nor_is_one_that_a_colleague_has_put_there(ada, job):
    needs.lab()  # For root.
    report, port = Path(next(folder_of(job).glob(".portal/*/web"))), Session.objects.get().port
    report.write_text(report.read_text().replace(f'"port": {port}', '"port": 1'))
    for owner, believed in ((4711, port), (0, 1)):
        os.chown(report, owner, -1)
        follow_sessions()
        assert Session.objects.get().port == believed
