"""An earlier job's inputs, for another job. An upload should be what was submitted, not what that job made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from clusters import access
from clusters.models import Registration
from clusters.schedulers.submission import wrapper_path
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command
from jobs.inputs import holding_folders
from jobs.models import Input, Script, Upload
from jobs.remote.staging import kept_folder
from jobs.states import ACTIVE

# The first wrapper is written between staging and the job's start, so it dates the files as they were submitted.
LOOK = """
look() { # PATH KEPT_COPY WRAPPER
    if [[ -e $2 ]]; then echo kept
    elif [[ ! -e $1 ]]; then echo gone
    elif [[ -n $(find -H "$1" -newer "$3" -print -quit 2>/dev/null) ]]; then echo changed
    else echo same
    fi
}
"""


@dataclass
class Found:
    files: list[Upload | RemotePath] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # The names of those that are there only as they are now.
    gone: list[str] = field(default_factory=list)


def is_upload(given: Input, registration: Registration) -> bool:
    return given.source is None or is_passing(given.source, registration)


def is_passing(path: RemotePath, registration: Registration) -> bool:
    """Whether the portal, and not its user, keeps the file there."""
    is_kept = path.parent.suffix == ".inputs" and path.parent.parent.name == ".portal"
    return is_kept or holding_folders.is_held(path, registration)


def that_took(pick: RemotePath, registration: Registration) -> Input | Script | None:
    """An upload that a job has been staged with has left its holding folder."""
    if not holding_folders.is_held(pick, registration):
        return None
    taken = {"job__registration": registration, "job__directory__isnull": False, "source": pick}
    return Input.objects.filter(**taken).first() or Script.objects.filter(**taken).first()


def replaceable_in(folder: RemotePath, registration: Registration) -> set[RemotePath]:
    """The names of files that ended jobs have brought to the folder. Any other there is its user's own."""
    brought = Input.objects.filter(job__registration=registration, job__directory=folder)
    rows = list(brought.values_list("name", "source", "job__state"))
    in_use = {name for name, _source, state in rows if state in ACTIVE}
    return {name for name, source, _state in rows if source != folder / name} - in_use


def find(inputs: Sequence[Input], registration: Registration, folder: RemotePath | None) -> Found:
    """For a job that runs in `folder`, if in place. Raises ClusterProblem."""
    found = Found()
    goes_on = {job: job.directory == folder and job.follow_ups.exists() for job in {each.job for each in inputs}}
    asks: dict[Input, str] = {}
    for each in inputs:
        if folder and goes_on[each.job]:  # What that job has made of them may be its checkpoint.
            if not is_upload(each, registration):
                asks[each] = _look_command(each, each.source, None)
        elif each.job.directory and is_upload(each, registration):
            kept = kept_folder(each.job.directory, each.job.token)
            asks[each] = _look_command(each, each.job.directory / each.name, kept / each.name)
        elif original := each.upload or each.source:
            found.files.append(original)
        else:
            found.gone.append(each.name.display)
    if asks:
        with access.connect(registration) as connection:
            words = connection.run("\n".join([LOOK, *asks.values()])).text.split()
        for each, word in zip(asks, words, strict=True):
            _note(found, each, word, is_upload(each, registration))
    return found


def _look_command(given: Input, path: RemotePath, kept: RemotePath | None) -> str:
    return command("look", path, kept or "", wrapper_path(given.job.directory, given.job.token, 1))


def _note(found: Found, given: Input, word: str, was_uploaded: bool) -> None:
    job = given.job
    if not was_uploaded:
        found.files += [given.source] * (word == "changed")  # Its user has mended it.
    elif word == "gone":
        found.gone.append(given.name.display)
    else:
        found.files.append((kept_folder(job.directory, job.token) if word == "kept" else job.directory) / given.name)
        found.changed += [given.name.display] * (word == "changed")
