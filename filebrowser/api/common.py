"""What the routes for files share."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, TypeVar

from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request

from clusters.lookups import own_registration
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from common.rest import read_body
from filebrowser.paths import MAX_SELECTED, given_path
from filebrowser.transfer.http import requested_path
from filebrowser.transfer.writing import Attributes

PATH = OpenApiParameter("path", description="The path's bytes, percent-encoded once, as in `ref`. Empty is the home.")
PATHS = OpenApiParameter("path", many=True, description="As elsewhere, and more than once for a selection.")
OVERWRITE = OpenApiParameter("overwrite", bool)
BYTES = {(200, "application/octet-stream"): OpenApiTypes.BINARY, (206, "application/octet-stream"): OpenApiTypes.BINARY}
PAGING = ("page", "page_size")

Body = TypeVar("Body", bound=serializers.Serializer)


class PathField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, help_text="A path on the cluster, or its `ref`.", **kwargs)

    def run_validation(self, data: Any = serializers.empty) -> RemotePath:
        return given_path(super().run_validation(data), self.context["registration"])


class PathSerializer(serializers.Serializer):
    path = serializers.CharField(source="display")
    ref = serializers.CharField()


class SelectionSerializer(serializers.Serializer):
    paths = serializers.ListField(child=PathField(), allow_empty=False, max_length=MAX_SELECTED)


class AttributesQuery(serializers.Serializer):
    modified = serializers.RegexField(
        r"^[0-9]{1,10}(\.[0-9]{1,9})?$", required=False, help_text="The file's time, in seconds since 1970."
    )
    mode = serializers.RegexField(r"^[0-7]{3}$", required=False, help_text="For a new file, less the umask. In octal.")


class OverwriteQuery(serializers.Serializer):
    overwrite = serializers.BooleanField(required=False)


class FilesView(GenericAPIView):
    registration: Registration
    # By method, all that the query may hold. None leaves the query to the view.
    query_options: ClassVar[Mapping[str, Collection[str]] | None] = None
    repeatable_options: ClassVar[Collection[str]] = ()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.registration = own_registration(request, kwargs["cluster"])
        self._check_query(request)

    def _check_query(self, request: Request) -> None:
        method = str(request.method).lower()
        if self.query_options is None or method == "options" or not hasattr(self, method):
            return
        taken = self.query_options.get(method, self.query_options.get("get", ()) if method == "head" else ())
        errors = {}
        for name, values in request.query_params.lists():
            if name not in taken:
                errors[name] = [_("This route has no such option.")]
            elif len(values) > 1 and name not in self.repeatable_options:
                errors[name] = [_("Give this only once.")]
        if errors:
            raise serializers.ValidationError(errors)

    @property
    def requested_path(self) -> RemotePath:
        return requested_path(self.request, self.registration)

    @property
    def overwrites(self) -> bool:
        return bool(self.asked(OverwriteQuery).get("overwrite"))

    @property
    def attributes(self) -> Attributes:
        return Attributes(**self.asked(AttributesQuery))

    def asked(self, serializer_class: type[Body]) -> dict[str, Any]:
        """Those of the query's options that are the serializer's."""
        names, query = serializer_class().fields, self.request.query_params
        options = serializer_class(data={name: query[name] for name in query if name in names})
        options.is_valid(raise_exception=True)
        return dict(options.validated_data)

    def validated(self, serializer_class: type[Body]) -> dict[str, Any]:
        return dict(
            read_body(self.request, serializer_class, context={"registration": self.registration}).validated_data
        )
