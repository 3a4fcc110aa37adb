from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_release"),
    ]

    operations = [
        migrations.CreateModel(
            name="PlaceInLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("account", models.CharField(db_index=True, max_length=64)),
                ("address", models.CharField(max_length=45)),
                ("host", models.CharField(blank=True, max_length=255)),
                ("cause", models.CharField(max_length=10)),
                ("rank", models.PositiveSmallIntegerField()),
                ("joined_at", models.DateTimeField()),
                ("due_at", models.DateTimeField(db_index=True)),
            ],
        ),
    ]
