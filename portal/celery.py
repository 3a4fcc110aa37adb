"""Celery only wakes workers. What there is to do is in the database, so a lost message costs a second, not a job."""

from celery import Celery
from django.conf import settings

BEAT_SECONDS = 1

app = Celery("hpcportal")
app.conf.update(
    broker_url=settings.BROKER_URL or "memory://localhost",
    broker_transport="portal.broker:Transport" if settings.EMBEDDED else None,
    broker_transport_options={
        "polling_interval": 1,
        "socket_connect_timeout": 1,
        "max_retries": 0,  # For a sender, which must not keep a page waiting. Workers retry by themselves.
    },
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_publish_retry=False,
    task_ignore_result=True,
    worker_pool="threads",
    worker_concurrency=settings.WORKER_THREADS,
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # Of late acknowledgement, so none. Unset, it warns.
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        "jobs": {"task": "jobs.tasks.wake_due", "schedule": BEAT_SECONDS, "options": {"expires": 30}},
        "files": {"task": "filebrowser.tasks.wake_due", "schedule": 5.0, "options": {"expires": 30}},
        "colleagues": {"task": "colleagues.tasks.wake_due", "schedule": 30.0, "options": {"expires": 30}},
        "workflows": {"task": "workflows.tasks.wake_due", "schedule": 2.0, "options": {"expires": 30}},
        "tidy": {"task": "portal.tasks.tidy", "schedule": 60.0, "options": {"expires": 60}},
    },
)
if "sqlite" in settings.DATABASES["default"]["ENGINE"]:
    app.conf["CELERY_DB_REUSE_MAX"] = 10_000  # Celery would open it for each task, which means parsing its schema.
app.set_default()
app.autodiscover_tasks()
