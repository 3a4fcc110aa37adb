"""A submission's script: typed, uploaded, on the cluster, or written from its application's template."""

from contextlib import suppress

from django.core.files.uploadedfile import UploadedFile

from clusters import access
from clusters.models import Registration
from clusters.schedulers.findings import Finding, refuse
from clusters.transport.paths import RemotePath
from clusters.transport.shell import encode
from clusters.variables import with_values
from filebrowser.browse.reading import Source, Span, read_excerpt
from filebrowser.problems import FileProblem
from jobs.models import Upload
from jobs.planning import file_checks, launches, workflow_runs
from jobs.planning.parameters import Values, read_values
from jobs.planning.submission import Submission

MAX_SCRIPT_BYTES = 4 * 2**20


def script_of(submission: Submission, registration: Registration | None) -> tuple[Values, bytes, list[Finding]]:
    application = submission.application
    if submission.previous:
        return Values(submission.sweep, dict(submission.field_values)), *given_script(submission)
    values = read_values(application, submission.field_values, submission.sweep)
    if application.takes_a_script:
        return values, *given_script(submission)
    for name in values.files:  # One of the job's own files, or else one on the cluster.
        path = RemotePath.from_text(values.by_name[name])
        may_be_made = (submission.workdir_of or submission.is_a_step) and path.parts[:1] != ("~",)
        if registration and set(path.parts[:1]).isdisjoint(submission.input_names) and not may_be_made:
            in_workdir = submission.workdir / path if submission.workdir and path.parts[:1] != ("~",) else path
            values.by_name[name] = str(registration.resolve(in_workdir))
    has_own = submission.script_text.strip() or submission.script_file is not None or submission.script_path
    findings = [refuse("script_not_wanted", application=application.name)] if has_own else []
    if application.is_web:
        findings += launches.check(submission)
        if values.findings or submission.sweep:
            return values, b"", findings
        values.by_name = launches.tidied(values.by_name, submission, registration)
        if not (submission.after or submission.after_any):  # Which may be yet to make them.
            values.files += ["folder", "environment"]
        return values, launches.script(submission, values.by_name), findings
    if application.workflow_engine:
        findings += workflow_runs.check(submission, values.by_name)
    return values, encode(with_values(application.template, values.by_name)), findings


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
        content = start_of(file, MAX_SCRIPT_BYTES + 1)
    else:
        content = encode(text)
    if len(content) > MAX_SCRIPT_BYTES and b"\0" not in content:
        return b"", [refuse("script_too_large", limit=MAX_SCRIPT_BYTES // 2**20)]
    return content, []


def start_of(file: UploadedFile | Upload, size: int) -> bytes:
    if isinstance(file, Upload):
        with suppress(FileNotFoundError), file.file.open("rb") as stream:
            return stream.read(size)
        return b""
    file.seek(0)
    return bytes(file.read(size))
