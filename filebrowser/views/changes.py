"""Each change is a dialog: posted once to be shown, and again with `confirmed` to be made."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from clusters.lookups import own_registration
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import encode
from common.problems import Problem
from filebrowser.browse.listing import describe
from filebrowser.browse.sizes import measure
from filebrowser.changes import naming, operations
from filebrowser.changes.clashes import Clash, free_names
from filebrowser.models import Operation
from filebrowser.paths import archive_stem, as_editable, as_edited, common_folder, given_path, valid_name
from filebrowser.views import permissions
from filebrowser.views.selecting import selected_paths

NEW = {"new-file": "file", "new-folder": "directory"}
CHANGES = {
    "new-file": gettext_lazy("New file"),
    "new-folder": gettext_lazy("New folder"),
    "rename": gettext_lazy("Rename"),
    "executable": gettext_lazy("Make executable"),
    **dict(Operation.Action.choices),
}
SECONDS_TO_COUNT = 5
MAX_ADDRESS = 8000


@require_POST
def change(request: HttpRequest, cluster: str, verb: str) -> HttpResponse:
    registration, values = own_registration(request, cluster), request.POST
    paths = [] if verb in NEW else selected_paths(request, registration)
    folder = given_path(values.get("folder", ""), registration)
    context: dict[str, Any] = {"cluster": cluster, "verb": verb, "paths": paths, "folder": folder, "values": values}
    if "confirmed" in values or verb == "executable":
        try:
            _make(registration, verb, paths, folder, values)
        except Problem as problem:
            offers_choice = isinstance(problem, operations.Clashing) and verb != Operation.Action.EXTRACT
            context |= {"problem": problem, "clashes": Clash.choices[::-1] if offers_choice else ()}
        else:
            return trigger_client_event(HttpResponse(), "files-changed", {"done": verb})
    else:
        context["values"] = _suggested(registration, verb, paths, folder)
    if verb == Operation.Action.DELETE:
        with suppress(Problem):
            context["size"] = measure(registration, paths, seconds=SECONDS_TO_COUNT)
    if verb == Operation.Action.CHMOD:
        context |= permissions.table(registration, paths)
    return render(request, "filebrowser/_dialog.html", context | {"title": CHANGES[verb]})


@require_POST
def into_job(request: HttpRequest, cluster: str, role: str) -> HttpResponse:
    """On to the submit form, with the selection as its inputs, or as its script or folder to run in place."""
    registration = own_registration(request, cluster)
    paths = selected_paths(request, registration)
    values: dict[str, Any] = {"file": [path.ref for path in paths]}
    if role == "job":
        path = paths[0]
        found = describe(registration, path.parent, [encode(path.name)])
        is_folder = found and found[0].opens_as == "directory"
        values = {"workdir": path.ref} if is_folder else {"script": path.ref, "workdir": path.parent.ref}
        values["name"] = " ".join(RemotePath(path.name if is_folder else path.stem).display.split())
    url = f"{reverse('submit')}?{urlencode({'cluster': cluster, **values}, doseq=True)}"
    if len(url) > MAX_ADDRESS:
        raise Problem(
            "too_many", _("These are too many to hand to the form one by one. Use their folder as the input.")
        )
    return HttpResponseClientRedirect(url)


def _suggested(registration: Registration, verb: str, paths: list[RemotePath], folder: RemotePath) -> dict[str, str]:
    suggestions: dict[str, Callable[[], dict[str, str]]] = {
        "rename": lambda: {"name": as_editable(paths[0].name)},
        "compress": lambda: {"name": f"{(paths[0] if len(paths) == 1 else common_folder(paths)).display_name}.tar.gz"},
        "extract": lambda: {"name": _free_name(registration, paths[0].parent, archive_stem(paths[0].display_name))},
    }
    return suggestions[verb]() if verb in suggestions else {"destination": folder.as_typed}


def _free_name(registration: Registration, folder: RemotePath, name: str) -> str:
    return free_names(registration, folder, [name]).get(name, name)


def _make(
    registration: Registration, verb: str, paths: list[RemotePath], folder: RemotePath, values: QueryDict
) -> None:
    name = str(values.get("name", "")).strip()
    if verb in NEW:
        naming.create(registration, folder / valid_name(name), NEW[verb])
        return
    if verb == "rename":
        naming.rename(registration, paths[0], as_edited(paths[0].name, str(values.get("name", ""))))
        return
    destination = None
    if verb in ("compress", "extract"):
        destination = common_folder(paths) / valid_name(name)
    elif typed := str(values.get("destination", "")).strip():
        destination = given_path(
            typed if typed.upper().startswith(("/", "~", "%2F")) else (folder / typed).ref, registration
        )
    operation = operations.start(
        registration,
        "chmod" if verb == "executable" else verb,
        paths,
        destination=destination,
        clash=str(values.get("clash", "")),
        mode="+x" if verb == "executable" else str(values.get("mode", "")).strip(),
        recursive="recursive" in values,
    )
    operations.raise_if_failed(operation)
