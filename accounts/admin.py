from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.contrib.auth import admin as auth_admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import AuditEntry, BoundLogin, User
from accounts.passwords import require_own_password
from common.problems import Problem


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


@admin.register(BoundLogin)
class BoundLoginAdmin(ReadOnly, admin.ModelAdmin):
    """Deleting one gives its login to whoever next signs in under that name."""

    list_display = ["login", "subject", "issuer", "bound_at"]
    search_fields = ["login", "subject"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    def delete_model(self, request: HttpRequest, obj: BoundLogin) -> None:
        audit.record("login_unbound", login=obj.login, subject=obj.subject)
        obj.delete()

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[BoundLogin]) -> None:
        for binding in queryset:
            self.delete_model(request, binding)


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):
    list_display = ["username", "is_local", "is_active", "is_staff", "last_login"]
    list_filter = ["is_local", "is_active", "is_staff"]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        if obj and not obj.is_local:
            return ["username", "is_staff", "is_superuser", "groups", "user_permissions"]
        # Only another superuser takes a superuser's rights away, so one is always left.
        fixed = ["is_active", "is_staff", "is_superuser"] if obj == request.user else []
        return [*fixed, "is_staff", "is_superuser"] if obj and obj.is_from_provider else fixed

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        first, *others = super().get_fieldsets(request, obj)
        has_no_password = obj and (not obj.is_local or obj.is_from_provider)
        return [(None, {"fields": ["username"]}) if has_no_password else first, *others]

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> HttpResponse:  # noqa: A002
        user = self.get_object(request, unquote(id))
        if user == request.user:  # This form could turn their password off.
            return redirect("password")
        if user and self.has_change_permission(request):
            try:
                require_own_password(user)
            except Problem as problem:
                messages.error(request, problem.message)
                return redirect("admin:accounts_user_change", user.pk)
        return super().user_change_password(request, id, form_url)

    # Whoever edits users can make themselves a superuser.
    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return request.user.is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return request.user.is_superuser and obj != request.user
