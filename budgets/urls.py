from django.urls import path

from budgets import api, views

urlpatterns = [
    path("budget/", views.page, name="budget"),
    path("clusters/<slug:cluster>/budget/", views.part, name="cluster-budget"),
    path("clusters/<slug:cluster>/budget/refresh/", views.refresh, name="refresh-budget"),
]
api_urlpatterns = [
    path("clusters/<slug:cluster>/budget/", api.OfACluster.as_view()),
    path("jobs/cost/", api.OfAJob.as_view()),
]
