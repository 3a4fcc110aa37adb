import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0011_web_applications"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="alerts",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="job",
            name="folder_name",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="job",
            name="given_options",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="job",
            name="is_folded",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="job",
            name="note",
            field=models.TextField(blank=True, verbose_name="note"),
        ),
        migrations.AddField(
            model_name="job",
            name="origin",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="result_patterns",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="job",
            name="results",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="job",
            name="workdir_of",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="guests", to="jobs.job"
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="is_replaced",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="task",
            name="results",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="notice",
            name="occasion",
            field=models.CharField(
                choices=[
                    ("start", "Start"),
                    ("end", "End"),
                    ("reconnect", "Reconnect"),
                    ("idle_cpus", "Idle Cpus"),
                    ("idle_gpus", "Idle Gpus"),
                    ("memory", "Memory"),
                    ("ready", "Ready"),
                    ("ending", "Ending"),
                    ("idle", "Idle"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Reader",
            fields=[
                ("next_action_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("leased_until", models.DateTimeField(editable=False, null=True)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="reader",
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("patterns", models.JSONField(default=list)),
                ("names", models.JSONField(default=list)),
                ("read_at", models.DateTimeField(null=True)),
                ("has_read_the_end", models.BooleanField(default=False)),
                ("bytes_left", models.PositiveBigIntegerField(default=0)),
                ("problem", models.CharField(blank=True, max_length=40)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("next_action_at__isnull", False)),
                        fields=["next_action_at"],
                        name="due_readers",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Readout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("cursors", models.JSONField(default=dict)),
                ("series", models.JSONField(default=dict)),
                ("samples", models.JSONField(default=list)),
                ("remarks", models.JSONField(default=dict)),
                ("is_settled", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="readouts", to="jobs.job"
                    ),
                ),
                (
                    "task",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="readout", to="jobs.task"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("task", None)), fields=("job",), name="one_readout_of_a_job"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(db_index=True, max_length=40)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="tags", to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [models.UniqueConstraint(fields=("job", "name"), name="one_tag_of_a_name")],
            },
        ),
    ]
