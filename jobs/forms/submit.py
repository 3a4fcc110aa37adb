"""The submit form. It reads what was typed; whether that fits is for the plan to say."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from clusters.fields import DurationInput, MemoryInput
from clusters.models import Application, Parameter, Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.base import Feature
from clusters.schedulers.findings import Finding, refuse
from clusters.schedulers.request import Request
from clusters.transport.paths import RemotePath
from jobs import chains, kinds
from jobs.forms.fields import JobsField, Pick, PicksField, count_field, id_in, own_field, pick_name
from jobs.forms.text_fields import CODE, ArgumentsField, EnvironmentField, PatternsField, TagsField
from jobs.inputs import earlier_inputs
from jobs.models import Input, Job, Script, Upload
from jobs.options import Options
from jobs.planning import findings, parsing
from jobs.planning.submission import MAX_CONTINUATIONS, Submission
from jobs.states import ACTIVE
from jobs.sweeps.sweep import Commas, read_sweep

MAX_JOBS_OFFERED = 50
NEEDS = {
    "array": Feature.ARRAYS,
    "sweep": Feature.ARRAYS,
    "hold": Feature.HOLD,
    "nodes": Feature.NODES,
    "account": Feature.ACCOUNTS,
}
FIELD = "field_"  # Before the name of one of the application's own.
FOLLOW_THE_SCRIPT = ("account", "nodes", "cpus", "cpus_per_task", "gpus", "memory_mb", "walltime_seconds", "array")
OF_AN_INTERACTIVE_JOB = {"key", "from_script", "name", "queue", "extra_directives", *FOLLOW_THE_SCRIPT} - {"array"}


class SubmitForm(forms.Form):
    page = "jobs/submit.html"
    kind: kinds.Kind = kinds.BATCH

    # The fields that only show the script's directives. Going back, a browser would not restore a true hidden input.
    from_script = forms.CharField(widget=forms.TextInput({"hidden": True}), required=False)
    key = forms.CharField(widget=forms.HiddenInput, max_length=64, required=False)
    name = forms.CharField(
        label=_("Job name"),
        max_length=200,
        validators=[parsing.ONE_LINE],
        error_messages={"required": _("Give the job a name.")},
    )
    queue = forms.CharField(label=_("Queue"), required=False, max_length=100)
    cpus = count_field(_("CPUs"), 0)
    gpus = count_field(_("GPUs"), 0)
    walltime_seconds = DurationInput(label=_("Wall time"), required=False)
    memory_mb = MemoryInput(label=_("Memory per node"), required=False)
    account = forms.CharField(
        label=_("Account"),
        required=False,
        max_length=100,
        validators=[parsing.ONE_WORD],
        widget=forms.TextInput({"list": "accounts"}),
    )
    nodes = count_field(_("Nodes"))
    cpus_per_task = count_field(_("CPUs per process"))
    array = forms.CharField(
        label=_("Array"),
        required=False,
        help_text=_("Such as 1-10, 1,3,5 or 0-99%4. Each task gets $PORTAL_TASK_INDEX."),
    )
    hold = forms.BooleanField(label=_("Hold it until I release it"), required=False)
    after = JobsField(Job.objects.none(), label=_("Start after"), required=False)
    after_any = forms.BooleanField(label=_("Even if they fail"), required=False)
    share_folder = forms.BooleanField(label=_("Run in that job's folder"), required=False)
    workdir = forms.CharField(
        label=_("Run in place"), required=False, help_text=_("A folder on the cluster. Job files are added to it.")
    )
    extra_directives = forms.CharField(
        label=_("Extra directives"),
        required=False,
        max_length=20_000,
        help_text=_("One a line, as in a script."),
        widget=forms.Textarea(CODE | {"rows": 2}),
    )
    continuations = forms.IntegerField(
        label=_("Continue up to this many times"),
        required=False,
        min_value=0,
        max_value=MAX_CONTINUATIONS,
        help_text=_("After a time limit, or as you say below, it is submitted again to go on from its checkpoint."),
    )
    continue_on = forms.IntegerField(label=_("Also on this exit code"), required=False, min_value=1, max_value=255)
    continue_until = forms.CharField(
        label=_("Also while this file is missing"), required=False, max_length=1000, validators=[parsing.ONE_LINE]
    )
    arguments = ArgumentsField()
    environment = EnvironmentField()
    result_patterns = PatternsField()
    tags = TagsField()
    sweep = forms.CharField(
        label=_("Sweep"),
        required=False,
        strip=False,
        help_text=_("Paste a table with a row of names on top. Each row is a task, and each column a variable."),
        widget=forms.Textarea(CODE | {"rows": 4, "placeholder": "seed,rate\n1,0.1\n2,0.01"}),
    )
    sweep_commas = forms.ChoiceField(
        label=_("A comma in a cell such as 0,5"),
        required=False,
        choices=[("", _("Tell from the table")), *Commas.choices],
    )
    # The name of a table that was chosen, and is not in the box. The job must not go without it.
    unread_table = forms.CharField(widget=forms.TextInput({"hidden": True}), required=False)
    script = forms.CharField(label=_("Script"), required=False, strip=False, widget=forms.Textarea(CODE | {"rows": 8}))
    script_name = forms.CharField(widget=forms.HiddenInput, max_length=255, required=False, strip=False)
    script_pick = PicksField(required=False)
    file_picks = PicksField(required=False)
    takes_changed = forms.BooleanField(label=_("Use the changed files as they are now"), required=False)

    def __init__(
        self, *args: Any, user: User, application: Application, registration: Registration, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.user, self.application, self.registration = user, application, registration
        self.changed_inputs: list[str] = []
        adapter = application.cluster.adapter
        for name, feature in NEEDS.items():
            if feature not in adapter.features and not (name == "account" and application.cluster.requires_account):
                del self.fields[name]
        if not adapter.prefix:
            del self.fields["extra_directives"]
        for name in {"name", *FOLLOW_THE_SCRIPT} & self.fields.keys():
            self.fields[name].widget.attrs["data-follows"] = True
        self._parameters = application.own_fields
        self.fields |= {FIELD + parameter.name: own_field(parameter) for parameter in self._parameters}
        for name in ("script_pick", "file_picks"):
            self._picks_field(name).registration = registration
        # A job that ends while the form is open is still a valid choice.
        after: Any = self.fields["after"]
        recent = registration.jobs.filter(state__in=ACTIVE).values("pk")[:MAX_JOBS_OFFERED]
        chosen = [pk for value in self["after"].value() or () if (pk := id_in(str(value)))]
        after.queryset = user.jobs.filter(Q(pk__in=recent) | Q(pk__in=chosen))

    @classmethod
    def is_for(cls, application: Application) -> bool:
        can_run = cls.kind.has_wrapper or not application.template  # A template needs one to run in.
        return can_run and application.is_web == cls.kind.has_session

    def own_fields(self) -> list[tuple[Parameter, forms.BoundField]]:
        return [(parameter, self[FIELD + parameter.name]) for parameter in self._parameters]

    def picks(self, name: str) -> list[Pick]:
        """To show again, whatever else is wrong with the form."""
        try:
            picks = self._picks_field(name).resolve(self[name].value()) if name in self.fields else ()
        except forms.ValidationError:
            return []
        return [pick for pick in picks if pick]

    def as_typed(self) -> dict[str, Any]:
        """Initial values for another application's form."""
        return {field.name: field.value() for field in self if not field.name.startswith(FIELD)}

    def clean_array(self) -> Any:
        return parsing.parse_array(self.cleaned_data["array"]) if self.cleaned_data["array"] else None

    def clean_workdir(self) -> RemotePath | None:
        return parsing.parse_path(self.cleaned_data["workdir"]) if self.cleaned_data["workdir"] else None

    def clean_script(self) -> str:
        return str(self.cleaned_data["script"]).replace("\r\n", "\n")  # A browser sends CRLF, whatever was typed.

    def clean(self) -> None:
        values = self.cleaned_data
        for name in set(values.get("from_script", "").split()) & set(FOLLOW_THE_SCRIPT):
            values.pop(name, None)
            self.errors.pop(name, None)
        if len(values.get("script_pick", ())) > 1:
            self.add_error("script", findings.sentence(refuse("two_scripts")))
        if values.get("share_folder") and len(values.get("after", ())) != 1:
            self.add_error("share_folder", _("Choose exactly one job to start after."))
        for job in () if values.get("after_any") else values.get("after", ()):
            if chains.standing(job).has_failed:
                message = _("%s did not complete, so this would never start. Untick it, or tick “Even if they fail”.")
                self.add_error("after", message % job.name)
        if "sweep" in self.fields:
            self._read_sweep()
        if "file_picks" in values:
            self._find_files()

    def _read_sweep(self) -> None:
        text, commas = self.cleaned_data.pop("sweep", ""), self.cleaned_data.get("sweep_commas", "")
        if name := self.cleaned_data.get("unread_table"):
            self.add_error("sweep", _("The table %s has not been read. Upload it again, or remove it.") % name[:255])
        elif text.strip():
            try:
                self.cleaned_data["sweep"] = read_sweep(
                    text, commas, str(_("Under the table, choose what such a comma is."))
                )
            except forms.ValidationError as error:
                self.add_error("sweep", error)

    def _find_files(self) -> None:
        """An earlier job's inputs become the files that they stand for, unless a new one has their name."""
        picks, workdir = self.cleaned_data["file_picks"], self.cleaned_data.get("workdir")
        new = [pick for pick in picks if not isinstance(pick, Input)]
        names, folder = set(map(pick_name, new)), workdir and self.registration.resolve(workdir)
        earlier = [pick for pick in picks if isinstance(pick, Input) and pick_name(pick) not in names]
        self.cleaned_data["file_picks"] = new
        try:
            found = earlier_inputs.find(earlier, self.registration, folder)
        except ClusterProblem as problem:
            self.add_error("file_picks", problem.message)
            return
        self.cleaned_data["file_picks"], self.changed_inputs = [*found.files, *new], found.changed
        self.cleaned_data["earlier_uploads"] = found.uploads
        if found.gone:
            message = _("These uploads are gone from the earlier job's folder: %s. Upload them again, or remove them.")
            self.add_error("file_picks", message % ", ".join(found.gone))
        elif found.changed and not self.cleaned_data.get("takes_changed"):
            message = _(
                "These have changed since they were submitted: %s. Upload them again, or use them as they are now."
            )
            self.add_error("file_picks", message % ", ".join(found.changed))

    def submission(self) -> Submission:
        """From the fields that could be read."""
        values, takes_a_script = self.cleaned_data, self.application.takes_a_script
        asked = {field.name: values.get(field.name) for field in fields(Request)}
        script, files, after = (
            next(iter(values.get("script_pick", ())), None) if takes_a_script else None,
            values.get("file_picks", ()),
            list(values.get("after", ())),
        )
        text, text_name = values.get("script", "") if takes_a_script else "", values.get("script_name", "")
        if script and pick_name(script) == text_name:  # A mended copy of the one in the box.
            text = ""
        if isinstance(script, Script):
            script = SimpleUploadedFile(script.name.display, bytes(script.content))
        return Submission(
            self.user,
            self.application,
            Request(**{name: value for name, value in asked.items() if value is not False and value != ""}),
            values.get("extra_directives", ""),
            script_text=text,
            script_text_name=text_name,
            script_file=script if isinstance(script, Upload | SimpleUploadedFile) else None,
            script_path=script if isinstance(script, RemotePath) else None,
            files=[file for file in files if isinstance(file, Upload)],
            file_paths=[file for file in files if isinstance(file, RemotePath)],
            earlier_uploads=values.get("earlier_uploads", ()),
            after=[] if values.get("after_any") else after,
            after_any=after if values.get("after_any") else [],
            workdir=values.get("workdir"),
            workdir_of=after[0] if values.get("share_folder") else None,
            options=Options.among(values),
            result_patterns=values.get("result_patterns", ()),
            tags=values.get("tags", ()),
            field_values={each.name: values.get(FIELD + each.name, "") for each in self._parameters},
            sweep=values.get("sweep"),
            continuations=values.get("continuations") or 0,
        )

    def add_findings(self, refusals: Iterable[Finding]) -> None:
        places = {"files": "file_picks", "file_paths": "file_picks", "workdir_of": "share_folder"}
        elsewhere = "script" if "script" in self.fields else None
        for finding in refusals:
            field = places.get(finding.field or "", finding.field)
            field = f"{FIELD}{finding.values.get('name')}" if field == "fields" else field
            self.add_error(field if field in self.fields else elsewhere, findings.sentence_with_line(finding))

    def _picks_field(self, name: str) -> PicksField:
        field = self.fields[name]
        assert isinstance(field, PicksField)
        return field


