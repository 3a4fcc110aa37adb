from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("jobs", "0013_fill_chains")]
    operations = [migrations.RemoveField(model_name="dependency", name="shares_folder")]
