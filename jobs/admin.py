from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from accounts.admin import ReadOnly
from jobs import explanations
from jobs.models import Attempt, Event, Job


class Events(ReadOnly, admin.TabularInline):
    model = Event
    fields = readonly_fields = ("at", "what")

    @admin.display(description=_("event"))
    def what(self, event: Event) -> str:
        return explanations.event_label(event)


class Attempts(ReadOnly, admin.TabularInline):
    model = Attempt
    fields = ["number", "outcome", "command", "message"]


@admin.register(Job)
class JobAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["name", "user", "cluster", "scheduler_id", "state", "exit_code", "queue_name", "created_at"]
    list_filter = ["state", "cluster"]
    list_select_related = ["user", "cluster"]
    search_fields = ["name", "=scheduler_id", "user__username"]
    show_full_result_count = False
    view_on_site = False  # A job's page is its user's alone.
    inlines = [Events, Attempts]
    fields = [
        "name", "user", "cluster", "application_name", "queue_name", "scheduler_id", "state", "explanation",
        "exit_code", "folder", "nodes", "request", "created_at", "started_at", "ended_at",
    ]  # fmt: skip

    @admin.display(description=_("explanation"))
    def explanation(self, job: Job) -> str:
        return explanations.explain(job)

    @admin.display(description=_("folder"))
    def folder(self, job: Job) -> str:
        return job.directory.display if job.directory else ""
