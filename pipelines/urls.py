from django.urls import path
from rest_framework.routers import SimpleRouter

from pipelines import api, building, views

router = SimpleRouter()
router.register("pipelines", api.Pipelines, "pipeline")
api_urlpatterns = router.urls

urlpatterns = [
    path("pipelines/", views.pipelines, name="pipelines"),
    path("pipelines/new/", building.new, name="new-pipeline"),
    path("pipelines/<uuid:pk>/", views.pipeline, name="pipeline"),
    *(
        path(f"pipelines/<uuid:pk>/{name}/", views.act, {"action": name}, name="pipeline-action")
        for name in ("resume", "cancel", "remove")
    ),
]
