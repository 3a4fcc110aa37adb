from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts.models import AuditEntry, User


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(AuditEntry)
class AuditAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["at", "action", "username", "address", "details"]
    list_filter = ["action", "at"]
    search_fields = ["username", "address", "values"]
    show_full_result_count = False

    @admin.display(description=_("details"))
    def details(self, entry: AuditEntry) -> str:
        return "; ".join(f"{name}: {value}" for name, value in entry.values.items() if value != "")


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):
    list_display = ["username", "is_local", "is_active", "is_staff", "last_login"]
    list_filter = ["is_local", "is_active", "is_staff"]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        return (
            ["username", "is_staff", "is_superuser", "groups", "user_permissions"] if obj and not obj.is_local else []
        )

    # Whoever edits users can make themselves a superuser.
    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return request.user.is_superuser
