from django.urls import include, path
from rest_framework.routers import SimpleRouter

from colleagues.api import help as help_api
from colleagues.api import shared, shares
from colleagues.views import help as help_pages
from colleagues.views import reading, sharing

router = SimpleRouter()
router.register("shares", shares.Shares, "share")
router.register("help-requests", help_api.HelpRequests, "help-request")
api_urlpatterns = [
    path("shared/", include(shared.urlpatterns)),
    path("jobs/<uuid:id>/help/", help_api.Ask.as_view()),
    *router.urls,
]

of_a_shared_job = [
    path("", reading.item, name="shared-item"),
    path("results.csv", reading.export_results, name="export-shared"),
    path("pictures/", reading.job_pictures, name="shared-pictures"),
]
urlpatterns = [
    path("shared/", sharing.overview, name="shared"),
    path("shared/<uuid:pk>/", include(of_a_shared_job)),
    path("shared/<uuid:pk>/steps/<str:step>/", include(of_a_shared_job)),
    path("jobs/<uuid:pk>/share/", sharing.share, {"kind": "job"}, name="share-job"),
    path("pipelines/<uuid:pk>/share/", sharing.share, {"kind": "pipeline"}, name="share-pipeline"),
    path("templates/<int:pk>/share/", sharing.share, {"kind": "template"}, name="share-template"),
    path("shares/<uuid:pk>/", sharing.details, name="share"),
    path("shares/<uuid:pk>/files/", sharing.files, name="share-files"),
    path("shares/<uuid:pk>/grant/", sharing.grant, name="grant-files"),
    path("shares/<uuid:pk>/end/", sharing.end, name="end-share"),
    path("jobs/<uuid:pk>/help/", help_pages.ask, name="ask-for-help"),
    path("help-requests/<uuid:pk>/", help_pages.sent_request, name="help-request"),
    path("help-requests/<uuid:pk>/withdraw/", help_pages.withdraw, name="withdraw-help-request"),
]
