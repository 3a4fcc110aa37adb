from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import StateApps
from django.db.models import Q


def keep_keys(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A cluster that has keys goes on with them. Any other gets none until an administrator allows it."""
    has_keys = Q(registrations__wants_key=True) | Q(registrations__key_expires_at__isnull=False)
    apps.get_model("clusters.Cluster").objects.filter(has_keys | Q(keys_after_code=True)).update(allows_keys=True)
    # Nothing tells a working key in a key service from one that its user brought.
    made_here = Q(key_expires_at__isnull=False) | Q(key_status="unproven")
    apps.get_model("clusters.Registration").objects.filter(made_here).update(key_is_portals=True)


def turn_off_terminals_that_nobody_chose(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The release's 0004_terminals turned them on for the clusters that it found."""
    rows = MigrationRecorder(schema_editor.connection).migration_qs.filter(app="clusters")
    applied = dict(rows.values_list("name", "applied"))
    # Restoring a backup applies both at once, and dates the first back if the site is older than terminals.
    before = (applied["0001_initial"], applied["0004_terminals"])
    edits = apps.get_model("accounts.AuditEntry").objects.filter(action="site_changed", values__kind="cluster")
    for cluster in apps.get_model("clusters.Cluster").objects.filter(allows_terminals=True, is_local=False):
        own = edits.filter(values__cluster=cluster.name)
        is_older = (
            own.filter(at__range=before).exists() or cluster.registrations.filter(created_at__range=before).exists()
        )
        if is_older and not any("allows_terminals" in edit.values.get("fields", ()) for edit in own):
            cluster.allows_terminals = False
            cluster.save(update_fields=["allows_terminals"])


class Migration(migrations.Migration):
    dependencies = [("clusters", "0006_key_policy"), ("accounts", "0001_release")]

    operations = [
        migrations.RunPython(keep_keys, migrations.RunPython.noop),
        migrations.RunPython(turn_off_terminals_that_nobody_chose, migrations.RunPython.noop),
    ]
