"""What the admin of users needs to know of clusters: deleting a user, and joining two."""

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from accounts import admin as accounts_admin
from accounts.models import User
from clusters.admin.deleting import DeletesRegistrations
from clusters.auth import joining
from common.problems import Problem

admin.site.unregister(User)


@admin.register(User)
class UserAdmin(DeletesRegistrations, accounts_admin.UserAdmin):
    registrations_by = "user"
    actions = ["join_accounts"]

    @admin.action(description=_("Join two accounts of one person"), permissions=["change"])
    def join_accounts(self, request: HttpRequest, queryset: QuerySet[User]) -> HttpResponse | None:
        users = list(queryset.order_by("pk")[:3])
        if len(users) != 2:
            self.message_user(request, _("Select exactly two accounts."), messages.ERROR)
            return None
        if request.POST.get("kept") not in [str(user.pk) for user in users]:
            context = {"title": _("Join two accounts of one person"), "opts": self.opts, "users": users}
            return TemplateResponse(
                request, "admin/clusters/join.html", self.admin_site.each_context(request) | context
            )
        kept, absorbed = users if request.POST["kept"] == str(users[0].pk) else users[::-1]
        try:
            joining.join(kept, absorbed)
        except Problem as problem:
            self.message_user(request, problem.message, messages.ERROR)
        else:
            self.message_user(
                request, _("%(absorbed)s is now part of %(kept)s.") % {"absorbed": absorbed, "kept": kept}
            )
        return None