class InteractiveForm(SubmitForm):
    """The same request, with a shell in place of the script."""

    page = "jobs/interactive.html"
    kind: kinds.Kind = kinds.INTERACTIVE

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {name: field for name, field in self.fields.items() if name in OF_AN_INTERACTIVE_JOB}
        self.fields["name"].initial = _("interactive")
        walltime = self.fields["walltime_seconds"]
        walltime.required = True
        walltime.error_messages["required"] = _("Say how long you need it: an idle shell uses up your allocation too.")

    def submission(self) -> Submission:
        return replace(super().submission(), script_text='#!/bin/bash\nexec "$SHELL"\n', kind=self.kind)


class LaunchForm(InteractiveForm):
    """The same request, for a web application."""

    page, kind = "jobs/launch.html", kinds.WEB

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= {FIELD + parameter.name: own_field(parameter) for parameter in self._parameters}
        self.fields["opens"] = forms.CharField(widget=forms.HiddenInput, required=False, max_length=12_288)
        self.fields["name"].initial = self.application.title
        self.fields[f"{FIELD}environment"].widget.attrs["list"] = "environments"
        self.fields[f"{FIELD}modules"].widget.attrs["list"] = "modules"
        self.fields[f"{FIELD}folder"].widget.attrs["placeholder"] = self.application.program.folder
        self.fields["walltime_seconds"].error_messages["required"] = _("Say how long you need it.")

    def submission(self) -> Submission:
        opens = self.cleaned_data.get("opens")
        return replace(super().submission(), script_text="", opens=RemotePath.from_text(opens) if opens else None)


FORMS = {form.kind.code: form for form in (SubmitForm, InteractiveForm)}
