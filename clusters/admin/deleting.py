"""Deleting what has registrations: the portal first takes its keys off the clusters."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from clusters.auth import credentials
from clusters.models import Registration

JOBS_NAMED = 20


class DeletesRegistrations(admin.ModelAdmin):
    registrations_by: str  # The field of a registration that leads to this model.

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser and super().has_delete_permission(request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django's own would want leave to delete each job, which nobody has, and would list them all."""
        registrations = self._registrations(objs)
        counts = {self.opts.verbose_name_plural: len(objs)}
        for relation in self.opts.related_objects:
            model = relation.related_model
            assert isinstance(model, type)
            if self.admin_site.is_registered(model):
                counts[model._meta.verbose_name_plural] = model._base_manager.filter(
                    **{f"{relation.field.name}__in": objs}
                ).count()
        jobs = registrations.filter(jobs__isnull=False, jobs__ended_at=None).values_list("jobs__name", "login")
        unended = _("The job “%(job)s” of %(login)s, which has not ended. Wait, or choose “Stop following” under Jobs.")
        return (
            [f"{capfirst(self.opts.verbose_name)}: {each}" for each in objs],
            {name: count for name, count in counts.items() if count},
            {self.opts.verbose_name for each in objs if not self.has_delete_permission(request, each)},
            [unended % {"job": job, "login": login} for job, login in jobs[:JOBS_NAMED]],
        )

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        # Before Django opens its transaction, which must not stay open across an SSH call.
        row = self.get_object(request, unquote(object_id)) if request.POST else None
        if row and not any(self.get_deleted_objects([row], request)[2:]):
            self._revoke(request, [row])
        return super().delete_view(request, object_id, extra_context)

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self._registrations([obj]).delete()  # With their jobs, which protect a cluster.
        super().delete_model(request, obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        rows = list(queryset)
        self._revoke(request, rows)
        with transaction.atomic():
            for row in rows:
                self.delete_model(request, row)

    def _registrations(self, rows: Any) -> QuerySet[Registration]:
        return Registration.objects.filter(**{f"{self.registrations_by}__in": [row.pk for row in rows]})

    def _revoke(self, request: HttpRequest, rows: list[Model]) -> None:
        registrations = self._registrations(rows).select_related("cluster")
        for registration in registrations.filter(is_active=True):
            credentials.revoke(registration)
        if left := [str(each) for each in registrations.all() if each.leftover_keys]:
            message = _(
                "The portal has destroyed its keys, but could not reach ~/.ssh/authorized_keys of %s. "
                "The lines there that end in “hpcportal” may be deleted."
            )
            self.message_user(request, message % ", ".join(left), messages.WARNING)
