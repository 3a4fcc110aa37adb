import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0001_release"),
        ("jobs", "0001_release"),
    ]

    operations = [
        migrations.CreateModel(
            name="SchedulerRecord",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="scheduler_record",
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("text", models.TextField()),
                ("taken_at", models.DateTimeField()),
                ("is_final", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="SweepTable",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="sweep_table",
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("text", models.TextField()),
                ("commas", models.CharField(blank=True, max_length=10)),
            ],
        ),
        migrations.AddField(
            model_name="input",
            name="upload_key",
            field=models.UUIDField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="input",
            name="was_uploaded",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="job",
            name="continuations_asked",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="template",
            name="application_name",
            field=models.CharField(blank=True, max_length=50),
        ),
        migrations.AddField(
            model_name="template",
            name="cluster",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="clusters.cluster"
            ),
        ),
        migrations.RenameField("watch", "stirred_at", "changed_at"),
    ]
