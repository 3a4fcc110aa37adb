import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0006_sign_in_line"),
    ]

    operations = [
        migrations.CreateModel(
            name="SecondFactor",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="second_factor",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("secret", models.TextField()),
                ("last_step", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="SessionOwner",
            fields=[
                ("digest", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("user_id", models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="action",
            field=models.CharField(
                choices=[
                    ("signed_in", "Signed in"),
                    ("sign_in_failed", "Failed to sign in"),
                    ("signed_out", "Signed out"),
                    ("sessions_ended", "Ended sessions"),
                    ("login_bound", "Used a login by single sign-on for the first time"),
                    ("login_unbound", "Unbound a login from single sign-on"),
                    ("token_created", "Created a token"),
                    ("token_revoked", "Revoked a token"),
                    ("registered", "Registered a cluster"),
                    ("revoked", "Revoked a registration"),
                    ("credential_refused", "A stored credential was refused"),
                    ("submitted", "Submitted a job"),
                    ("cancelled", "Cancelled a job"),
                    ("removed", "Removed jobs from the list"),
                    ("address_given", "Asked to confirm an e-mail address"),
                    ("uploaded", "Uploaded a file"),
                    ("files_changed", "Changed files"),
                    ("terminal_opened", "Opened a terminal"),
                    ("terminal_closed", "A terminal was closed"),
                    ("site_changed", "Changed the site"),
                    ("user_changed", "Changed a user's rights"),
                    ("accounts_joined", "Joined two accounts"),
                    ("all_revoked", "Revoked all credentials"),
                    ("host_key_changed", "A host key changed"),
                    ("key_rotated", "Rotated the encryption key"),
                ],
                max_length=30,
                verbose_name="action",
            ),
        ),
        migrations.CreateModel(
            name="BoundLogin",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("login", models.CharField(max_length=255, verbose_name="login")),
                ("issuer", models.CharField(max_length=255, verbose_name="issuer")),
                ("subject", models.CharField(max_length=255, verbose_name="subject")),
                ("bound_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="first used")),
            ],
            options={
                "verbose_name": "single sign-on binding",
                "verbose_name_plural": "single sign-on bindings",
                "ordering": ["login"],
                "constraints": [
                    models.UniqueConstraint(fields=("issuer", "subject"), name="one_login_of_a_subject"),
                    models.UniqueConstraint(
                        models.F("issuer"),
                        django.db.models.functions.text.Lower("login"),
                        name="one_subject_of_a_login",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ProviderAdministrator",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("issuer", models.CharField(max_length=255)),
                ("subject", models.CharField(max_length=255)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("issuer", "subject"), name="one_administrator_of_a_subject")
                ],
            },
        ),
        migrations.CreateModel(
            name="RecoveryCode",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64)),
                (
                    "factor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recovery_codes",
                        to="accounts.secondfactor",
                    ),
                ),
            ],
        ),
    ]
