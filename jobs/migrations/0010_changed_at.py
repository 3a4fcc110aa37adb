from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("jobs", "0009_fill_what_was_submitted")]
    operations = [migrations.RenameField("watch", "stirred_at", "changed_at")]
