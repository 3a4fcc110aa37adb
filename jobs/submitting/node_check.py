"""A test job that proves a cluster's compute nodes see its stage root. It needs no worker, and stores nothing."""

import time
import uuid

from django.utils.translation import gettext as _

from clusters import access
from clusters.auth.logins import Login
from clusters.info import overview
from clusters.models import Application, Registration
from clusters.schedulers.request import Request
from clusters.schedulers.status import JobRef
from clusters.schedulers.submission import Accepted
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command
from common.problems import Problem
from filebrowser.problems import FileProblem
from jobs.planning import findings, limits
from jobs.planning.plan import make_plan
from jobs.remote import exit_files, protocol, staging, wrapper
from jobs.remote.protocol import Voided

NAME = "portal-test"
SCRIPT = '#!/bin/bash\necho "The node $HOSTNAME sees the folder $PWD."\n'
WALLTIME_SECONDS = 300
PATIENCE_SECONDS = 180


def smallest_request(application: Application, groups: list[str], accounts: list[str]) -> Request:
    queues = limits.usable_queues(application, groups)[:1]
    least, most = limits.widest("walltime_seconds", application, queues)
    walltime = min(max(WALLTIME_SECONDS, least or 0), most or WALLTIME_SECONDS + (least or 0))
    account = accounts[0] if accounts and application.cluster.requires_account else None
    return Request(name=NAME, walltime_seconds=walltime, account=account)


def run(login: Login, application: Application) -> str:
    """Returns what the job printed. Raises Problem."""
    cluster, connection, user = login.cluster, login.connection, login.unix_user
    adapter, token = cluster.adapter, uuid.uuid4().hex
    root = Registration(cluster=cluster, login=user.login, home=user.home).stage_root
    with access.explained(cluster):
        accounts = connection.run(adapter.accounts_command(user.login)).text.split()
        asked = smallest_request(application, user.groups, accounts)
        plan = make_plan(SCRIPT.encode(), asked, "", application, None, overview.known(cluster))
        if not plan.ok:
            raise Problem("refused", " ".join(map(findings.sentence, plan.findings)))
        try:
            folder = staging.stage(
                connection, root, NAME, staging.Parcel(token, RemotePath("test.sh"), SCRIPT.encode())
            )
        except staging.StagingFailed as failure:
            raise FileProblem(failure.path, failure.said) from failure

        spec = plan.spec(folder, token)
        text = wrapper.render(
            spec, wrapper.Payload(plan.interpreter, folder / "test.sh", cluster.job_prologue), adapter
        )
        reply = connection.run(protocol.submit_command(folder, token, 1, text, adapter.submit_command(spec)))
        outcome = protocol.parse_submit(reply, adapter)
        if not isinstance(outcome, Accepted):
            said = "" if isinstance(outcome, Voided) else outcome.message
            raise Problem("refused", _("The scheduler refused it: %(detail)s") % {"detail": said})

        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            notes = connection.run(exit_files.read_command(spec.wrapper.parent, 1, [None]))
            file = (exit_files.parse(notes)[1] or {}).get(None)
            if file and file.ended_at:
                return connection.run(command("cat", *(folder / f"{stream}.{outcome.job_id}" for stream in "oe"))).text
            time.sleep(0.5)
        connection.run(adapter.cancel_command(JobRef(outcome.job_id, token, 1)))
    message = _(
        "The test job %(id)s left no trace in %(folder)s. The queue is busy, or the nodes cannot see that folder."
    )
    raise Problem("no_trace", message % {"id": outcome.job_id, "folder": folder.display})
