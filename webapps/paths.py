"""Open a file or a folder in a web application."""

from urllib.parse import quote

from clusters.models import Application, Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import encode
from jobs import kinds
from jobs.models import Session
from jobs.models.session import WebState
from jobs.states import ACTIVE


def target(session: Session, path: RemotePath | None) -> str | None:
    """The address on its origin. None if it cannot show that path."""
    preset, folder = session.preset, _folder_of(session)
    if path is None or path == folder:
        return "/"
    pattern = preset.file_url if path.suffix.lower() in preset.suffixes else preset.folder_url
    is_below = folder is not None and is_shown_from(folder, path)
    if not pattern or ("{relative}" in pattern and not is_below):
        return None
    relative = path.relative_to(folder) if folder and is_below else ""
    return pattern.format(path=quote(encode(str(path))), relative=quote(encode(str(relative))))


def session_for(registration: Registration, application: Application, path: RemotePath) -> Session | None:
    """One that can show it. The newest that is ready, if any is."""
    jobs = registration.jobs.filter(application=application, kind=kinds.WEB.code, state__in=ACTIVE)
    found = [job.session for job in jobs if job.session and target(job.session, path)]
    found = [each for each in found if each.state is not WebState.ENDED]
    return min(found, key=lambda session: session.state is not WebState.READY, default=None)


def launch_values(registration: Registration, application: Application, path: RemotePath) -> dict[str, str]:
    """A file's session starts in the usual folder if that holds it, so that it can open the next file too."""
    if path.suffix.lower() not in application.program.suffixes:
        return {"folder": path.ref}
    usual = registration.resolve(RemotePath(application.program.folder))
    return {"folder": (usual if is_shown_from(usual, path) else path.parent).ref, "opens": path.ref}


def is_shown_from(folder: RemotePath, path: RemotePath) -> bool:
    """JupyterLab shows nothing that is hidden."""
    return path.is_relative_to(folder) and not any(part.startswith(".") for part in path.relative_to(folder).parts)


def _folder_of(session: Session) -> RemotePath | None:
    typed = session.job.field_values.get("folder")
    return RemotePath(typed) if typed else session.job.directory
