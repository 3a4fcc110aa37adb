from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from jobs import agent
from jobs.agent.faults import EXIT_CODES
from jobs.kinds.batch import Batch
from jobs.remote.web import REPORT
from jobs.states import State
from jobs.verdicts import Verdict

if TYPE_CHECKING:
    from jobs.models import Job, Session

SECONDS_TO_START = 600  # A large environment on a busy file system takes minutes.
CAUSES = {code: cause for cause, code in EXIT_CODES.items()}


class Installation(Batch):
    """Installs a web application's program for one user."""

    code, form_route, badge = "install", "launch", _("installation")
    tabs = tuple(name for name in Batch.tabs if name != "results")
    is_read_unasked = can_go_on = False

    def judge(self, job: Job, verdict: Verdict | None) -> Verdict | None:
        if not (verdict and verdict.state is State.FAILED and verdict.exit_code in CAUSES):
            return verdict
        cause = CAUSES[verdict.exit_code or 0]
        if cause == "idle":
            return replace(verdict, state=State.COMPLETED, exit_code=None, cause=cause)
        return replace(verdict, cause=cause)


class Web(Installation):
    """A web application's program, under the agent."""

    code, badge = "web", _("session")
    has_session = True

    def first_url(self, job: Job) -> str:
        return reverse("sessions")

    def runner(self, job: Job) -> Sequence[str]:
        session = job.session
        assert session
        settings = {
            "report": (job.control_folder / REPORT).ref,
            "has_socket": session.has_socket,
            "idle_seconds": session.idle_seconds,
            "notice_seconds": session.idle_notice.total_seconds(),
            "busy_path": session.preset.busy_path,
            "busy_text": session.preset.busy_text,
        }
        return ["bash", "-c", agent_for(session, settings), "agent"]


def agent_for(session: Session, settings: dict[str, object]) -> str:
    common = {
        "digest": hashlib.sha256(session.secret).hexdigest(),
        "is_on_login_node": not session.job.adapter.has_compute_nodes,
        "seconds_to_start": SECONDS_TO_START,
    }
    return agent.launcher(common | settings)
