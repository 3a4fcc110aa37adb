from django.urls import path

from terminals import views

urlpatterns = [
    path("terminal/", views.first_cluster, name="terminals"),
    path("terminal/<slug:cluster>/", views.login_page, name="terminal"),
    path("terminal/<slug:cluster>/<uuid:pk>/socket/", views.login_socket, name="terminal-socket"),
    path("jobs/<uuid:pk>/terminal/", views.job_page, name="job-terminal"),
    path("jobs/<uuid:pk>/terminal/socket/", views.job_socket, name="job-terminal-socket"),
    path("jobs/<uuid:pk>/node/", views.node_page, name="node-terminal"),
    path("jobs/<uuid:pk>/node/<uuid:terminal>/socket/", views.node_socket, name="node-terminal-socket"),
]
