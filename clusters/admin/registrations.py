from django.contrib import admin

from accounts.admin import ReadOnly
from clusters.models import Registration


@admin.register(Registration)
class RegistrationAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["user", "cluster", "login", "is_active", "key_status", "key_expires_at"]
    fields = ["user", "cluster", "login", "is_active", "key_status", "key_expires_at", "public_key"]
    list_filter = ["cluster", "is_active", "key_status"]
    search_fields = ["login", "user__username"]
