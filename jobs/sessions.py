"""Follow a session by its agent's report, which costs the scheduler nothing, and tell its user in time."""

from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from clusters import access
from clusters.models import Application
from clusters.problems import ClusterProblem
from clusters.transport.paths import RemotePath
from jobs import news, wakeups
from jobs.models import Job, Notice, Session
from jobs.models.session import WebState
from jobs.notices import outbox
from jobs.remote import web
from jobs.states import State

SECONDS_TO_ANSWER = 10
SOON, SLOWEST = timedelta(seconds=0.3), timedelta(seconds=60)
WORTH_AN_EMAIL = timedelta(minutes=2)  # Whoever has waited less is still at the page.


def create(job: Job, application: Application, opens: RemotePath | None) -> None:
    job.sessions.create(
        opens=opens,
        preset_name=application.web_preset,
        has_socket="PORTAL_APP_SOCKET" in application.program.command,
        idle_seconds=application.web_idle_seconds,
        next_action_at=timezone.now(),
    )


def look(session: Session) -> None:
    """Raises ClusterProblem."""
    job = session.job
    if not job.scheduler_id or session.state is WebState.ENDED:
        return
    with access.connect(job.registration) as connection:
        reply = connection.run(web.report_command(job.control_folder), timeout=SECONDS_TO_ANSWER)
    report = web.parse_report(reply.text)
    if report and not session.port and report.certificate == session.certificate:
        return  # It is left from before a requeue.
    if report and job.state != State.RUNNING:
        wakeups.note_viewer(job.registration)
    if report is None and session.port:  # It has ended, or the disk cannot be read for now.
        wakeups.note_viewer(job.registration, 10 * SOON)
    if report:
        note(session, report)


def note(session: Session, report: web.Report) -> None:
    fields = {
        "host": report.host,
        "port": report.port if report.is_ready else 0,
        "certificate": report.certificate if report.is_ready else "",
        "idle_ends_at": None if report.idle_in is None else timezone.now() + timedelta(seconds=report.idle_in),
    }
    if any(getattr(session, name) != value for name, value in fields.items()):
        Session.objects.filter(pk=session.pk).update(**fields)
        vars(session).update(fields)
        news.tell(session.job)


def hurry(session: Session) -> None:
    Session.objects.filter(pk=session.pk, own_port=0).update(next_action_at=timezone.now())


def follow(session: Session) -> timedelta | None:
    """For a worker. Returns how soon to come back."""
    job, now = session.job, timezone.now()
    if not job.is_active:
        return None
    with suppress(ClusterProblem):  # The polls tell of it.
        look(session)
    if session.state is not WebState.READY:  # While it waits, the poll that finds it running makes this due too.
        is_eager = session.state is WebState.STARTING or now - job.created_at < SLOWEST
        return SOON if is_eager else min((now - job.created_at) / 60, SLOWEST)
    _tell(session)
    pauses = [SLOWEST, *([session.idle_notice / 4] if session.idle_seconds else [])]
    return min(pauses + ([session.warns_at - now] if session.warns_at and session.warns_at > now else []))


def _tell(session: Session) -> None:
    job, now = session.job, timezone.now()
    if job.started_at and job.started_at - job.created_at > WORTH_AN_EMAIL:
        outbox.note_once(job, Notice.Occasion.READY)
    if session.warns_at and session.warns_at <= now:
        outbox.note_once(job, Notice.Occasion.ENDING)
    if session.idle_ends_at:
        outbox.note_once(job, Notice.Occasion.IDLE)
    elif session.idle_seconds:
        job.notices.filter(occasion=Notice.Occasion.IDLE).delete()
