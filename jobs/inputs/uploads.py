"""Files on the portal's disk, between a user's browser and the job's folder."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q, QuerySet, Sum
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import User
from clusters.transport.shell import printable
from common.problems import Problem
from jobs.models import Input, Job, Upload

KEPT_FOR = timedelta(days=7)


def keep(user: User, file: UploadedFile, name: str = "") -> Upload:
    waiting = user.uploads.aggregate(size=Sum("size"))["size"] or 0
    if waiting + (file.size or 0) > settings.MAX_JOB_UPLOAD_BYTES:
        _make_room(user, waiting + (file.size or 0) - settings.MAX_JOB_UPLOAD_BYTES)
    upload = Upload(user=user, name=printable(name or file.name or "file")[:255], size=file.size or 0)
    try:
        FileSystemStorage(settings.UPLOAD_DIR).save(upload.file.name, file)
        with upload.file.open("rb") as saved:
            os.fsync(saved.fileno())  # The job will be promised as soon as its row is committed.
    except OSError:
        upload.file.unlink(missing_ok=True)
        raise
    with transaction.atomic():
        upload.save()
        audit.record("uploaded", user, name=upload.name, size=upload.size)
    return upload


@contextmanager
def kept(user: User, files: Sequence[UploadedFile | Upload]) -> Iterator[list[Upload]]:
    """Those that this has put on the disk go again, unless a job has taken them."""
    uploads: list[Upload] = []
    try:
        uploads.extend(file if isinstance(file, Upload) else keep(user, file) for file in files)
        yield uploads
    finally:
        if ours := [upload.pk for upload, file in zip(uploads, files, strict=False) if upload is not file]:
            delete(Upload.objects.filter(pk__in=ours, inputs=None))


def release(job: Job) -> None:
    """Once the job is staged. Another job may still be waiting for the same uploads."""
    ids = list(job.inputs.exclude(upload=None).values_list("upload", flat=True))
    if not ids:
        return
    job.inputs.update(upload=None)
    delete(Upload.objects.filter(pk__in=ids, inputs=None))


def delete(uploads: QuerySet[Upload]) -> None:
    for upload in uploads:
        upload.file.unlink(missing_ok=True)
        upload.delete()


def delete_leftovers() -> None:
    """Those of forms never sent and of jobs that failed in staging, and files whose rows never came to be."""
    long_ago = timezone.now() - KEPT_FOR
    is_done_with = Q(job__ended_at__lt=long_ago) | Q(job__directory__isnull=False)
    Input.objects.filter(is_done_with, upload__isnull=False).update(upload=None)
    delete(Upload.objects.filter(inputs=None, created_at__lt=long_ago))
    known = {pk.hex for pk in Upload.objects.values_list("pk", flat=True)}
    for entry in os.scandir(settings.UPLOAD_DIR):
        if entry.name not in known and entry.stat().st_mtime < time.time() - 86400:
            (settings.UPLOAD_DIR / entry.name).unlink(missing_ok=True)


def _make_room(user: User, needed: int) -> None:
    """Those of forms that were left over an hour ago give way."""
    abandoned = user.uploads.filter(inputs=None, created_at__lt=timezone.now() - timedelta(hours=1))
    if (abandoned.aggregate(size=Sum("size"))["size"] or 0) < needed:
        message = _("Your uploads that wait on the portal may total %s. Upload large inputs in Files, then pick them.")
        raise Problem("too_large", message % filesizeformat(settings.MAX_JOB_UPLOAD_BYTES), 413)
    delete(abandoned)
