import django.db.models.deletion
from django.db import migrations, models

import clusters.fields
import jobs.models.session


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0010_reconnect_notice"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("batch", "Batch"),
                    ("interactive", "Interactive"),
                    ("shell", "Shell"),
                    ("web", "Web"),
                    ("install", "Install"),
                ],
                default="batch",
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="notice",
            name="occasion",
            field=models.CharField(
                choices=[
                    ("start", "Start"),
                    ("end", "End"),
                    ("reconnect", "Reconnect"),
                    ("ready", "Ready"),
                    ("ending", "Ending"),
                    ("idle", "Idle"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("next_action_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("leased_until", models.DateTimeField(editable=False, null=True)),
                ("own_port", models.PositiveIntegerField(default=0)),
                ("label", models.CharField(default=jobs.models.session.new_label, max_length=24, unique=True)),
                ("portal_url", models.CharField(blank=True, max_length=300)),
                ("opens", clusters.fields.PathField(null=True)),
                ("preset_name", models.CharField(blank=True, max_length=30)),
                ("has_socket", models.BooleanField(default=False)),
                ("idle_seconds", models.PositiveIntegerField(null=True)),
                ("host", models.CharField(blank=True, max_length=253)),
                ("port", models.PositiveIntegerField(default=0)),
                ("certificate", models.TextField(blank=True)),
                ("idle_ends_at", models.DateTimeField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("next_action_at__isnull", False)),
                        fields=["next_action_at"],
                        name="due_sessions",
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("job", "own_port"), name="one_session_of_a_port")],
            },
        ),
    ]
