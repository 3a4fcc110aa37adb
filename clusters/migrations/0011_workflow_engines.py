from django.db import migrations, models

import clusters.presets.engines


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0010_result_patterns"),
    ]

    operations = [
        migrations.AddField(
            model_name="application",
            name="workflow_engine",
            field=models.CharField(
                blank=True, choices=clusters.presets.engines.choices, max_length=30, verbose_name="engine"
            ),
        ),
        migrations.AddField(
            model_name="application",
            name="workflow_setup",
            field=models.TextField(blank=True, help_text="Such as: module load snakemake", verbose_name="set-up lines"),
        ),
        migrations.AddField(
            model_name="application",
            name="workflow_submits_jobs",
            field=models.BooleanField(
                default=True,
                help_text="Turn it off if compute nodes may not submit. The steps then run inside the engine's own job.",
                verbose_name="submits jobs",
            ),
        ),
    ]
