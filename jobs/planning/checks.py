"""All that can be checked before a submission becomes a job."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from clusters import access
from clusters.info import overview
from clusters.models import Queue, Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.findings import Finding, refuse, warn
from clusters.schedulers.request import Array, Request
from clusters.schedulers.status import Overview
from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from filebrowser.paths import is_name
from jobs import kinds
from jobs.planning import dry_runs, file_checks, modules
from jobs.planning.plan import Plan, make_plan
from jobs.planning.script_source import script_of, start_of
from jobs.planning.submission import MAX_INPUTS, Submission
from jobs.states import ACTIVE, UNSENT
from jobs.sweeps.numbers import is_number

OF_THE_OVERVIEW = ("no_such_node", "index_too_high", "slurm_too_old", "unknown_option")


def is_file_name(name: str) -> bool:
    return is_name(name) and name != ".portal"


def check(
    submission: Submission, *, look_at_files: bool, list_modules: bool = False, registration: Registration | None = None
) -> Plan:
    """Asks the cluster only for a script that is there, and for what the two flags allow."""
    application = submission.application
    registration = registration or access.find_registration(submission.user, application.cluster)
    values, content, findings = script_of(submission, registration)
    plan = _planned(submission, content, registration, overview.known(application.cluster, registration))
    if any(finding.code in OF_THE_OVERVIEW for finding in plan.findings):  # The cluster may have changed since.
        fresh = overview.known(application.cluster, registration, overview.FRESH_FOR)
        plan = plan if fresh == plan.placer.overview else _planned(submission, content, registration, fresh)
    if plan.needs_routing and not (registration and _is_taken(submission, plan, registration)):
        plan = _planned(submission, content, registration, replace(plan.placer.overview, routes_jobs=False))
    has_no_script = findings or values.findings
    planned = [finding for finding in plan.findings if not (has_no_script and finding.code == "empty_script")]
    findings += [*values.findings, *_check_inputs(submission, registration), *_check_folder(submission)]
    findings += [*_check_sweep(submission, plan), *_check_options(submission)]
    if registration and plan.queue:
        findings += check_cap(submission, registration, plan.queue)
    if registration:
        loads = f"module load {values.by_name.get('modules', '')}" if application.is_web else plan.script.content
        remarks = modules.check(printable(loads), registration, may_ask=list_modules)
        planned += (replace(remark, line=None) if application.is_web else remark for remark in remarks)
        planned.sort(key=lambda finding: finding.line or 0)
    if look_at_files and registration and len(submission.file_paths) <= MAX_INPUTS:
        inputs = [registration.resolve(path) for path in submission.file_paths]
        folder = registration.resolve(submission.workdir) if submission.workdir else None
        named = {
            name: RemotePath(values.by_name[name]) for name in values.files if values.by_name[name].startswith("/")
        }
        with suppress(ClusterProblem):  # The job will wait for the cluster, and staging looks again.
            uploaded = {file.name or "": file.size or 0 for file in submission.files[:MAX_INPUTS]}
            findings += file_checks.look(registration, inputs, uploaded, folder, named)
    return replace(plan, findings=[*findings, *planned], field_values=values.by_name, sweep=values.sweep)


def check_cap(submission: Submission, registration: Registration, queue: Queue) -> list[Finding]:
    if (cap := queue.max_jobs_per_user) is None:
        return []
    unfinished = registration.jobs.filter(queue_name=queue.name, state__in=ACTIVE, kind__in=kinds.MADE_BY_THE_PORTAL)
    if submission.previous:  # Or those that wait for it could take its place for ever.
        unfinished = unfinished.exclude(state__in=UNSENT, dependencies__isnull=False)
    return [refuse("too_many_jobs", field="queue", queue=queue.name, limit=cap)] if unfinished.count() >= cap else []


def _planned(submission: Submission, content: bytes, registration: Registration | None, known: Overview) -> Plan:
    sweep, asked, application = submission.sweep, submission.asked, submission.application
    name = submission.script_name or ""

    def plan_for(request: Request) -> Plan:
        return make_plan(content, request, submission.extra_directives, application, registration, known, name)

    plan = plan_for(asked)
    if sweep and not asked.array:  # Its rows take the place of the script's own indices, but not of its throttle.
        scripted = plan.request.array
        plan = plan_for(replace(asked, array=Array(tuple(sweep.rows), scripted.throttle if scripted else None)))
    if submission.previous and content == bytes(submission.previous.script.content):  # It runs as it did.
        plan = replace(plan, default_interpreter=submission.previous.script.default_interpreter)
    return plan


def _is_taken(submission: Submission, plan: Plan, registration: Registration) -> bool:
    """Many plug-ins only validate jobs, and nothing but asking tells those from the ones that route them."""
    with suppress(ClusterProblem):
        answer = dry_runs.dry_run(submission, plan, registration)
        return answer.was_answered and answer.plan.ok
    return False


def _check_sweep(submission: Submission, plan: Plan) -> Iterator[Finding]:
    sweep, array = submission.sweep, plan.request.array
    if sweep is None:
        return
    if array and any(index not in sweep.rows for index in array.indices):
        yield refuse("rows_lacking", field="array", rows=len(sweep.rows))
    # In a table of words, a first task looks just like the names.
    is_unused = plan.script.content and not any(name.encode() in plan.script.content for name in sweep.columns)
    if is_unused and not any(map(is_number, next(iter(sweep.rows.values())))):
        yield warn("unused_columns", names=", ".join(sweep.columns))


def _check_inputs(submission: Submission, registration: Registration | None) -> Iterator[Finding]:
    names = submission.input_names
    uploaded = set(names[: len(submission.files)])
    if len(names) > MAX_INPUTS:
        yield refuse("too_many_inputs", field="files", limit=MAX_INPUTS)
    is_in_place = submission.workdir or submission.workdir_of  # The script is then hidden, under another name.
    for name, count in Counter([*names, *filter(None, [None if is_in_place else submission.script_name])]).items():
        field = "files" if name in uploaded else "file_paths" if name in names else None
        if count > 1:
            yield refuse("same_name", field=field, name=name)
        elif not is_file_name(name):
            yield refuse("bad_file_name", field=field, name=name)
    for file in submission.files[:MAX_INPUTS]:
        yield from file_checks.line_end_warning(file.name or "", start_of(file, file_checks.START_BYTES))
    for path in submission.file_paths if registration else ():
        assert registration
        folder = registration.resolve(submission.workdir) if submission.workdir else registration.stage_root
        if folder.is_relative_to(registration.resolve(path)):
            yield refuse("holds_stage_root", field="file_paths", path=str(path))


def _check_folder(submission: Submission) -> Iterator[Finding]:
    owner = submission.workdir_of
    if submission.workdir and re.search(r"[\x00-\x1f]", str(submission.workdir)):
        yield refuse("odd_workdir", field="workdir")
    if owner and submission.workdir:
        yield refuse("two_workdirs", field="workdir")
    elif owner and owner.cluster != submission.application.cluster:
        yield refuse("folder_elsewhere", field="workdir_of")
    elif owner and owner.is_active and not (submission.previous or owner in (*submission.after, *submission.after_any)):
        yield refuse("folder_of_stranger", field="workdir_of")


def _check_options(submission: Submission) -> Iterator[Finding]:
    if submission.options.unfinished_code and not (submission.continuations or submission.previous):
        yield refuse("no_continuations", field="continuations")
    if submission.kind.has_session and submission.options.to_json():
        yield refuse("no_options_for_a_session")
