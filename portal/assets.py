"""Static files: compressed, and cached for good under an address that changes whenever any of them does."""

import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.middleware.gzip import GZipMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware

FINGERPRINT = re.compile(r"(?<=^/static/)[0-9a-f]{12}/")
TEXT = re.compile(r"text/|image/svg|application/json")


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(self.static_prefix):
            return self.get_response(request)  # type: ignore[no-any-return]
        is_current = request.path_info.startswith(settings.STATIC_URL)
        request.path_info = FINGERPRINT.sub("", request.path_info)
        response: HttpResponse = super().__call__(request)
        if response.status_code == 200 and is_current:
            response["Cache-Control"] = "max-age=31536000, public, immutable"
        if response.status_code == 200 and request.method == "GET" and TEXT.match(response["Content-Type"]):
            GZipMiddleware(self.get_response).process_response(request, response)
        return response
