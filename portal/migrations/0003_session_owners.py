from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations


def index_sessions(apps: Any, schema_editor: Any) -> None:
    owner = apps.get_model("accounts", "SessionOwner")
    sessions = apps.get_model("sessions", "Session").objects.values_list("pk", "session_data")
    users = {digest: SessionStore().decode(data).get(SESSION_KEY) for digest, data in sessions}
    owners = [owner(digest=digest, user_id=user) for digest, user in users.items() if user]
    owner.objects.bulk_create(owners, batch_size=500, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("portal", "0002_session_digests"), ("accounts", "0007_ways_to_sign_in")]
    operations = [migrations.RunPython(index_sessions, migrations.RunPython.noop)]
