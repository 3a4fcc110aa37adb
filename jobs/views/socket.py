from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from accounts.lookups import signed_in
from gateway.websockets import hand_over
from jobs import news
from jobs.output import STREAMS
from jobs.pushing import pages
from jobs.pushing.lookout import Sight

SECONDS_TO_RENDER = 3  # A page notes the time after its queries, and by the clock of another host.


class SocketQuery(serializers.Serializer):
    since = serializers.IntegerField(default=0, min_value=0, max_value=2**40)
    job = serializers.UUIDField(default=None)
    is_hidden = serializers.BooleanField(default=False)
    stream = serializers.ChoiceField(STREAMS, default="")
    task = serializers.IntegerField(default=None, min_value=0, max_value=2**31 - 1)


def news_socket(request: HttpRequest) -> HttpResponse:
    """Of all the user's jobs, or of one with its chain."""
    user, query = signed_in(request), SocketQuery(data=request.GET.dict())
    if not query.is_valid():
        raise Http404
    asked = query.validated_data
    page = pages.Page(user.username, user.pk, asked["since"] - SECONDS_TO_RENDER)
    if asked["job"]:
        job = get_object_or_404(user.jobs.select_related("registration"), pk=asked["job"])
        sight = None if asked["is_hidden"] else Sight(str(job.pk), asked["stream"], asked["task"])
        page = page._replace(login=job.registration.login, topic=news.topic_of(job), sight=sight)
    return hand_over(request, pages.keep_told(page))
