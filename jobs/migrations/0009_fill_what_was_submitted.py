from typing import Any

from django.db import migrations
from django.db.models import F


def fill(apps: Any, schema_editor: object) -> None:
    apps.get_model("jobs", "Job").objects.exclude(continuations=0).update(continuations_asked=F("continuations"))
    apps.get_model("jobs", "Input").objects.exclude(upload=None).update(upload_key=F("upload"))
    for application in apps.get_model("clusters", "Application").objects.all():
        templates = apps.get_model("jobs", "Template").objects.filter(application=application)
        templates.update(cluster=application.cluster_id, application_name=application.name)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0008_what_was_submitted")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
