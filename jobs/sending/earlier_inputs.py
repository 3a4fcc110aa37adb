"""An earlier job's inputs, for another job. An upload should be what was submitted, not what that job made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from clusters import access
from clusters.models import Registration
from clusters.schedulers.submission import wrapper_path
from clusters.transport.paths import RemotePath
from clusters.transport.shell import assignments
from jobs.models import Input, Job, Script, Upload
from jobs.remote.staging import kept_folder
from jobs.sending import holding_folders

# The first wrapper is written between staging and the job's start, so it dates the files as they were submitted.
LOOK = """
for name in "${names[@]}"; do
    if [[ -e $kept/$name ]]; then echo kept
    elif [[ ! -e $folder/$name ]]; then echo gone
    elif [[ -n $(find -H "$folder/$name" -newer "$wrapper" -print -quit 2>/dev/null) ]]; then echo changed
    else echo same
    fi
done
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


def find(inputs: Sequence[Input], registration: Registration) -> Found:
    """Raises ClusterProblem."""
    found = Found()
    staged: dict[Job, list[Input]] = {}
    for each in inputs:
        if each.job.directory and is_upload(each, registration):
            staged.setdefault(each.job, []).append(each)
        elif original := each.upload or each.source:
            found.files.append(original)
        else:
            found.gone.append(each.name.display)
    if not staged:
        return found
    with access.connect(registration) as connection:
        replies = connection.run_all([_look_command(job, own) for job, own in staged.items()])
    for (job, own), reply in zip(staged.items(), replies, strict=True):
        for each, word in zip(own, reply.text.split(), strict=True):
            if word == "gone":
                found.gone.append(each.name.display)
                continue
            found.files.append((kept_folder(job.directory, job.token) if word == "kept" else job.directory) / each.name)
            found.changed += [each.name.display] * (word == "changed")
    return found


def _look_command(job: Job, inputs: Sequence[Input]) -> str:
    kept, wrapper = kept_folder(job.directory, job.token), wrapper_path(job.directory, job.token, 1)
    return assignments(folder=job.directory, kept=kept, wrapper=wrapper, names=[each.name for each in inputs]) + LOOK
