from django.urls import include, path
from rest_framework.routers import SimpleRouter

from colleagues.api import help as help_api
from colleagues.api import shared, shares

router = SimpleRouter()
router.register("shares", shares.Shares, "share")
router.register("help-requests", help_api.HelpRequests, "help-request")
api_urlpatterns = [
    path("shared/", include(shared.urlpatterns)),
    path("jobs/<uuid:id>/help/", help_api.Ask.as_view()),
    *router.urls,
]

urlpatterns = [path("shared/<uuid:pk>/", shared.Content.as_view(), name="shared-item")]
