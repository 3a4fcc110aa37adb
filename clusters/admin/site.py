"""Clusters, queues and applications. Whatever can capture a password or run code as a user is for superusers."""

from typing import Any

from django.contrib import admin
from django.db import models
from django.db.models import QuerySet
from django.forms import Textarea
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from clusters.admin import host_keys
from clusters.admin.deleting import DeletesRegistrations
from clusters.models import LIMITED, Application, Cluster, Parameter, Queue
from clusters.problems import ClusterProblem
from clusters.site.forms import ApplicationForm, ClusterForm, ParameterForm, QueueForm
from clusters.variables import with_values
from common.units import format_bounds

FOR_MANAGERS = ("title", "groups", "requires_account", "in_maintenance", "maintenance_message")
LIMITS: Any = (_("Limits"), {"fields": [(f"min_{resource}", f"max_{resource}") for resource in LIMITED]})


class SiteAdmin(admin.ModelAdmin):
    for_superusers: list[str] = []
    formfield_overrides = {
        field: {"widget": Textarea({"rows": 3, "cols": 90, "spellcheck": "false"})}
        for field in (models.TextField, models.JSONField)
    }

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # A queue or application that moved would leave others pointing into the wrong cluster.
        fixed = ["cluster"] if obj and hasattr(obj, "cluster") else []
        return fixed if request.user.is_superuser else fixed + self.for_superusers


@admin.register(Cluster)
class ClusterAdmin(DeletesRegistrations, SiteAdmin):
    form = ClusterForm
    registrations_by = "cluster"
    list_display = ["name", "title", "host", "port", "scheduler", "health"]
    actions = ["test_connection"]
    for_superusers = [name for name in ClusterForm.Meta.fields if name not in FOR_MANAGERS]
    fieldsets = [
        (None, {"fields": ["name", "title", "scheduler", "stage_root", "file_roots"]}),
        (_("Login node"), {"fields": [("host", "port"), "host_keys"]}),
        (_("Access"), {"fields": ["groups", "requires_account", "realm", "lists_shell_jobs", "allows_terminals"]}),
        (_("Load on the scheduler"), {"fields": ["max_calls_a_minute", "allows_surveys"]}),
        (
            _("Logins for users who are away"),
            {"fields": ["allows_keys", "keys_after_code", "sends_push", "portal_addresses", "authority"]},
        ),
        (_("Maintenance"), {"fields": ["in_maintenance", "maintenance_message"]}),
        (_("Jump host"), {"classes": ["collapse"], "fields": [("jump_host", "jump_port"), "jump_host_keys"]}),
        (_("Advanced"), {"classes": ["collapse"], "fields": ["command_prologue", "job_prologue", "scheduler_options"]}),
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*super().get_readonly_fields(request, obj), "authority"]

    @admin.display(description=_("certificate authority"))
    def authority(self, cluster: Cluster) -> Any:
        """A command's arguments may hold a secret."""
        found = cluster.certificate_authority
        return found.get("key_file") or found.get("command", [_("None. Only the site file can set one.")])[0]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_pin_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    @admin.display(description=_("status"))
    def health(self, cluster: Cluster) -> Any:
        if not (cluster.host_keys or cluster.is_local):
            return _("No host key yet: use the action “Test connection”.")
        if cluster.in_maintenance:
            return _("In maintenance")
        problem = ClusterProblem.noted_on(getattr(cluster, "status", None), cluster)
        return problem.message if problem else _("No known problem")

    @admin.action(description=_("Test connection"), permissions=["pin"])
    def test_connection(self, request: HttpRequest, queryset: QuerySet[Cluster]) -> HttpResponse:
        return host_keys.test_connection(self, request, queryset)


class LimitsAdmin(SiteAdmin):
    list_filter = ["cluster"]

    @admin.display(description=_("CPUs"))
    def cpus(self, limits: Queue | Application) -> str:
        return format_bounds("cpus", *limits.bounds("cpus"))

    @admin.display(description=_("GPUs"))
    def gpus(self, limits: Queue | Application) -> str:
        return format_bounds("gpus", *limits.bounds("gpus"))

    @admin.display(description=_("wall time"))
    def walltime(self, limits: Queue | Application) -> str:
        return format_bounds("walltime_seconds", *limits.bounds("walltime_seconds"))


@admin.register(Queue)
class QueueAdmin(LimitsAdmin):
    form = QueueForm
    list_display = ["name", "cluster", "is_open", "walltime", "cpus", "gpus", "groups"]
    for_superusers = ["extra_directives"]
    fieldsets = [
        (None, {"fields": ["cluster", "name", "description", "default_walltime_seconds"]}),
        (_("Access"), {"fields": ["is_open", "groups", "max_jobs_per_user"]}),
        LIMITS,
        (_("Advanced"), {"fields": ["extra_directives"]}),
    ]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        *summary, protected = super().get_deleted_objects(objs, request)
        others = Queue.objects.exclude(pk__in=[queue.pk for queue in objs])
        stranded = Application.objects.filter(queues__in=objs).exclude(queues__in=others).distinct()
        return *summary, protected + [_("%s, which has no other queue") % application for application in stranded]


class Parameters(admin.StackedInline):
    model, form, extra = Parameter, ParameterForm, 0
    formfield_overrides = SiteAdmin.formfield_overrides
    fields = [
        ("name", "label", "kind"),
        ("default", "required", "position"),
        "help_text",
        "choices",
        ("minimum", "maximum"),
    ]


@admin.register(Application)
class ApplicationAdmin(LimitsAdmin):
    form = ApplicationForm
    list_display = ["name", "cluster", "cpus", "gpus", "default_interpreter"]
    for_superusers = [
        "default_interpreter", "script_template", "web_preset", "web_command", "web_setup", "workflow_engine",
        "workflow_setup",
    ]  # fmt: skip
    filter_horizontal = ["queues"]
    fieldsets = [
        (None, {"fields": ["cluster", "name", "description", "queues", "default_queue", "default_interpreter"]}),
        LIMITS,
        (_("As a web application"), {"fields": ["web_preset", "web_command", "web_setup", "web_idle_seconds"]}),
        (_("As a workflow engine"), {"fields": ["workflow_engine", "workflow_setup", "workflow_submits_jobs"]}),
        (_("Its own script"), {"fields": ["script_template", "preview"]}),
        (_("Results"), {"fields": ["result_patterns"]}),
    ]
    formfield_overrides = {models.TextField: {"widget": Textarea({"rows": 12, "cols": 90, "spellcheck": "false"})}}

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        is_short = isinstance(db_field, models.TextField) and db_field.name != "script_template"
        short = SiteAdmin.formfield_overrides[models.TextField] if is_short else {}
        return super().formfield_for_dbfield(db_field, request, **kwargs | short)

    def get_inlines(self, request: HttpRequest, obj: Any) -> Any:
        return [Parameters] if request.user.is_superuser else []

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*super().get_readonly_fields(request, obj), "preview"]

    @admin.display(description=_("preview"))
    def preview(self, application: Application) -> Any:
        if not (application.pk and application.script_template):
            return _(
                "Give a template and fields, then “Save and continue editing” to see the script with its defaults."
            )
        values = {each.name: each.read(each.default) if each.default else "" for each in application.parameters.all()}
        return format_html("<pre>{}</pre>", with_values(application.script_template, values))
