from django.db import migrations, models

import clusters.fields
import clusters.presets


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0008_ways_to_log_in"),
    ]

    operations = [
        migrations.AddField(
            model_name="application",
            name="web_command",
            field=models.TextField(
                blank=True,
                help_text="Bash that starts a program on the socket $PORTAL_APP_SOCKET, or else on $PORTAL_APP_HOST and $PORTAL_APP_PORT. A preset has its own.",
                verbose_name="command",
            ),
        ),
        migrations.AddField(
            model_name="application",
            name="web_idle_seconds",
            field=clusters.fields.SecondsField(
                blank=True,
                help_text="Such as 2h. If empty, only the wall time ends it.",
                null=True,
                verbose_name="end when idle for",
            ),
        ),
        migrations.AddField(
            model_name="application",
            name="web_preset",
            field=models.CharField(blank=True, choices=clusters.presets.choices, max_length=30, verbose_name="preset"),
        ),
        migrations.AddField(
            model_name="application",
            name="web_setup",
            field=models.TextField(blank=True, help_text="Such as: module load jupyter", verbose_name="set-up lines"),
        ),
    ]
