from django.db import migrations, models

import clusters.patterns


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0009_web_applications"),
    ]

    operations = [
        migrations.AddField(
            model_name="application",
            name="result_patterns",
            field=models.TextField(
                blank=True,
                help_text="One a line, such as: Total energy = {energy}. A * stands for any text.",
                validators=[clusters.patterns.validate_lines],
                verbose_name="patterns of results",
            ),
        ),
    ]
