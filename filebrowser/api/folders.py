"""Looking at folders, and the changes that take no time."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from clusters.transport.paths import RemotePath
from common.rest import refuse_body
from filebrowser.api.common import PAGING, PATH, PATHS, FilesView, PathField, PathSerializer
from filebrowser.browse import places
from filebrowser.browse.listing import SORT_CHOICES, Entry, Listing, Query, look_at
from filebrowser.browse.sizes import measure
from filebrowser.changes import naming
from filebrowser.changes.clashes import free_names
from filebrowser.transfer.http import requested_paths

MAX_NAMES = 100_000


class EntrySerializer(serializers.Serializer):
    name = serializers.CharField(source="path.display_name")
    path = serializers.CharField(source="path.display")
    ref = serializers.CharField(source="path.ref")
    type = serializers.ChoiceField(["file", "directory", "link", "other"])
    size = serializers.IntegerField()
    modified = serializers.DateTimeField()
    mode = serializers.SerializerMethodField(help_text="In octal.")
    owner = serializers.CharField()
    target = serializers.CharField(help_text="Where a link leads. Otherwise empty.")

    def get_mode(self, entry: Entry) -> str:
        return f"{entry.mode:03o}"


class ListingQuery(serializers.Serializer):
    sort = serializers.ChoiceField(SORT_CHOICES, default="name")
    filter = serializers.CharField(
        default="", allow_blank=True, max_length=255, help_text="Part of a name, or with `*` all."
    )
    search = serializers.CharField(default="", allow_blank=True, max_length=255, help_text="The same, at any depth.")
    dotfiles = serializers.BooleanField(default=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["filter"] and attrs["search"]:
            raise serializers.ValidationError({"filter": _("Give either this or “search”.")})
        return attrs


class NewEntrySerializer(serializers.Serializer):
    path = PathField()
    type = serializers.ChoiceField(list(naming.CREATE))


class RenamingSerializer(serializers.Serializer):
    path = PathField()
    name = serializers.CharField(trim_whitespace=False)


class PlaceSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(["home", "stage", "root", "bookmark"])
    title = serializers.CharField()
    path = serializers.CharField(source="path.display")
    ref = serializers.CharField(source="path.ref")


class SizeSerializer(serializers.Serializer):
    entries = serializers.IntegerField()
    bytes = serializers.IntegerField()
    complete = serializers.BooleanField(help_text="False if time ran out, or a folder could not be read.")


class NamesSerializer(serializers.Serializer):
    path = PathField()
    names = serializers.ListField(child=serializers.CharField(trim_whitespace=False), max_length=MAX_NAMES)


class TakenNameSerializer(serializers.Serializer):
    name = serializers.CharField()
    free_name = serializers.CharField()


class Files(FilesView):
    serializer_class = EntrySerializer
    query_options = {"get": ["path", "sort", "filter", "search", "dotfiles", *PAGING]}

    @extend_schema(
        parameters=[PATH, ListingQuery], responses=EntrySerializer(many=True), operation_id="clusters_files_list"
    )
    def get(self, request: Request, cluster: str) -> Response:
        """What a folder holds, dotfiles included. The page also has `free_bytes`, and for a search `cut_short`."""
        asked = self.asked(ListingQuery)
        query = Query(asked["sort"], asked["search"] or asked["filter"], bool(asked["search"]), asked["dotfiles"])
        listing = Listing(self.registration, self.requested_path, query)
        response = self.get_paginated_response(EntrySerializer(self.paginate_queryset(listing), many=True).data)
        response.data |= {"free_bytes": listing.free_bytes, "cut_short": listing.is_cut_short}
        return response

    @extend_schema(request=NewEntrySerializer, responses={201: PathSerializer})
    def post(self, request: Request, cluster: str) -> Response:
        """Make an empty file or folder."""
        asked = self.validated(NewEntrySerializer)
        naming.create(self.registration, asked["path"], asked["type"])
        return Response(PathSerializer(asked["path"]).data, status=201)


class OneEntry(FilesView):
    query_options = {"get": ["path"]}

    @extend_schema(parameters=[PATH], responses=EntrySerializer)
    def get(self, request: Request, cluster: str) -> Response:
        """One file or folder, as in a listing. A link is followed."""
        return Response(EntrySerializer(look_at(self.registration, self.requested_path)).data)


class Rename(FilesView):
    query_options = {}

    @extend_schema(request=RenamingSerializer, responses=PathSerializer)
    def post(self, request: Request, cluster: str) -> Response:
        """Give a file or folder another name. 409 if that is taken."""
        asked = self.validated(RenamingSerializer)
        return Response(PathSerializer(naming.rename(self.registration, asked["path"], asked["name"])).data)


class Size(FilesView):
    query_options = {"get": ["path"]}
    repeatable_options = ["path"]

    @extend_schema(parameters=[PATHS], responses=SizeSerializer)
    def get(self, request: Request, cluster: str) -> Response:
        """How much is in it, at any depth. Counts for up to 30 seconds."""
        return Response(SizeSerializer(measure(self.registration, requested_paths(request, self.registration))).data)


class Clashes(FilesView):
    pagination_class = None
    query_options = {}

    @extend_schema(request=NamesSerializer, responses=TakenNameSerializer(many=True))
    def post(self, request: Request, cluster: str) -> Response:
        """Those of the names that the folder has already, each with a name that is free. Changes nothing."""
        asked = self.validated(NamesSerializer)
        folder: RemotePath = asked["path"]
        free = free_names(self.registration, folder, asked["names"])
        return Response([{"name": name, "free_name": other} for name, other in free.items()])


class Places(FilesView):
    query_options = {"get": PAGING}

    @extend_schema(responses=PlaceSerializer(many=True))
    def get(self, request: Request, cluster: str) -> Response:
        """The home, the stage area, the site's other roots and your bookmarks."""
        page = self.paginate_queryset(places.places_of(self.registration))
        return self.get_paginated_response(PlaceSerializer(page, many=True).data)


@extend_schema(parameters=[PATH], request=None, responses={204: None})
class Bookmarks(FilesView):
    query_options = {"put": ["path"], "delete": ["path"]}

    def put(self, request: Request, cluster: str) -> Response:
        """Bookmark a folder."""
        refuse_body(request)
        places.add_bookmark(self.registration, self.requested_path)
        return Response(status=204)

    def delete(self, request: Request, cluster: str) -> Response:
        """Remove a bookmark."""
        refuse_body(request)
        places.remove_bookmark(self.registration, self.requested_path)
        return Response(status=204)
