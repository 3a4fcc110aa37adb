import django.db.models.deletion
from django.db import migrations, models

import clusters.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0014_no_folders_in_dependencies"),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                ("next_action_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("leased_until", models.DateTimeField(editable=False, null=True)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="workflow_run",
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("engine", models.CharField(max_length=30)),
                ("submits_jobs", models.BooleanField()),
                ("offset", models.PositiveBigIntegerField(default=0)),
                ("planned", models.JSONField(default=list)),
                ("total", models.PositiveIntegerField(default=0)),
                ("read_at", models.DateTimeField(null=True)),
                ("problem", models.CharField(blank=True, max_length=40)),
                ("has_read_the_end", models.BooleanField(default=False)),
                ("left_behind", models.PositiveIntegerField(default=0)),
                ("cancel_requested", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [models.Index(fields=["next_action_at"], name="due_workflow_runs")],
            },
        ),
        migrations.CreateModel(
            name="StepJob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveBigIntegerField()),
                ("step", models.CharField(blank=True, max_length=200)),
                ("label", models.CharField(blank=True, max_length=300)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("staging", "Staging"),
                            ("submitting", "Submitting"),
                            ("queued", "Queued"),
                            ("held", "Held"),
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("timeout", "Timed out"),
                            ("cancelled", "Cancelled"),
                            ("unknown", "Unknown"),
                        ],
                        default="queued",
                        max_length=12,
                    ),
                ),
                ("scheduler_id", models.CharField(blank=True, max_length=64)),
                ("log", clusters.fields.PathField(null=True)),
                ("output", clusters.fields.PathField(null=True)),
                ("log_end", models.TextField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="step_jobs",
                        to="workflows.run",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "indexes": [models.Index(fields=["run", "state", "step"], name="step_jobs_by_state")],
                "constraints": [models.UniqueConstraint(fields=("run", "number"), name="one_step_job_of_a_number")],
            },
        ),
    ]
