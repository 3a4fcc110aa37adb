from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from filebrowser.api.common import PAGING, FilesView
from jobs.history import folders


class StageFolderSerializer(serializers.Serializer):
    path = serializers.CharField(source="path.display")
    ref = serializers.CharField(source="path.ref")
    size = serializers.IntegerField(help_text="On the disk.")
    modified = serializers.DateTimeField(help_text="Of the newest thing in it.")
    job = serializers.SerializerMethodField(help_text="The latest of your jobs that ran there.")

    def get_job(self, folder: folders.Folder) -> str | None:
        job = self.context["jobs"].get(folder.path)
        return str(job.pk) if job else None


class StageFoldersQuery(serializers.Serializer):
    sort = serializers.ChoiceField(["size", "age"], default="size")


class StageFolders(FilesView):
    query_options = {"get": ["sort", *PAGING]}

    @extend_schema(parameters=[StageFoldersQuery], responses=StageFolderSerializer(many=True))
    def get(self, request: Request, cluster: str) -> Response:
        """The folders in your stage area, largest or oldest first. `complete` is false if 30 seconds were too few."""
        found, is_complete = folders.measure(self.registration, by_age=self.asked(StageFoldersQuery)["sort"] == "age")
        page = self.paginate_queryset(found) or []
        jobs = folders.jobs_in(self.registration, [folder.path for folder in page])
        response = self.get_paginated_response(StageFolderSerializer(page, many=True, context={"jobs": jobs}).data)
        response.data["complete"] = is_complete
        return response
