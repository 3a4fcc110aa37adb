"""The checks on a site's settings, which the admin and the site file share."""

from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext as _

from clusters.fields import BashInput
from clusters.models import LIMIT_FIELDS, LIMITED, Application, Cluster, Limits, Parameter, Queue
from clusters.models.queues import is_empty, tightest


class SiteForm(forms.ModelForm):
    """The admin leaves read-only fields out of the form, though the checks still involve them."""

    def add_error(self, field: str | None, error: Any) -> None:
        if hasattr(error, "error_dict"):
            for name, errors in error.error_dict.items():
                super().add_error(name if name in self.fields else NON_FIELD_ERRORS, errors)
        else:
            super().add_error(field, error)


class NamedInClusterForm(SiteForm):
    def clean_name(self) -> str:
        name, row = self.cleaned_data["name"], self.instance
        # Django skips a unique constraint if one of its fields is not in the form.
        if row.pk and type(row).objects.filter(cluster=row.cluster, name=name).exclude(pk=row.pk).exists():
            raise forms.ValidationError(_("This cluster has one of that name already."))
        return str(name)


class ClusterForm(SiteForm):
    class Meta:
        model = Cluster
        fields = [
            "name", "title", "host", "port", "host_keys", "jump_host", "jump_port", "jump_host_keys", "scheduler",
            "scheduler_options", "realm", "stage_root", "groups", "requires_account", "allows_keys", "keys_after_code",
            "sends_push", "portal_addresses",
            "in_maintenance", "maintenance_message", "command_prologue", "job_prologue", "file_roots",
            "lists_shell_jobs", "allows_terminals", "max_calls_a_minute", "allows_surveys",
        ]  # fmt: skip
        field_classes = {"command_prologue": BashInput, "job_prologue": BashInput}


class QueueForm(NamedInClusterForm):
    checks_applications = True

    class Meta:
        model = Queue
        fields = [
            "cluster", "name", "description", "is_open", "groups", *LIMIT_FIELDS, "default_walltime_seconds",
            "max_jobs_per_user", "extra_directives",
        ]  # fmt: skip

    def clean(self) -> dict[str, Any]:
        super().clean()
        limits = Queue(**{name: self.cleaned_data.get(name) for name in LIMIT_FIELDS})
        for application in self.instance.applications.all() if self.instance.pk and self.checks_applications else ():
            if _clash(limits, application):
                self.add_error(None, _("No job could meet both these limits and those of %s.") % application)
        return self.cleaned_data


def _clash(edited: Limits, other: Limits) -> bool:
    return not edited.limit_errors() and any(is_empty(tightest(name, edited, other)) for name in LIMITED)


class ApplicationForm(NamedInClusterForm):
    class Meta:
        model = Application
        fields = [
            "cluster", "name", "description", "queues", "default_queue", *LIMIT_FIELDS, "default_interpreter",
            "script_template", "result_patterns", "web_preset", "web_command", "web_setup", "web_idle_seconds",
            "workflow_engine", "workflow_setup", "workflow_submits_jobs",
        ]  # fmt: skip
        field_classes = dict.fromkeys(["script_template", "web_command", "web_setup", "workflow_setup"], BashInput)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        super().clean()
        cluster = values.get("cluster") or getattr(self.instance, "cluster", None)
        limits = Application(**{name: values.get(name) for name in LIMIT_FIELDS})
        queues = list(values.get("queues", ()))
        for queue in queues:
            if cluster and queue.cluster_id != cluster.pk:
                self.add_error("queues", _("%(queue)s is a queue of another cluster.") % {"queue": queue})
            elif _clash(limits, queue):
                message = _("No job could meet both this application's limits and those of %(queue)s.")
                self.add_error("queues", message % {"queue": queue})
        if queues and values.get("default_queue") not in (None, *queues):
            self.add_error("default_queue", _("The default must be one of the application's queues."))
        return values


class ParameterForm(SiteForm):
    class Meta:
        model = Parameter
        fields = [
            "name",
            "label",
            "kind",
            "required",
            "default",
            "help_text",
            "choices",
            "minimum",
            "maximum",
            "position",
        ]
