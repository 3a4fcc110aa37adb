from django.db import migrations, models

import clusters.fields
import clusters.models.queues


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0007_access_of_running_sites"),
    ]

    operations = [
        migrations.AlterField(
            model_name="application",
            name="default_interpreter",
            field=models.CharField(
                default="bash",
                help_text="Runs a script that has no #! line, unless its name or its directives show another language.",
                max_length=200,
                validators=[clusters.models.queues.validate_interpreter],
                verbose_name="default interpreter",
            ),
        ),
        migrations.AlterField(
            model_name="queue",
            name="default_walltime_seconds",
            field=clusters.fields.SecondsField(
                blank=True,
                help_text="If empty, a job that names none gets the scheduler's default.",
                null=True,
                verbose_name="default wall time",
            ),
        ),
    ]
