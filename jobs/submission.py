"""What a user hands in, from the form or the API, and all that can be checked before it becomes a job."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from django.core.files.uploadedfile import UploadedFile

from accounts.models import User
from clusters import access
from clusters.models import Application, Queue, Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.findings import Finding, refuse, warn
from clusters.schedulers.request import Request
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, encode, quote
from filebrowser.paths import is_name
from filebrowser.problems import FileProblem, cause_in
from filebrowser.reading import Source, Span, read_excerpt
from jobs import holding
from jobs.models import Job, Upload
from jobs.plan import Plan, make_plan
from jobs.remote.staging import LINK_ABOVE_BYTES
from jobs.states import ACTIVE

MAX_SCRIPT_BYTES = 4 * 2**20
MAX_INPUTS = 5000
LOOK_AT_INPUT = """
export LC_ALL=C
stat -Lc %s -- "$p" || exit
[[ -f $p || -d $p ]] || { echo 'Not a regular file' >&2; exit 1; }
: <"$p"
"""


@dataclass(frozen=True)
class Submission:
    user: User
    application: Application
    asked: Request = field(default_factory=Request)
    extra_directives: str = ""
    # The script is exactly one of these three.
    script_text: str = ""
    script_text_name: str = ""  # If it had one before it was edited.
    script_file: UploadedFile | Upload | None = None
    script_path: RemotePath | None = None
    files: Sequence[UploadedFile | Upload] = ()
    file_paths: Sequence[RemotePath] = ()
    after: Sequence[Job] = ()
    after_any: Sequence[Job] = ()
    workdir: RemotePath | None = None
    workdir_of: Job | None = None

    @property
    def script_name(self) -> str | None:
        if self.script_file is not None:
            return self.script_file.name
        return self.script_path.name if self.script_path else self.script_text_name or None

    @property
    def input_names(self) -> list[str]:
        return [file.name or "" for file in self.files] + [path.name for path in self.file_paths]


def is_file_name(name: str) -> bool:
    return is_name(name) and name != ".portal"


def check(submission: Submission, *, look_at_files: bool) -> Plan:
    """Asks the cluster only for a script that is there, and with `look_at_files` for the inputs and the folder."""
    cluster = submission.application.cluster
    registration = Registration.objects.active().filter(user=submission.user, cluster=cluster).first()
    content, findings = _script_of(submission)
    plan = make_plan(content, submission.asked, submission.extra_directives, submission.application, registration)
    planned = [finding for finding in plan.findings if not (findings and finding.code == "empty_script")]
    findings += [*_check_inputs(submission, registration), *_check_folder(submission)]
    if registration and plan.queue:
        findings += check_cap(registration, plan.queue)
    if look_at_files and registration and len(submission.file_paths) <= MAX_INPUTS:
        with suppress(ClusterProblem):  # The job will wait for the cluster, and staging looks again.
            findings += _look_at_files(submission, registration)
    return replace(plan, findings=[*findings, *planned])


def check_cap(registration: Registration, queue: Queue) -> list[Finding]:
    cap = queue.max_jobs_per_user
    is_met = cap is not None and registration.jobs.filter(queue_name=queue.name, state__in=ACTIVE).count() >= cap
    return [refuse("too_many_jobs", field="queue", queue=queue.name, limit=cap or 0)] if is_met else []


def _script_of(submission: Submission) -> tuple[bytes, list[Finding]]:
    text, file, path = submission.script_text, submission.script_file, submission.script_path
    given = sum([bool(text.strip()), file is not None, path is not None])
    if given != 1:
        return b"", [refuse("two_scripts" if given else "empty_script" if text else "no_script")]
    if path is not None:
        registration = access.registration_of(submission.user, submission.application.cluster)
        source = Source(registration.resolve(path))
        try:
            with access.connect(registration) as connection:
                content = read_excerpt(connection, source, Span(0, MAX_SCRIPT_BYTES + 1)).data
        except FileProblem as problem:
            return b"", [_file_refusal("script_path", source.path, problem.said)]
    elif file is not None:
        with file.file.open("rb") if isinstance(file, Upload) else file.open() as stream:
            content = stream.read(MAX_SCRIPT_BYTES + 1)
    else:
        content = encode(text)
    if len(content) > MAX_SCRIPT_BYTES and b"\0" not in content:
        return b"", [refuse("script_too_large", limit=MAX_SCRIPT_BYTES // 2**20)]
    return content, []


def _check_inputs(submission: Submission, registration: Registration | None) -> Iterator[Finding]:
    names = submission.input_names
    uploaded = set(names[: len(submission.files)])
    if len(names) > MAX_INPUTS:
        yield refuse("too_many_inputs", field="files", limit=MAX_INPUTS)
    elif names and (submission.workdir or submission.workdir_of):
        yield refuse("inputs_in_place", field="workdir")
    for name, count in Counter([*names, *filter(None, [submission.script_name])]).items():
        field = "files" if name in uploaded else "file_paths" if name in names else None
        if count > 1:
            yield refuse("same_name", field=field, name=name)
        elif not is_file_name(name):
            yield refuse("bad_file_name", field=field, name=name)
    for path in submission.file_paths:
        if registration and registration.stage_root.is_relative_to(registration.resolve(path)):
            yield refuse("holds_stage_root", field="file_paths", path=str(path))


def _check_folder(submission: Submission) -> Iterator[Finding]:
    owner = submission.workdir_of
    if submission.workdir and re.search(r"[\x00-\x1f]", str(submission.workdir)):
        yield refuse("odd_workdir", field="workdir")
    if owner and submission.workdir:
        yield refuse("two_workdirs", field="workdir")
    elif owner and (
        owner not in (*submission.after, *submission.after_any) or owner.cluster != submission.application.cluster
    ):
        yield refuse("folder_of_stranger", field="workdir_of")


def _look_at_files(submission: Submission, registration: Registration) -> list[Finding]:
    paths = [registration.resolve(path) for path in submission.file_paths]
    commands = [f"p={quote(path)}{LOOK_AT_INPUT}" for path in paths]
    folder = registration.resolve(submission.workdir) if submission.workdir else None
    if folder:
        commands.append(
            f"export LC_ALL=C; cd -- {quote(folder)} && {{ [[ -w . ]] || ! echo 'Permission denied' >&2; }}"
        )
    if not commands:
        return []
    with access.connect(registration) as connection:
        replies = connection.run_all(commands)
    findings = [
        finding for path, reply in zip(paths, replies, strict=False) for finding in _remarks(path, reply, registration)
    ]
    if folder and not replies[-1].ok:
        findings.append(_file_refusal("workdir", folder, replies[-1].error))
    return findings


def _remarks(path: RemotePath, reply: Reply, registration: Registration) -> Iterator[Finding]:
    if not reply.ok:
        yield _file_refusal("file_paths", path, reply.error)
    elif int(reply.stdout) > LINK_ABOVE_BYTES and not holding.is_held(path, registration):
        yield warn("input_linked", path=str(path))


def _file_refusal(field: str, path: RemotePath, said: str) -> Finding:
    return refuse(f"file_{cause_in(said)}", field=field, path=str(path), detail=said)
