import re
from dataclasses import replace
from typing import Any
from uuid import UUID

from django import forms
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from clusters.fields import DurationInput, MemoryInput
from clusters.models import Application
from clusters.transport.paths import RemotePath
from common.problems import Problem
from jobs import kinds
from jobs.forms import prefilled
from jobs.forms.fields import count_field, id_in
from jobs.forms.text_fields import CODE, ArgumentsField
from jobs.models import Job, Template, Upload
from jobs.planning import limits, parsing
from pipelines.creation import MAX_STEPS, STEP_NAME, Draft, Folder

JOBS_OFFERED = 50
OVERRIDES = ("cpus", "gpus", "memory_mb", "walltime_seconds", "arguments", "sweep")
Source = Application | Template | Job


class Sources:
    """What a step can be made from."""

    def __init__(self, user: User, wanted: list[UUID]) -> None:
        self.user, self._wanted = user, wanted

    @cached_property
    def groups(self) -> dict[Any, dict[str, tuple[Source, str]]]:
        registrations = list(self.user.registrations.active().select_related("cluster"))
        jobs = self.user.jobs.filter(kind=kinds.BATCH.code, is_removed=False)
        recent = jobs.filter(is_folded=False)[:JOBS_OFFERED]
        applications = [
            each
            for registration in registrations
            for each in registration.cluster.applications.prefetch_related("queues")
            if each.takes_a_script and limits.usable_queues(each, registration.groups)
        ]
        return {
            _("A new script"): {f"new:{each.pk}": (each, str(each)) for each in applications},
            _("Your templates"): {f"template:{each.pk}": (each, each.title) for each in self.user.templates.all()},
            _("Your jobs"): {
                f"job:{each.pk}": (each, f"{each.name} ({each.scheduler_id or each.get_state_display()})")
                for each in (*recent, *jobs.filter(pk__in=self._wanted))
            },
        }

    def choices(self) -> list[Any]:
        groups = (
            (title, [(key, label) for key, (_source, label) in own.items()]) for title, own in self.groups.items()
        )
        return [("", "—"), *(group for group in groups if group[1])]

    def __getitem__(self, key: str) -> Source:
        return next(own[key][0] for own in self.groups.values() if key in own)


class PipelineForm(forms.Form):
    key = forms.CharField(widget=forms.HiddenInput, max_length=64)
    name = forms.CharField(label=_("Name"), max_length=100, validators=[parsing.ONE_LINE])
    workdir = forms.CharField(
        label=_("Run in place"),
        required=False,
        help_text=_("A folder on the cluster. If empty, the steps share a new one."),
    )

    uploads = forms.ModelMultipleChoiceField(
        Upload.objects.none(), label=_("Uploaded"), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields["uploads"]
        field.queryset = user.uploads.filter(pk__in=filter(None, map(id_in, self["uploads"].value() or ())))

    def folder(self) -> Folder:
        return Folder(self.cleaned_data["workdir"], list(self.cleaned_data["uploads"]))

    def clean_workdir(self) -> RemotePath | None:
        return parsing.parse_path(self.cleaned_data["workdir"]) if self.cleaned_data["workdir"] else None


class StepForm(forms.Form):
    name = forms.CharField(label=_("Step"), validators=[STEP_NAME])
    source = forms.ChoiceField(label=_("Made from"))
    after = forms.CharField(label=_("After the steps"), required=False, max_length=3000)
    after_any = forms.CharField(label=_("After these, even if they fail"), required=False, max_length=3000)
    script = forms.CharField(
        label=_("Script"), required=False, strip=False, widget=forms.Textarea(CODE | {"rows": 4}),
        help_text=_("Leave it empty to keep that of the template or the job."),
    )  # fmt: skip
    sweep = forms.CharField(
        label=_("Sweep over a table"), required=False, strip=False, widget=forms.Textarea(CODE | {"rows": 4}),
        help_text=_("Paste a table with a row of names on top. Each row is a task, and each column a variable."),
    )  # fmt: skip
    cpus = count_field(_("CPUs"))
    gpus = count_field(_("GPUs"), 0)
    memory_mb = MemoryInput(label=_("Memory per node"), required=False)
    walltime_seconds = DurationInput(label=_("Wall time"), required=False)
    arguments = ArgumentsField()

    def __init__(self, *args: Any, sources: Sources, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.sources = sources
        self.fields["source"].choices = sources.choices()  # type: ignore[attr-defined]

    def has_changed(self) -> bool:
        """A step that was left empty is no step."""
        return any(str(self[name].value() or "").strip() for name in ("name", "script", "sweep"))

    def clean(self) -> None:
        if self.errors:
            return
        values, source = self.cleaned_data, self.sources[self.cleaned_data["source"]]
        changes = {name: values[name] for name in OVERRIDES if values[name] not in (None, "", [])}
        changes |= {"name": values["name"], "after": [], "share_folder": False, "workdir": ""}
        if values["script"].strip():
            changes |= {"script": values["script"], "script_pick": [], "script_name": ""}
        if "sweep" in changes:
            changes |= {"array": "", "sweep_commas": ""}
        try:
            if isinstance(source, Application):
                submission = prefilled.of_values(self.sources.user, source, changes)
            else:
                submission = (
                    prefilled.of_job(source, changes)
                    if isinstance(source, Job)
                    else prefilled.of_template(source, changes)
                )
        except Problem as problem:
            raise forms.ValidationError(problem.message) from problem
        if "script" in changes and not submission.application.takes_a_script:
            submission = replace(submission, script_text=values["script"])  # For the check to refuse.
        awaited = (re.findall(r"[^\s,;]+", values[name]) for name in ("after", "after_any"))
        self.draft = Draft(values["name"], submission, *awaited)


StepFormSet = forms.formset_factory(StepForm, extra=0, max_num=MAX_STEPS, absolute_max=MAX_STEPS + 1, validate_max=True)
