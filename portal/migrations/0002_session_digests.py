import hashlib
from typing import Any

from django.db import migrations

DIGEST_LENGTH = 40  # A session's id has 32.


def store_digests(apps: Any, schema_editor: Any) -> None:
    sessions = apps.get_model("sessions", "Session").objects
    for key in list(sessions.values_list("pk", flat=True)):
        if len(key) != DIGEST_LENGTH:
            sessions.filter(pk=key).update(session_key=hashlib.sha256(key.encode()).hexdigest()[:DIGEST_LENGTH])


def end_sessions(apps: Any, schema_editor: Any) -> None:
    """An earlier release would take a digest for an id."""
    apps.get_model("sessions", "Session").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("portal", "0001_initial"), ("sessions", "0001_initial")]
    operations = [migrations.RunPython(store_digests, end_sessions)]
