"""What is particular to the submission of a web application."""

import re
from collections.abc import Iterator

from django.conf import settings

from clusters.models import Registration
from clusters.schedulers.findings import Finding, refuse
from clusters.transport.paths import RemotePath
from clusters.transport.shell import encode
from jobs import kinds
from jobs.planning.submission import Submission
from jobs.remote import web

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
LOAD = re.compile(r"\A\s*(module\s+(load|add)|ml)\s+")
ACTIVATE = re.compile(r"\A(source|\.|conda activate|mamba activate)\s+|/bin/activate\Z")


def tidied(values: dict[str, str], submission: Submission, registration: Registration | None) -> dict[str, str]:
    """With whole paths, and without the commands that people paste along with a name."""
    has_a_folder = submission.workdir or submission.workdir_of or submission.input_names
    folder = values["folder"].strip() or ("" if has_a_folder else submission.application.program.folder)
    environment = ACTIVATE.sub("", values["environment"].strip())

    def whole(text: str) -> str:
        text = re.sub(r"\A\$(HOME|\{HOME\})(?=/|\Z)", "~", text)
        return str(registration.resolve(RemotePath.from_text(text))) if registration and text else text

    return values | {
        "folder": whole(folder),
        "modules": " ".join(LOAD.sub("", values["modules"]).replace(",", " ").split()),
        "environment": whole(environment) if re.search(r"/|\.sif\Z", environment) else environment,
    }


def script(submission: Submission, values: dict[str, str]) -> bytes:
    application, installs = submission.application, submission.kind is kinds.INSTALLATION
    return encode(web.script(application.program, application.web_setup, values, installs=installs))


def check(submission: Submission) -> Iterator[Finding]:
    if lacks_a_domain():
        yield refuse("no_apps_domain", field="application")
    wished = {"array": submission.asked.array, "sweep": submission.sweep, "continuations": submission.continuations}
    yield from (refuse("not_for_a_session", field=name) for name, value in wished.items() if value)


def lacks_a_domain() -> bool:
    """Whether the portal is served to others, who could open no session."""
    return bool(settings.HTTPS and not settings.APPS_DOMAIN and set(settings.SITE_HOSTS) - set(LOOPBACK))
