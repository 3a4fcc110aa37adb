from django.urls import path

from jobs.statistics import api, views

urlpatterns = [path("", views.usage, name="usage")]
api_urlpatterns = [path("", api.Usage.as_view(), name="usage")]
