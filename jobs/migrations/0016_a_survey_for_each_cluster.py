from typing import Any

from django.db import migrations
from django.utils import timezone


def fill(apps: Any, schema_editor: object) -> None:
    for cluster in apps.get_model("clusters", "Cluster").objects.all():
        apps.get_model("jobs", "Survey").objects.create(cluster=cluster, next_action_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("jobs", "0015_surveys_and_tallies")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
