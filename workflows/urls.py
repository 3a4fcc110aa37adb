from django.urls import path

from workflows import api, views

urlpatterns = [
    path("jobs/<uuid:pk>/workflow/", views.steps, name="workflow-steps"),
    path("jobs/<uuid:pk>/workflow/jobs/", views.step_jobs, name="workflow-jobs"),
]
api_urlpatterns = [
    path("jobs/<uuid:id>/workflow/", api.Workflow.as_view()),
    path("jobs/<uuid:id>/workflow/jobs/", api.WorkflowJobs.as_view()),
]
