"""The forms on a job's page: running some of it again, and its labels."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from clusters.fields import DurationInput, MemoryInput
from clusters.transport.shell import encode, printable
from jobs.forms.fields import count_field
from jobs.forms.text_fields import CODE, ArgumentsField, EnvironmentField, PatternsField, TagsField
from jobs.models import Job
from jobs.planning import limits, parsing
from jobs.review.follow_ups import Changes

OF_THE_REQUEST = ("queue", "cpus", "gpus", "memory_mb", "walltime_seconds")
OF_THE_OPTIONS = ("arguments", "environment")


class RetryForm(forms.Form):
    tasks = forms.CharField(label=_("Tasks"), help_text=_("Such as 7, 1-10 or 1,3,5."))
    queue = forms.ChoiceField(label=_("Queue"), required=False)
    memory_mb = MemoryInput(label=_("Memory per node"), required=False)
    walltime_seconds = DurationInput(label=_("Wall time"), required=False)
    cpus = count_field(_("CPUs"))
    gpus = count_field(_("GPUs"), 0)
    arguments = ArgumentsField()
    environment = EnvironmentField()
    script = forms.CharField(label=_("Script"), strip=False, widget=forms.Textarea(CODE | {"rows": 14}))
    with_dependants = forms.BooleanField(required=False, initial=True)

    def __init__(self, *args: Any, job: Job, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.job, application, content = job, job.current_application, bytes(job.script.content)
        self.initial = (
            job.request | job.given_options | {"queue": job.queue_name, "script": printable(content)} | self.initial
        )
        queues = (
            [each.name for each in limits.usable_queues(application, job.registration.groups)] if application else []
        )
        self.fields["queue"].choices = [(name, name) for name in dict.fromkeys([job.queue_name, *queues])]  # type: ignore[attr-defined]
        if not job.is_array:
            del self.fields["tasks"]
        is_text = printable(content).encode() == content and b"\r" not in content  # Or a text box would alter it.
        if not (application and application.takes_a_script and is_text):
            del self.fields["script"]

    def clean_tasks(self) -> tuple[int, ...]:
        return parsing.parse_array(self.cleaned_data["tasks"]).indices

    def changes(self) -> Changes:
        """What is as it was is left to the script's directives, which may have been mended."""
        values, had = self.cleaned_data, self.job.request | {"queue": self.job.queue_name}
        return Changes(
            {name: values[name] for name in OF_THE_REQUEST if values[name] not in (None, "", had.get(name))},
            {name: values[name] for name in OF_THE_OPTIONS},
            encode(values["script"].replace("\r\n", "\n")) if "script" in values else None,
            values.get("tasks", ()),
        )


class LabelsForm(forms.Form):
    tags = TagsField()
    note = forms.CharField(
        label=_("Note"), required=False, max_length=parsing.MAX_NOTE, widget=forms.Textarea({"rows": 3})
    )


class PatternsForm(forms.Form):
    result_patterns = PatternsField()
