from typing import Any

from django.http import multipartparser
from django.utils.translation import gettext as _
from rest_framework import parsers
from rest_framework.exceptions import ParseError

from common.database import give_back
from jobs.planning.checks import is_file_name


class _ExactNames(multipartparser.MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str:
        """Django would unescape HTML, so that `train&reg.csv` became `train®.csv`, and its script could not find it."""
        name = file_name.replace("\\", "/").rpartition("/")[2]
        if not is_file_name(name):
            raise multipartparser.MultiPartParserError(
                _("A job file cannot be named “%(name)s”.") % {"name": name[:300]}
            )
        return name


class MultiPartParser(parsers.MultiPartParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        request = parser_context["request"]
        give_back()
        try:
            return parsers.DataAndFiles(*_ExactNames(request.META, stream, request.upload_handlers).parse())
        except multipartparser.MultiPartParserError as error:
            raise ParseError({"files": [str(error)]}) from error
