from django.urls import include, path

from jobs import actions
from jobs.forms.submit import InteractiveForm, LaunchForm
from jobs.output import STREAMS
from jobs.statistics import urls as statistics
from jobs.views import checking, folders, follow_ups, job, monitoring, notices, results, saved, socket, submit

of_a_form = [
    path("", submit.submit, name="submit-to"),
    path("check/", checking.live_check, name="live-check"),
    path("dry-run/", checking.dry_run, name="dry-run"),
    path("interactive/", submit.submit, {"form_class": InteractiveForm}, name="submit-interactive"),
    path("interactive/check/", checking.live_check, {"form_class": InteractiveForm}, name="check-interactive"),
    path("launch/", submit.submit, {"form_class": LaunchForm}, name="launch"),
    path("launch/check/", checking.live_check, {"form_class": LaunchForm}, name="check-launch"),
    path("save/", saved.save, name="save-template"),
]
of_a_job = [
    path("", job.job_page, name="job"),
    path("status/", job.status, name="job-status"),
    path("record/", job.scheduler_record, name="job-record"),
    path("again/", submit.run_again, name="run-again"),
    *(path(f"{name}/", job.act, {"action": name}, name="job-action") for name in actions.ACTIONS),
    path("continue/", follow_ups.go_on, name="continue"),
    path("retry/", follow_ups.retry, name="retry"),
    path("labels/", results.change_labels, name="job-labels"),
    path("pictures/", results.job_pictures, name="job-pictures"),
    path("results.csv", results.export_results, name="export-results"),
    *(path(f"{name}/", job.follow_output, {"stream": name}, name="job-log") for name in STREAMS),
    *(path(f"{name}/download/", job.download_output, {"stream": name}, name="job-download") for name in STREAMS),
]

urlpatterns = [
    path("submit/", submit.choose_application, name="submit"),
    path("submit/upload/", submit.upload, name="upload"),
    path("submit/<slug:cluster>/<slug:application>/", include(of_a_form)),
    path("clusters/<slug:cluster>/holding-folder/", submit.holding_folder, name="holding-folder"),
    path("clusters/<slug:cluster>/queue-loads/", checking.queue_loads, name="queue-loads"),
    path("clusters/<slug:cluster>/stage-folders/", folders.stage_folders, name="stage-folders"),
    path("sweep-table/", checking.table_as_text, name="sweep-table"),
    path("templates/<int:pk>/", saved.use, name="use-template"),
    path("templates/<int:pk>/delete/", saved.delete, name="delete-template"),
    path("jobs/", monitoring.monitoring, name="monitoring"),
    path("jobs/socket/", socket.news_socket, name="news-socket"),
    path("jobs/reload/", monitoring.reload, name="reload"),
    path("jobs/act/", monitoring.act_on_many, name="act-on-jobs"),
    path("jobs/export/", monitoring.export, name="export-jobs"),
    path("jobs/compare/", results.compare, name="compare-jobs"),
    path("jobs/compare/results.csv", results.export_comparison, name="export-comparison"),
    path("jobs/<uuid:pk>/", include(of_a_job)),
    path("notifications/", notices.choose, name="notifications"),
    path("notifications/confirm/", notices.confirm, name="confirm-address"),
    path("usage/", include(statistics.urlpatterns)),
]
