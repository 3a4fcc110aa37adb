from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts.admin import ReadOnly
from jobs import explanations, lifecycle
from jobs.models import Attempt, Event, Job
from jobs.states import ACTIVE, State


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
    actions = ["stop_following"]
    fields = [
        "name", "user", "cluster", "application_name", "queue_name", "scheduler_id", "state", "explanation",
        "exit_code", "folder", "nodes", "request", "created_at", "started_at", "ended_at",
    ]  # fmt: skip

    def has_stop_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    @admin.action(description=_("Stop following (the cluster is not told)"), permissions=["stop"])
    def stop_following(self, request: HttpRequest, queryset: QuerySet[Job]) -> None:
        """For the jobs of a user who will not be back, or of a cluster that is gone."""
        for job in queryset.filter(state__in=ACTIVE):
            lifecycle.move(job, State.CANCELLED if job.state == State.STAGING else State.UNKNOWN, cause="abandoned")

    @admin.display(description=_("explanation"))
    def explanation(self, job: Job) -> str:
        return explanations.explain(job)

    @admin.display(description=_("folder"))
    def folder(self, job: Job) -> str:
        return job.directory.display if job.directory else ""
