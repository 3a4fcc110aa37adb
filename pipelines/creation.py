"""All of a pipeline's steps become jobs together, or none does."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from django.core.files.uploadedfile import UploadedFile
from django.core.validators import RegexValidator
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.models import User
from clusters.transport.paths import RemotePath
from common.problems import Problem
from jobs.inputs import uploads
from jobs.models import Job, Upload
from jobs.planning import findings
from jobs.planning.submission import Submission
from jobs.submitting import creation
from pipelines.models import Pipeline

MAX_STEPS = 50
STEP_NAME = RegexValidator(re.compile(r"\A\w[\w-]{0,49}\Z"), gettext_lazy("Use up to 50 letters, digits, _ and -."))


@dataclass(frozen=True)
class Draft:
    name: str
    submission: Submission
    after: Sequence[str] = ()
    after_any: Sequence[str] = ()


@dataclass(frozen=True)
class Folder:
    """That the steps share. The first step brings these files, and the others are staged after it."""

    workdir: RemotePath | None = None
    files: Sequence[UploadedFile | Upload] = ()
    file_paths: Sequence[RemotePath] = ()


class Refusal(Exception):
    def __init__(self, by_step: dict[str, list[str]]) -> None:
        self.by_step = by_step


def find_repeat(user: User, key: str) -> Pipeline | None:
    return user.pipelines.filter(idempotency_key=key).first() if key else None


def check(drafts: Sequence[Draft], folder: Folder) -> list[tuple[Draft, creation.Checked]]:
    """In an order in which they can run. Raises Refusal or Problem."""
    if len({draft.submission.application.cluster_id for draft in drafts}) > 1:
        raise Problem("several_clusters", _("The steps share a folder, so they have to be on one cluster."))
    checked, refusals = [], dict[str, list[str]]()
    for at, draft in enumerate(_in_order(drafts)):
        asked = replace(draft.submission.asked, name=draft.name)
        plain = replace(draft.submission, asked=asked, after=(), after_any=(), workdir_of=None)
        plain = replace(plain, is_a_step=True, workdir=folder.workdir)
        if not at:
            files, paths = [*plain.files, *folder.files], [*plain.file_paths, *folder.file_paths]
            plain = replace(plain, files=files, file_paths=paths)
        with _collected(refusals, draft.name):
            checked.append((replace(draft, submission=plain), creation.prepare(plain)))
    if refusals:
        raise Refusal(refusals)
    return checked


def create(user: User, name: str, drafts: Sequence[Draft], folder: Folder, key: str = "") -> Pipeline:
    """The same key always gives the same pipeline. Raises Refusal or Problem."""
    checked = check(drafts, folder)
    with ExitStack() as stack:
        kept = [stack.enter_context(uploads.kept(user, draft.submission.files)) for draft, _plan in checked]
        stack.enter_context(transaction.atomic())
        creation.take_turn(user)
        if repeat := find_repeat(user, key):
            return repeat
        pipeline = user.pipelines.create(name=name, cluster=checked[0][1].registration.cluster, idempotency_key=key)
        jobs: dict[str, Job] = {}
        for (draft, plan), files in zip(checked, kept, strict=True):
            submission = replace(
                draft.submission,
                files=files,
                after=[jobs[other] for other in draft.after],
                after_any=[jobs[other] for other in draft.after_any],
                workdir=None if jobs else folder.workdir,
                workdir_of=next(iter(jobs.values()), None),
                folder_name=name,
            )
            with _collected(refusals := dict[str, list[str]](), draft.name):
                jobs[draft.name] = creation.save(submission, plan)
            if refusals:
                raise Refusal(refusals)
            pipeline.steps.create(name=draft.name, job=jobs[draft.name])
    return pipeline


@contextmanager
def _collected(refusals: dict[str, list[str]], step: str) -> Iterator[None]:
    try:
        yield
    except creation.Refusal as refusal:
        refusals[step] = [findings.sentence_with_line(each) for each in refusal.findings]


def _in_order(drafts: Sequence[Draft]) -> list[Draft]:
    by_name = {draft.name: draft for draft in drafts}
    if not 1 <= len(drafts) <= MAX_STEPS:
        raise Problem("bad_steps", _("A pipeline has 1 to %d steps.") % MAX_STEPS)
    if len(by_name) < len(drafts):
        twice = next(draft.name for draft in drafts if by_name[draft.name] is not draft)
        raise Refusal({twice: [_("Two steps have this name.")]})
    needs = {draft.name: [*draft.after, *draft.after_any] for draft in drafts}
    if unknown := {
        name: [
            _("There is no step “%(name)s” to wait for. There are: %(names)s.")
            % {"name": other[:60], "names": ", ".join(by_name)}
            for other in odd
        ]
        for name, others in needs.items()
        if (odd := [other for other in others if other not in by_name])
    }:
        raise Refusal(unknown)
    try:
        return [by_name[name] for name in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        circle = error.args[1]
        raise Refusal({circle[0]: [_("These steps wait for one another: %s.") % " → ".join(circle)]}) from error
