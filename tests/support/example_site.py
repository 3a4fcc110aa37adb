"""The example site, imported once and then copied: importing takes longer than most tests do."""

from django.apps import apps
from django.db import transaction

from clusters.models import Cluster
from clusters.site.file import import_site
from tests.support.lab import EXAMPLES

_rows = {}


@transaction.atomic
def on_this_machine():
    """Into an empty database."""
    if _rows:
        for model, rows in _rows.items():
            model._base_manager.bulk_create(model(**row) for row in rows)
    else:
        import_site((EXAMPLES / "gpu/site.yaml").read_bytes())
        Cluster.objects.update(is_local=True, scheduler="direct", stage_root="~/stage/{user}")
        apps.get_model("accounts.AuditEntry").objects.all().delete()
        for model in apps.get_app_config("clusters").get_models(include_auto_created=True):
            _rows[model] = list(model._base_manager.values())
    return Cluster.objects.get()
