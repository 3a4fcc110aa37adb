"""The tray of long operations."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from clusters.lookups import own_registration
from filebrowser.changes import operations, running
from filebrowser.models import Operation

MAX_SHOWN = 10


def operations_tray(request: HttpRequest, cluster: str) -> HttpResponse:
    """Those that are under way or have failed. `active` is what the page last saw."""
    registration = own_registration(request, cluster)
    shown = registration.operations.filter(state__in=[*Operation.ACTIVE, Operation.State.FAILED], is_dismissed=False)
    rows = [(operation, running.explain(operation)) for operation in shown[:MAX_SHOWN]]
    active = [str(operation.pk) for operation, _why in rows if operation.is_active]
    response = render(request, "filebrowser/_operations.html", {"cluster": cluster, "rows": rows, "active": active})
    has_ended = set(request.GET.getlist("active")) - set(active)
    return trigger_client_event(response, "operation-ended") if has_ended else response


@require_POST
def stop_operation(request: HttpRequest, cluster: str, pk: UUID) -> HttpResponse:
    """Cancels it, or dismisses its failure."""
    operation = get_object_or_404(own_registration(request, cluster).operations, pk=pk)
    if operation.is_active:
        operations.cancel(operation)
    else:
        operation.row().update(is_dismissed=True)
    return HttpResponse(status=204, headers={"HX-Trigger": "files-changed"})
