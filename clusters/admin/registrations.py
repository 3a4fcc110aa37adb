from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from clusters.models import Registration


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Registration)
class RegistrationAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["user", "cluster", "login", "is_active", "key_status", "key_expires_at"]
    fields = ["user", "cluster", "login", "is_active", "key_status", "key_expires_at", "public_key"]
    list_filter = ["cluster", "is_active", "key_status"]
    search_fields = ["login", "user__username"]
