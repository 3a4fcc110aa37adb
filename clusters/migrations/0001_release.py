import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import clusters.fields
import clusters.models.cluster
import clusters.models.queues


class Migration(migrations.Migration):
    replaces = [
        ("clusters", "0001_initial"),
        ("clusters", "0002_file_manager"),
        ("clusters", "0003_explanations"),
        ("clusters", "0004_terminals"),
        ("clusters", "0005_languages"),
    ]

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Cluster",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(help_text="Used in URLs and in the API.", unique=True, verbose_name="name")),
                ("title", models.CharField(blank=True, max_length=100, verbose_name="title")),
                (
                    "host",
                    models.CharField(
                        max_length=255,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9._:-]+\\Z",
                                "Give a host name or an address only, without a user or spaces.",
                            )
                        ],
                        verbose_name="host",
                    ),
                ),
                (
                    "port",
                    models.PositiveIntegerField(
                        default=22,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(65535),
                        ],
                        verbose_name="port",
                    ),
                ),
                (
                    "host_keys",
                    models.TextField(
                        blank=True,
                        help_text="One a line. Nobody can sign in until one is pinned; the action “Test connection” fetches it.",
                        validators=[clusters.models.cluster.validate_host_keys],
                        verbose_name="host keys",
                    ),
                ),
                (
                    "jump_host",
                    models.CharField(
                        blank=True,
                        help_text="Gets the same login and credential.",
                        max_length=255,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9._:-]+\\Z",
                                "Give a host name or an address only, without a user or spaces.",
                            )
                        ],
                        verbose_name="jump host",
                    ),
                ),
                (
                    "jump_port",
                    models.PositiveIntegerField(
                        default=22,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(65535),
                        ],
                        verbose_name="jump port",
                    ),
                ),
                (
                    "jump_host_keys",
                    models.TextField(
                        blank=True,
                        validators=[clusters.models.cluster.validate_host_keys],
                        verbose_name="jump host keys",
                    ),
                ),
                ("is_local", models.BooleanField(default=False, editable=False)),
                (
                    "realm",
                    models.SlugField(
                        blank=True,
                        help_text="Give the same realm to clusters where one login is one person.",
                        verbose_name="realm",
                    ),
                ),
                (
                    "keys_after_code",
                    models.BooleanField(
                        default=False,
                        help_text="The portal's key then logs in without the code.",
                        verbose_name="install keys after a one-time code",
                    ),
                ),
                (
                    "groups",
                    models.CharField(
                        blank=True,
                        help_text="Unix groups, with commas between. Empty for everyone.",
                        max_length=1000,
                        verbose_name="groups",
                    ),
                ),
                (
                    "in_maintenance",
                    models.BooleanField(
                        default=False,
                        help_text="No job is submitted meanwhile, and every page says so.",
                        verbose_name="in maintenance",
                    ),
                ),
                (
                    "maintenance_message",
                    models.CharField(
                        blank=True,
                        help_text="Such as “Back on Monday at noon.”",
                        max_length=500,
                        verbose_name="maintenance message",
                    ),
                ),
                (
                    "scheduler",
                    models.CharField(
                        choices=clusters.models.cluster.scheduler_choices, max_length=20, verbose_name="scheduler"
                    ),
                ),
                ("scheduler_options", models.JSONField(blank=True, default=dict, verbose_name="scheduler options")),
                ("requires_account", models.BooleanField(default=False, verbose_name="jobs need an account")),
                (
                    "stage_root",
                    models.CharField(
                        default="~/jobs",
                        help_text="Where jobs get their folders, such as /stage/{user}. The compute nodes must see it.",
                        max_length=500,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A(/|~/)([^{}$\\x00-\\x1f]|\\{user\\})*\\Z",
                                "Start with / or ~/, and write {user} for the login: /stage/{user}",
                            )
                        ],
                        verbose_name="stage root",
                    ),
                ),
                (
                    "command_prologue",
                    models.TextField(
                        blank=True,
                        help_text="Bash for the login node, such as “module load slurm”.",
                        verbose_name="prologue for commands",
                    ),
                ),
                (
                    "job_prologue",
                    models.TextField(
                        blank=True,
                        help_text="Bash that runs in every job, before the user's script.",
                        verbose_name="prologue for jobs",
                    ),
                ),
                (
                    "file_roots",
                    models.TextField(
                        blank=True,
                        help_text="One a line, such as /scratch/{user}.",
                        validators=[clusters.models.cluster.validate_roots],
                        verbose_name="other places in Files",
                    ),
                ),
                (
                    "lists_shell_jobs",
                    models.BooleanField(
                        default=True,
                        help_text="Monitoring shows users' other jobs too.",
                        verbose_name="list jobs from a shell",
                    ),
                ),
                (
                    "allows_terminals",
                    models.BooleanField(
                        default=True,
                        help_text="A shell in the browser, and interactive jobs.",
                        verbose_name="allow terminals",
                    ),
                ),
            ],
            options={
                "verbose_name": "cluster",
                "verbose_name_plural": "clusters",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ClusterStatus",
            fields=[
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="status",
                        serialize=False,
                        to="clusters.cluster",
                    ),
                ),
                ("problem", models.CharField(blank=True, max_length=40)),
                ("problem_detail", models.TextField(blank=True)),
                ("problem_at", models.DateTimeField(null=True)),
                ("failed_connections", models.PositiveBigIntegerField(default=0)),
                ("failed_logins", models.PositiveBigIntegerField(default=0)),
                ("overview", models.JSONField(default=dict)),
                ("overview_at", models.DateTimeField(null=True)),
                ("asked_at", models.DateTimeField(null=True)),
                ("discovered", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("min_cpus", models.PositiveIntegerField(blank=True, null=True, verbose_name="fewest CPUs")),
                ("max_cpus", models.PositiveIntegerField(blank=True, null=True, verbose_name="most CPUs")),
                ("min_gpus", models.PositiveIntegerField(blank=True, null=True, verbose_name="fewest GPUs")),
                ("max_gpus", models.PositiveIntegerField(blank=True, null=True, verbose_name="most GPUs")),
                ("min_nodes", models.PositiveIntegerField(blank=True, null=True, verbose_name="fewest nodes")),
                ("max_nodes", models.PositiveIntegerField(blank=True, null=True, verbose_name="most nodes")),
                (
                    "min_memory_mb",
                    clusters.fields.MegabytesField(blank=True, null=True, verbose_name="least memory per node"),
                ),
                (
                    "max_memory_mb",
                    clusters.fields.MegabytesField(
                        blank=True, help_text="Such as 512M or 64G.", null=True, verbose_name="most memory per node"
                    ),
                ),
                (
                    "min_walltime_seconds",
                    clusters.fields.SecondsField(blank=True, null=True, verbose_name="shortest wall time"),
                ),
                (
                    "max_walltime_seconds",
                    clusters.fields.SecondsField(
                        blank=True, help_text="Such as 20m, 2h or 30d.", null=True, verbose_name="longest wall time"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\w[\\w.@+-]*\\Z",
                                "Give the queue's name as the scheduler knows it, without spaces.",
                            )
                        ],
                        verbose_name="name",
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=300, verbose_name="description")),
                ("is_open", models.BooleanField(default=True, verbose_name="open")),
                (
                    "groups",
                    models.CharField(
                        blank=True,
                        help_text="Unix groups, with commas between. Empty for everyone.",
                        max_length=1000,
                        verbose_name="groups",
                    ),
                ),
                (
                    "default_walltime_seconds",
                    clusters.fields.SecondsField(
                        blank=True,
                        help_text="If empty, a job that names none gets the scheduler's default.",
                        null=True,
                        verbose_name="default wall time",
                    ),
                ),
                (
                    "max_jobs_per_user",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="unfinished jobs per user"),
                ),
                (
                    "extra_directives",
                    models.TextField(
                        blank=True,
                        help_text="One a line, such as --qos=long. They come before the script's.",
                        verbose_name="extra directives",
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="queues",
                        to="clusters.cluster",
                        verbose_name="cluster",
                    ),
                ),
            ],
            options={
                "verbose_name": "queue",
                "verbose_name_plural": "queues",
                "ordering": ["pk"],
                "constraints": [models.UniqueConstraint(fields=("cluster", "name"), name="one_queue_of_a_name")],
            },
        ),
        migrations.CreateModel(
            name="Application",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("min_cpus", models.PositiveIntegerField(blank=True, null=True, verbose_name="fewest CPUs")),
                ("max_cpus", models.PositiveIntegerField(blank=True, null=True, verbose_name="most CPUs")),
                ("min_gpus", models.PositiveIntegerField(blank=True, null=True, verbose_name="fewest GPUs")),
                ("max_gpus", models.PositiveIntegerField(blank=True, null=True, verbose_name="most GPUs")),
                ("min_nodes", models.PositiveIntegerField(blank=True, null=True, verbose_name="fewest nodes")),
                ("max_nodes", models.PositiveIntegerField(blank=True, null=True, verbose_name="most nodes")),
                (
                    "min_memory_mb",
                    clusters.fields.MegabytesField(blank=True, null=True, verbose_name="least memory per node"),
                ),
                (
                    "max_memory_mb",
                    clusters.fields.MegabytesField(
                        blank=True, help_text="Such as 512M or 64G.", null=True, verbose_name="most memory per node"
                    ),
                ),
                (
                    "min_walltime_seconds",
                    clusters.fields.SecondsField(blank=True, null=True, verbose_name="shortest wall time"),
                ),
                (
                    "max_walltime_seconds",
                    clusters.fields.SecondsField(
                        blank=True, help_text="Such as 20m, 2h or 30d.", null=True, verbose_name="longest wall time"
                    ),
                ),
                ("name", models.SlugField(verbose_name="name")),
                ("description", models.CharField(blank=True, max_length=300, verbose_name="description")),
                (
                    "default_interpreter",
                    models.CharField(
                        default="bash",
                        help_text="Runs a script that has no #! line, unless its name or its directives show another language.",
                        max_length=200,
                        validators=[clusters.models.queues.validate_interpreter],
                        verbose_name="default interpreter",
                    ),
                ),
                (
                    "script_template",
                    models.TextField(
                        blank=True,
                        help_text='Bash that is run in place of a user\'s script. Each field below is a variable: write "$name".',
                        validators=[clusters.models.queues.validate_template],
                        verbose_name="script template",
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="applications",
                        to="clusters.cluster",
                        verbose_name="cluster",
                    ),
                ),
                (
                    "default_queue",
                    models.ForeignKey(
                        blank=True,
                        help_text="If empty, the first that the user may use.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="clusters.queue",
                        verbose_name="default queue",
                    ),
                ),
                (
                    "queues",
                    models.ManyToManyField(related_name="applications", to="clusters.queue", verbose_name="queues"),
                ),
            ],
            options={
                "verbose_name": "application",
                "verbose_name_plural": "applications",
                "ordering": ["pk"],
                "constraints": [models.UniqueConstraint(fields=("cluster", "name"), name="one_application_of_a_name")],
            },
        ),
        migrations.CreateModel(
            name="Registration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password_secret", models.TextField(blank=True, editable=False)),
                ("password_expires_at", models.DateTimeField(editable=False, null=True)),
                ("login", models.CharField(max_length=255, verbose_name="login")),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("home", clusters.fields.PathField(editable=False, null=True)),
                ("groups", models.JSONField(default=list, editable=False)),
                ("accounts", models.JSONField(default=list, editable=False)),
                ("wants_key", models.BooleanField(default=False)),
                (
                    "key_status",
                    models.CharField(
                        choices=[
                            ("none", "No key"),
                            ("unproven", "Not accepted yet"),
                            ("working", "Working"),
                            ("refused", "No longer accepted"),
                        ],
                        default="none",
                        max_length=10,
                        verbose_name="key",
                    ),
                ),
                ("key_secret", models.TextField(blank=True, editable=False)),
                ("public_key", models.TextField(blank=True, verbose_name="public key")),
                ("key_expires_at", models.DateTimeField(null=True, verbose_name="key expires")),
                ("refused_at", models.DateTimeField(editable=False, null=True)),
                ("logging_in_until", models.DateTimeField(editable=False, null=True)),
                (
                    "setup_lines",
                    models.TextField(
                        blank=True,
                        help_text="Bash that runs before each of your scripts on this cluster, such as “module load python”.",
                        max_length=10000,
                        verbose_name="set-up lines",
                    ),
                ),
                ("key_permits_terminals", models.BooleanField(default=False, editable=False)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="registrations",
                        to="clusters.cluster",
                        verbose_name="cluster",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="registrations",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "registration",
                "verbose_name_plural": "registrations",
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("user", "cluster", "login"), name="one_registration_of_a_login"),
                    models.UniqueConstraint(
                        condition=models.Q(("is_active", True)), fields=("user", "cluster"), name="one_active_login"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password_secret", models.TextField(blank=True, editable=False)),
                ("password_expires_at", models.DateTimeField(editable=False, null=True)),
                ("realm", models.CharField(max_length=60, verbose_name="realm")),
                ("login", models.CharField(max_length=255, verbose_name="login")),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identities",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "identities",
                "verbose_name": "identity",
                "constraints": [models.UniqueConstraint(fields=("realm", "login"), name="one_user_for_a_login")],
            },
        ),
        migrations.CreateModel(
            name="Parameter",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        max_length=50,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z_][A-Za-z0-9_]*\\Z", "Use letters, digits and _, as for a shell variable."
                            )
                        ],
                        verbose_name="variable",
                    ),
                ),
                ("label", models.CharField(blank=True, max_length=100, verbose_name="label")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("text", "Text"),
                            ("number", "Number"),
                            ("integer", "Whole number"),
                            ("choice", "Choice"),
                            ("switch", "Switch"),
                            ("file", "File"),
                        ],
                        default="text",
                        max_length=10,
                        verbose_name="type",
                    ),
                ),
                ("help_text", models.CharField(blank=True, max_length=300, verbose_name="help")),
                ("required", models.BooleanField(default=False, verbose_name="required")),
                ("default", models.CharField(blank=True, max_length=300, verbose_name="default")),
                ("choices", models.TextField(blank=True, help_text="One a line.", verbose_name="choices")),
                ("minimum", models.FloatField(blank=True, null=True, verbose_name="minimum")),
                ("maximum", models.FloatField(blank=True, null=True, verbose_name="maximum")),
                ("position", models.PositiveSmallIntegerField(default=0, verbose_name="position")),
                (
                    "application",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parameters",
                        to="clusters.application",
                    ),
                ),
            ],
            options={
                "verbose_name": "field",
                "verbose_name_plural": "fields",
                "ordering": ["position", "pk"],
                "constraints": [models.UniqueConstraint(fields=("application", "name"), name="one_field_of_a_name")],
            },
        ),
    ]
