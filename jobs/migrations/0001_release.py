import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import clusters.fields


class Migration(migrations.Migration):
    replaces = [
        ("jobs", "0001_initial"),
        ("jobs", "0002_explanations"),
        ("jobs", "0003_fill_search_and_usage"),
        ("jobs", "0004_terminals"),
        ("jobs", "0005_languages"),
        ("jobs", "0006_drop_event_values"),
        ("jobs", "0007_acted_at"),
    ]

    initial = True

    dependencies = [
        ("clusters", "0001_release"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                ("next_action_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("leased_until", models.DateTimeField(editable=False, null=True)),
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
                        default="staging",
                        max_length=12,
                        verbose_name="state",
                    ),
                ),
                ("exit_code", models.IntegerField(null=True, verbose_name="exit code")),
                ("nodes", models.TextField(blank=True, verbose_name="nodes")),
                ("started_at", models.DateTimeField(null=True, verbose_name="started")),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                ("missing_since", models.DateTimeField(null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("batch", "Batch"), ("interactive", "Interactive"), ("shell", "Shell")],
                        default="batch",
                        max_length=12,
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("asked", models.JSONField(default=dict)),
                ("request", models.JSONField(default=dict, verbose_name="request")),
                ("overridden", models.JSONField(default=list)),
                ("extra_directives", models.TextField(blank=True, verbose_name="extra directives")),
                ("findings", models.JSONField(default=list)),
                ("application_name", models.CharField(blank=True, max_length=50, verbose_name="application")),
                ("queue_name", models.CharField(blank=True, max_length=100, verbose_name="queue")),
                ("queue_snapshot", models.JSONField(default=dict)),
                ("scheduler", models.CharField(max_length=20, verbose_name="scheduler")),
                ("in_place", models.BooleanField(default=False)),
                ("workdir", clusters.fields.PathField(null=True)),
                ("directory", clusters.fields.PathField(null=True)),
                ("attempt_number", models.PositiveIntegerField(default=0)),
                ("scheduler_id", models.CharField(blank=True, max_length=64, verbose_name="scheduler's id")),
                ("task_counts", models.JSONField(null=True)),
                ("cause", models.CharField(blank=True, max_length=40)),
                ("detail", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                ("submitted_at", models.DateTimeField(null=True, verbose_name="submitted")),
                ("cancel_requested_at", models.DateTimeField(null=True)),
                ("cancel_sent_at", models.DateTimeField(null=True)),
                ("cancel_was_taken", models.BooleanField(default=False)),
                ("continuations", models.PositiveSmallIntegerField(default=0)),
                ("core_seconds", models.PositiveBigIntegerField(default=0)),
                ("diagnosis", models.JSONField(null=True)),
                ("expected_start", models.DateTimeField(null=True)),
                ("field_values", models.JSONField(default=dict)),
                ("gpu_seconds", models.PositiveBigIntegerField(default=0)),
                ("is_removed", models.BooleanField(default=False)),
                ("name_key", models.BinaryField(default=b"")),
                ("review_at", models.DateTimeField(null=True)),
                ("stderr", clusters.fields.PathField(null=True)),
                ("stdout", clusters.fields.PathField(null=True)),
                ("sweep_columns", models.JSONField(default=list)),
                ("usage", models.JSONField(null=True)),
                (
                    "application",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="clusters.application",
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="clusters.cluster",
                        verbose_name="cluster",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="follow_ups",
                        to="jobs.job",
                    ),
                ),
                (
                    "registration",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="clusters.registration",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "job",
                "verbose_name_plural": "jobs",
                "ordering": ["-created_at"],
                "indexes": [
                    models.Index(fields=["user", "-created_at"], name="jobs_of_a_user"),
                    models.Index(fields=["registration", "state"], name="jobs_to_watch"),
                    models.Index(
                        condition=models.Q(("next_action_at__isnull", False)),
                        fields=["next_action_at"],
                        name="due_jobs",
                    ),
                    models.Index(
                        condition=models.Q(("review_at__isnull", False)),
                        fields=["registration", "review_at"],
                        name="to_review",
                    ),
                    models.Index(fields=["user", "name_key"], name="jobs_by_name"),
                    models.Index(fields=["user", "scheduler_id"], name="jobs_by_id"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("idempotency_key", ""), _negated=True),
                        fields=("user", "idempotency_key"),
                        name="one_job_for_a_key",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="subscription",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("address", models.EmailField(blank=True, max_length=254)),
                ("unconfirmed_address", models.EmailField(blank=True, max_length=254)),
                ("on_start", models.BooleanField(default=False, verbose_name="When a job starts")),
                ("on_end", models.BooleanField(default=True, verbose_name="When a job ends, in any way")),
                (
                    "on_failure",
                    models.BooleanField(default=True, verbose_name="When a job fails or reaches its time limit"),
                ),
                ("portal_url", models.CharField(blank=True, max_length=300)),
                ("language", models.CharField(blank=True, max_length=10)),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Script",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="script",
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("name", clusters.fields.PathField()),
                ("content", models.BinaryField()),
                ("default_interpreter", models.CharField(blank=True, max_length=200)),
                ("source", clusters.fields.PathField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="time")),
                ("code", models.CharField(max_length=40)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="events", to="jobs.job"
                    ),
                ),
            ],
            options={
                "verbose_name": "event",
                "verbose_name_plural": "events",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Dependency",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("must_complete", models.BooleanField()),
                ("shares_folder", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="dependencies", to="jobs.job"
                    ),
                ),
                (
                    "predecessor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="dependants", to="jobs.job"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "dependencies",
                "constraints": [models.UniqueConstraint(fields=("job", "predecessor"), name="one_dependency_on_a_job")],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField(verbose_name="number")),
                ("wrapper", models.TextField()),
                ("command", models.TextField(verbose_name="command")),
                ("waits_for", models.JSONField(default=list)),
                ("times_sent", models.PositiveIntegerField(default=0)),
                ("empty_looks", models.PositiveIntegerField(default=0)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("open", "Under way"),
                            ("accepted", "Accepted"),
                            ("refused", "Refused"),
                            ("void", "Withdrawn"),
                        ],
                        default="open",
                        max_length=10,
                        verbose_name="outcome",
                    ),
                ),
                ("message", models.TextField(blank=True, verbose_name="message")),
                ("voided_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "verbose_name": "attempt",
                "verbose_name_plural": "attempts",
                "constraints": [models.UniqueConstraint(fields=("job", "number"), name="one_attempt_of_a_number")],
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("next_action_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("leased_until", models.DateTimeField(editable=False, null=True)),
                ("occasion", models.CharField(choices=[("start", "Start"), ("end", "End")], max_length=10)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("next_action_at__isnull", False)),
                        fields=["next_action_at"],
                        name="due_notices",
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("job", "occasion"), name="one_notice_of_an_occasion")],
            },
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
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
                        default="staging",
                        max_length=12,
                        verbose_name="state",
                    ),
                ),
                ("exit_code", models.IntegerField(null=True, verbose_name="exit code")),
                ("nodes", models.TextField(blank=True, verbose_name="nodes")),
                ("started_at", models.DateTimeField(null=True, verbose_name="started")),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                ("missing_since", models.DateTimeField(null=True)),
                ("index", models.PositiveIntegerField()),
                ("number", models.PositiveIntegerField()),
                ("diagnosis", models.JSONField(null=True)),
                ("values", models.JSONField(null=True)),
                ("reason", models.CharField(blank=True, max_length=200)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["index"],
                "constraints": [models.UniqueConstraint(fields=("job", "index"), name="one_task_of_an_index")],
            },
        ),
        migrations.CreateModel(
            name="Template",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.CharField(max_length=100, verbose_name="title")),
                ("submission", models.JSONField()),
                (
                    "application",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="clusters.application",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="templates",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["title"],
                "constraints": [models.UniqueConstraint(fields=("user", "title"), name="one_template_of_a_title")],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("size", models.PositiveBigIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Input",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", clusters.fields.PathField()),
                ("source", clusters.fields.PathField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="inputs", to="jobs.job"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="inputs", to="jobs.upload"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                ("next_action_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("leased_until", models.DateTimeField(editable=False, null=True)),
                (
                    "registration",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="watch",
                        serialize=False,
                        to="clusters.registration",
                    ),
                ),
                ("stirred_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("checked_at", models.DateTimeField(null=True)),
                ("problem", models.CharField(blank=True, max_length=40)),
                ("problem_detail", models.TextField(blank=True)),
                ("acted_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name_plural": "watches",
                "indexes": [models.Index(fields=["next_action_at"], name="due_watches")],
            },
        ),
    ]
