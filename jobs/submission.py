"""What a user hands in, from the form or the API, and all that can be checked before it becomes a job."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from accounts.models import User
from clusters import access
from clusters.models import Application, Queue, Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.findings import Finding, refuse, warn
from clusters.schedulers.request import Array, Request
from clusters.transport.paths import RemotePath
from clusters.transport.shell import encode, printable
from clusters.variables import with_values
from filebrowser.paths import is_name
from filebrowser.problems import FileProblem
from filebrowser.reading import Source, Span, read_excerpt
from jobs import file_checks, modules
from jobs.models import Job, Upload
from jobs.parameters import Values, read_values
from jobs.plan import Plan, make_plan
from jobs.states import ACTIVE
from jobs.sweeps.sweep import Sweep

MAX_SCRIPT_BYTES = 4 * 2**20
MAX_INPUTS = 5000
MAX_CONTINUATIONS = 100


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
    field_values: Mapping[str, Any] = field(default_factory=dict)
    sweep: Sweep | None = None
    continuations: int = 0
    is_interactive: bool = False
    previous: Job | None = None  # If it goes on from that job, with that job's script.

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


def check(submission: Submission, *, look_at_files: bool, list_modules: bool = False) -> Plan:
    """Asks the cluster only for a script that is there, and for what the two flags allow."""
    application = submission.application
    registration = Registration.objects.active().filter(user=submission.user, cluster=application.cluster).first()
    values, content, findings = _script_of(submission, registration)
    plan = make_plan(content, _asked(submission, content), submission.extra_directives, application, registration)
    planned = [finding for finding in plan.findings if not (findings and finding.code == "empty_script")]
    findings += [*values.findings, *_check_inputs(submission, registration), *_check_folder(submission)]
    findings += _check_sweep(submission, plan)
    if submission.is_interactive and (submission.asked.walltime_seconds or 0) > settings.SESSION_COOKIE_AGE:
        findings.append(warn("outlasts_session", hours=settings.SESSION_COOKIE_AGE // 3600))
    if registration and plan.queue:
        findings += check_cap(registration, plan.queue)
    if registration:
        planned += modules.check(printable(plan.script.content), registration, may_ask=list_modules)
        planned.sort(key=lambda finding: finding.line or 0)
    if look_at_files and registration and len(submission.file_paths) <= MAX_INPUTS:
        inputs = [registration.resolve(path) for path in submission.file_paths]
        folder = registration.resolve(submission.workdir) if submission.workdir else None
        named = {
            name: RemotePath(values.by_name[name]) for name in values.files if values.by_name[name].startswith("/")
        }
        with suppress(ClusterProblem):  # The job will wait for the cluster, and staging looks again.
            findings += file_checks.look(registration, inputs, folder, named)
    return replace(plan, findings=[*findings, *planned], field_values=values.by_name, sweep=values.sweep)


def check_cap(registration: Registration, queue: Queue) -> list[Finding]:
    cap = queue.max_jobs_per_user
    unfinished = registration.jobs.filter(queue_name=queue.name, state__in=ACTIVE).exclude(kind=Job.Kind.SHELL)
    is_met = cap is not None and unfinished.count() >= cap
    return [refuse("too_many_jobs", field="queue", queue=queue.name, limit=cap or 0)] if is_met else []


def _asked(submission: Submission, content: bytes) -> Request:
    """A sweep's rows take the place of the script's own indices, but not of its throttle."""
    sweep, asked = submission.sweep, submission.asked
    if asked.array or not sweep:
        return asked
    scripted = make_plan(content, asked, submission.extra_directives, submission.application, None).request.array
    return replace(asked, array=Array(tuple(sweep.rows), scripted.throttle if scripted else None))


def _check_sweep(submission: Submission, plan: Plan) -> list[Finding]:
    sweep, array = submission.sweep, plan.request.array
    is_short = sweep and array and any(index not in sweep.rows for index in array.indices)
    return [refuse("rows_lacking", field="array", rows=len(sweep.rows))] if sweep and is_short else []


def _script_of(submission: Submission, registration: Registration | None) -> tuple[Values, bytes, list[Finding]]:
    application = submission.application
    if submission.previous:
        return Values(submission.sweep, dict(submission.field_values)), *given_script(submission)
    values = read_values(application, submission.field_values, submission.sweep)
    if not application.script_template:
        return values, *given_script(submission)
    for name in values.files:  # One of the job's own files, or else one on the cluster.
        path = RemotePath.from_text(values.by_name[name])
        if registration and set(path.parts[:1]).isdisjoint(submission.input_names) and not submission.workdir_of:
            in_workdir = submission.workdir / path if submission.workdir and path.parts[:1] != ("~",) else path
            values.by_name[name] = str(registration.resolve(in_workdir))
    has_own = submission.script_text.strip() or submission.script_file is not None or submission.script_path
    findings = [refuse("script_not_wanted", application=application.name)] if has_own else []
    return values, encode(with_values(application.script_template, values.by_name)), findings


def given_script(submission: Submission) -> tuple[bytes, list[Finding]]:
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
            return b"", [file_checks.file_refusal("script_path", source.path, problem.said)]
    elif file is not None:
        content = _start_of(file, MAX_SCRIPT_BYTES + 1)
    else:
        content = encode(text)
    if len(content) > MAX_SCRIPT_BYTES and b"\0" not in content:
        return b"", [refuse("script_too_large", limit=MAX_SCRIPT_BYTES // 2**20)]
    return content, []


def _start_of(file: UploadedFile | Upload, size: int) -> bytes:
    if isinstance(file, Upload):
        with suppress(FileNotFoundError), file.file.open("rb") as stream:
            return stream.read(size)
        return b""
    file.seek(0)
    return bytes(file.read(size))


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
    for file in submission.files[:MAX_INPUTS]:
        yield from file_checks.line_end_warning(file.name or "", _start_of(file, file_checks.START_BYTES))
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
