from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("filebrowser", "0001_initial")]

    operations = [migrations.AddField("transfer", "metadata", models.TextField(blank=True, default=""))]
