from csp.decorators import csp_update
from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.utils.translation import gettext_lazy as _
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.routers import SimpleRouter

from budgets import urls as budgets
from clusters.api import signin, site, software
from clusters.views import single_sign_on
from colleagues import urls as colleagues
from jobs.api import notices, results
from jobs.api.folders import StageFolders
from jobs.api.templates import Templates
from jobs.api.views import Jobs
from jobs.statistics import urls as statistics
from pipelines import urls as pipelines
from portal import frame
from portal.help import views as help_views
from portal.home import urls as home
from portal.onboarding import add_cluster, first_run
from portal.operations.views import health_page
from webapps.api import Install, Open
from workflows import urls as workflows

admin.site.site_header = admin.site.site_title = _("hpcportal administration")

handler404 = "portal.errors.not_found"
handler500 = "portal.errors.server_error"

router = SimpleRouter()
router.register("clusters", site.Clusters, "cluster")
router.register("jobs", Jobs, "job")
router.register("templates", Templates, "template")

# Swagger UI sets styles inline.
api_docs = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})(
    SpectacularSwaggerSplitView.as_view(url_name="api:schema")
)

api = [
    path("", login_not_required(RedirectView.as_view(pattern_name="api:docs", http_method_names=["get", "head"]))),
    path("tokens/", signin.Tokens.as_view(), name="tokens"),
    path("clusters/<slug:cluster>/files/", include("filebrowser.api.urls")),
    path("clusters/<slug:cluster>/load/", software.Load.as_view()),
    path("clusters/<slug:cluster>/modules/", software.Modules.as_view()),
    path("clusters/<slug:cluster>/conda-environments/", software.CondaEnvironments.as_view()),
    path("clusters/<slug:cluster>/setup-lines/", software.SetupLines.as_view()),
    path("clusters/<slug:cluster>/stage-folders/", StageFolders.as_view()),
    path("jobs/<uuid:id>/", include(results)),
    path("jobs/<uuid:id>/open/", Open.as_view()),
    path("jobs/<uuid:id>/install/", Install.as_view()),
    path("notifications/", notices.Notifications.as_view()),
    path("notifications/confirm/", notices.Confirmation.as_view()),
    path("usage/", include(statistics.api_urlpatterns)),
    path("schema/", SpectacularAPIView.as_view(content_negotiation_class=DefaultContentNegotiation), name="schema"),
    path("docs/", api_docs, name="docs"),
    *budgets.api_urlpatterns,
    *colleagues.api_urlpatterns,
    *pipelines.api_urlpatterns,
    *workflows.api_urlpatterns,
    *home.api_urlpatterns,
    *router.urls,
]

urlpatterns = [
    path("", include(home.urlpatterns)),
    path("", include("jobs.urls")),
    path("", include("clusters.urls")),
    path("", include("accounts.urls")),
    path("", include("terminals.urls")),
    path("", include("webapps.urls")),
    path("", include(budgets)),
    path("", include(colleagues)),
    path("", include(pipelines)),
    path("", include(workflows)),
    path("sign-in/oidc/", single_sign_on.begin, name="single-sign-on"),
    path("sign-in/oidc/admin/", single_sign_on.begin, {"to_administer": True}, name="single-sign-on-admin"),
    path("sign-in/oidc/callback/", single_sign_on.finish, name="single-sign-on-callback"),
    path("files/", include("filebrowser.urls")),
    path("api/v1/", include((api, "api"))),
    path("help/", help_views.contents, name="help"),
    path("help/<path:name>", help_views.page, name="help-page"),
    path("logo/<slug:digest>/", frame.logo, name="logo"),
    path("setup/cluster/", add_cluster.add_cluster, name="add-cluster"),
    path("setup/cluster/<slug:cluster>/test-job/", add_cluster.test_job, name="test-job"),
    path("setup/<str:secret>/", first_run.create_administrator, name="first-run"),
    # The admin's own forms would not be throttled.
    path(
        "admin/password_change/",
        admin.site.admin_view(RedirectView.as_view(pattern_name="password")),
        name="admin-password",
    ),
    path("admin/login/", login_not_required(RedirectView.as_view(pattern_name="local-sign-in", query_string=True))),
    path("admin/health/", admin.site.admin_view(health_page), name="health"),
    path("admin/", admin.site.urls),
]
