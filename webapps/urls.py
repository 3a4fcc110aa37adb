from django.urls import path

from webapps import views

urlpatterns = [
    path("apps/", views.page, name="sessions"),
    path("apps/<slug:cluster>/<slug:application>/open/", views.open_path, name="open-in"),
    path("jobs/<uuid:pk>/open/", views.open_session, name="open-session"),
    path("jobs/<uuid:pk>/stop/", views.act, {"action": "stop"}, name="stop-session"),
    path("jobs/<uuid:pk>/install/", views.act, {"action": "install"}, name="install"),
    path("jobs/<uuid:pk>/last-lines/", views.log, name="session-log"),
    path("jobs/<uuid:pk>/ports/", views.own_ports, name="job-ports"),
]
