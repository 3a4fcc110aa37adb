from django.urls import URLPattern, path

from budgets import api

urlpatterns: list[URLPattern] = []
api_urlpatterns = [
    path("clusters/<slug:cluster>/budget/", api.OfACluster.as_view()),
    path("jobs/cost/", api.OfAJob.as_view()),
]
