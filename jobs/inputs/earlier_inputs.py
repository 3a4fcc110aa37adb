"""An earlier job's inputs, for another job. An upload should be what was submitted, not what that job made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Q

from clusters import access
from clusters.models import Registration
from clusters.schedulers.submission import wrapper_path
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command
from jobs.inputs import holding_folders
from jobs.models import Input, Job, Script, Upload
from jobs.remote import bash
from jobs.remote.staging import kept_folder, replaced_folder
from jobs.states import ACTIVE

# Without a stamp, the first wrapper dates the files: it is written between staging and the job's start.
LOOK = """
look() { # PATH KEPT_COPY STAMP WRAPPER
    if [[ -e $2 ]]; then echo kept
    elif [[ ! -e $1 ]]; then echo gone
    elif [[ -e $3 ]]; then [[ $(stamp_of "$1") == "$(<"$3")" ]] && echo same || echo changed
    elif [[ -e $4 && -z $(find -H "$1" -newer "$4" -print -quit 2>/dev/null) ]]; then echo same
    else echo changed
    fi
}
"""


@dataclass
class Found:
    files: list[Upload | RemotePath] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # The names of those that are there only as they are now.
    uploads: set[Upload | RemotePath] = field(default_factory=set)  # Those of them that were once uploaded.
    gone: list[str] = field(default_factory=list)


def is_upload(given: Input, registration: Registration) -> bool:
    return given.was_uploaded or given.source is None or is_passing(given.source, registration)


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


def replaceable_in(folder: RemotePath, registration: Registration, asker: Job | None = None) -> set[RemotePath]:
    """The names of files that earlier jobs have brought to the folder, unless one may still need them."""
    there = registration.jobs.filter(Q(directory=folder) | Q(workdir=folder))
    if asker:  # One that came later, and has not been sent, expects this one's files.
        there = there.exclude(pk=asker.pk).exclude(created_at__gt=asker.created_at, attempt_number=0)
    if there.filter(Q(state__in=ACTIVE) | Q(continuations__gt=0, review_at__isnull=False)).exists():
        return set()
    rows = Input.objects.filter(job__in=there.exclude(directory=None)).values_list("name", "source", "was_uploaded")
    return {name for name, source, was_uploaded in rows if was_uploaded or source != folder / name}


def replaced_since(job: Job) -> list[str]:
    """Those of its inputs in whose place a later job has put its own. Raises ClusterProblem."""
    later = Input.objects.filter(job__registration=job.registration, job__directory=job.directory).select_related("job")
    namesakes = list(later.filter(job__created_at__gt=job.created_at, name__in=job.first.inputs.values("name")))
    if not namesakes:
        return []
    asks = [command("test", "-e", replaced_folder(job.directory, each.job.token) / each.name) for each in namesakes]
    with access.connect(job.registration) as connection:
        replies = connection.run_all(asks)
    return sorted({each.name.display for each, reply in zip(namesakes, replies, strict=True) if reply.ok})


def find(inputs: Sequence[Input], registration: Registration, folder: RemotePath | None) -> Found:
    """For a job that runs in `folder`, if in place. Raises ClusterProblem."""
    found = Found()
    goes_on = {job: job.directory == folder and job.follow_ups.exists() for job in {each.job for each in inputs}}
    asks: dict[Input, str] = {}
    for each in inputs:
        if folder and goes_on[each.job]:  # What that job has made of them may be its checkpoint.
            if not is_upload(each, registration):
                asks[each] = _look_command(each, each.source)
        elif each.job.directory and is_upload(each, registration):
            asks[each] = _look_command(each, None)
        elif original := each.upload or each.source:
            found.files.append(original)
        else:
            found.gone.append(each.name.display)
    if asks:
        with access.connect(registration) as connection:
            words = connection.run("\n".join([bash("stamp"), LOOK, *asks.values()])).text.split()
        for each, word in zip(asks, words, strict=True):
            _note(found, each, word, is_upload(each, registration))
    return found


def _look_command(given: Input, original: RemotePath | None) -> str:
    """At its original on the cluster, or else at what the job has of it."""
    job, kept = given.job, kept_folder(given.job.directory, given.job.token)
    paths = (job.directory / given.name, kept / given.name, RemotePath(f"{kept}.stamps") / given.name)
    return command("look", *((original, "", "") if original else paths), wrapper_path(job.directory, job.token, 1))


def _note(found: Found, given: Input, word: str, was_uploaded: bool) -> None:
    job = given.job
    if not was_uploaded:
        found.files += [given.source] * (word == "changed")  # Its user has mended it.
    elif word == "gone":
        found.gone.append(given.name.display)
    else:
        found.files.append((kept_folder(job.directory, job.token) if word == "kept" else job.directory) / given.name)
        found.uploads.add(found.files[-1])
        found.changed += [given.name.display] * (word == "changed")
