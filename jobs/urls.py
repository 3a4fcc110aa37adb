from django.urls import path

from jobs.output import STREAMS
from jobs.views import job, monitoring, submit

urlpatterns = [
    path("", monitoring.home, name="home"),
    path("submit/", submit.choose_application, name="submit"),
    path("submit/upload/", submit.upload, name="upload"),
    path("submit/<slug:cluster>/", submit.holding_folder, name="holding-folder"),
    path("submit/<slug:cluster>/<slug:application>/", submit.submit, name="submit-to"),
    path("submit/<slug:cluster>/<slug:application>/check/", submit.live_check, name="live-check"),
    path("jobs/", monitoring.monitoring, name="monitoring"),
    path("jobs/reload/", monitoring.reload, name="reload"),
    path("jobs/<uuid:pk>/", job.job_page, name="job"),
    path("jobs/<uuid:pk>/status/", job.status, name="job-status"),
    path("jobs/<uuid:pk>/record/", job.scheduler_record, name="job-record"),
    path("jobs/<uuid:pk>/again/", submit.run_again, name="run-again"),
    *(path(f"jobs/<uuid:pk>/{name}/", job.act, {"action": name}, name="job-action") for name in job.ACTIONS),
    *(path(f"jobs/<uuid:pk>/{name}/", job.follow_output, {"stream": name}, name="job-log") for name in STREAMS),
    *(
        path(f"jobs/<uuid:pk>/{name}/download/", job.download_output, {"stream": name}, name="job-download")
        for name in STREAMS
    ),
]
