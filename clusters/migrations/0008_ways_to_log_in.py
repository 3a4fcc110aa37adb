import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0007_access_of_running_sites"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="registration",
            name="logging_in_until",
        ),
        migrations.AddField(
            model_name="cluster",
            name="certificate_authority",
            field=models.JSONField(default=dict, editable=False, verbose_name="certificate authority"),
        ),
        migrations.AddField(
            model_name="registration",
            name="certified_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="registration",
            name="key_certificate",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="registration",
            name="takes_password",
            field=models.BooleanField(default=True, editable=False),
        ),
        migrations.AlterField(
            model_name="cluster",
            name="jump_host",
            field=models.CharField(
                blank=True,
                help_text="Gets the same login. Users answer its questions, and then the login node's.",
                max_length=255,
                validators=[
                    django.core.validators.RegexValidator(
                        "\\A[A-Za-z0-9._:-]+\\Z", "Give a host name or an address only, without a user or spaces."
                    )
                ],
                verbose_name="jump host",
            ),
        ),
        migrations.AlterField(
            model_name="registration",
            name="key_status",
            field=models.CharField(
                choices=[
                    ("none", "No key"),
                    ("unproven", "Not accepted yet"),
                    ("working", "Working"),
                    ("needs_code", "Working, with a second factor"),
                    ("refused", "No longer accepted"),
                ],
                default="none",
                max_length=10,
                verbose_name="key",
            ),
        ),
    ]
