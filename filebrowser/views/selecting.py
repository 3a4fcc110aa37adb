"""Which files a form of the Files page is about."""

from django.http import HttpRequest

from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import decode
from filebrowser.browse.listing import Listing
from filebrowser.paths import MAX_SELECTED, given_path, selection
from filebrowser.views.browse import query_in


def selected_paths(request: HttpRequest, registration: Registration) -> list[RemotePath]:
    """Those that are ticked, or with `all` those on every page."""
    if "all" not in request.POST:
        return selection(given_path(text, registration) for text in request.POST.getlist("paths"))
    folder = given_path(request.POST.get("folder", ""), registration)
    names = Listing(registration, folder, query_in(request.POST)).names
    return selection(folder / decode(name) for name in names[: MAX_SELECTED + 1])
