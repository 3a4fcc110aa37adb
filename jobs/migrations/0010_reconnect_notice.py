from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0009_fill_what_was_submitted"),
    ]

    operations = [
        migrations.AlterField(
            model_name="notice",
            name="occasion",
            field=models.CharField(
                choices=[("start", "Start"), ("end", "End"), ("reconnect", "Reconnect")], max_length=10
            ),
        ),
    ]
