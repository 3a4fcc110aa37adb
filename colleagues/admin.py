from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.translation import gettext_lazy as _

from accounts.admin import ReadOnly
from colleagues.help import drafts
from colleagues.models import HelpRequest

State = HelpRequest.State


@admin.register(HelpRequest)
class HelpRequestAdmin(ReadOnly, admin.ModelAdmin):
    """All staff may read and answer, since their users have sent these to "the staff"."""

    list_display = ["title", "user", "state", "created_at", "mailed_at"]
    list_filter = ["state"]
    list_select_related = ["user"]
    search_fields = ["title", "user__username"]
    view_on_site = False  # Its page is its user's alone.
    readonly_fields = ["title", "user", "state", "created_at", "mailed_at", "message", "texts"]
    fields = [*readonly_fields, "answer"]
    actions = ["close"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[HelpRequest]:
        return super().get_queryset(request).exclude(state=State.WITHDRAWN)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    def save_model(self, request: HttpRequest, obj: HelpRequest, form: Any, change: bool) -> None:
        """An answer closes it. The whole row is not saved, or a withdrawal at that moment would be undone."""
        state = State.CLOSED if obj.answer else obj.state
        self.get_queryset(request).filter(pk=obj.pk).update(answer=obj.answer, state=state)

    @admin.action(description=_("Close"), permissions=["change"])
    def close(self, request: HttpRequest, queryset: QuerySet[HelpRequest]) -> None:
        queryset.update(state=State.CLOSED)

    @admin.display(description=_("what was sent"))
    def texts(self, sent: HelpRequest) -> str:
        parts = ((part["title"], part["text"]) for part in drafts.titled(sent.parts))
        return format_html_join("", '<p><strong>{}</strong></p><pre class="sent-text">{}</pre>', parts)

    class Media:
        css = {"all": ["portal/colleagues.css"]}
