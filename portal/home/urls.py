from django.urls import path

from portal.home import api, views

urlpatterns = [
    path("", views.home, name="home"),
    path("home/seen/", views.mark_as_seen, name="mark-as-seen"),
    path("clusters/<slug:cluster>/queues/", views.queues, name="home-queues"),
]
api_urlpatterns = [path("home/", api.Home.as_view()), path("home/seen/", api.Seen.as_view())]
