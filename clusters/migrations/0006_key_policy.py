import django.db.models.deletion
from django.db import migrations, models

import clusters.models.cluster


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0001_release"),
    ]

    operations = [
        migrations.AddField(
            model_name="registration",
            name="key_is_portals",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="registration",
            name="shown_addresses",
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.AddField(
            model_name="cluster",
            name="allows_keys",
            field=models.BooleanField(
                default=False,
                help_text="A key follows a user's jobs for 90 days. It logs in without the password or any second factor.",
                verbose_name="the site's policy lets the portal install SSH keys",
            ),
        ),
        migrations.AddField(
            model_name="cluster",
            name="portal_addresses",
            field=models.TextField(
                blank=True,
                help_text="One a line. Its keys work from these, and from those that it finds by itself.",
                validators=[clusters.models.cluster.validate_networks],
                verbose_name="addresses of the portal",
            ),
        ),
        migrations.AddField(
            model_name="cluster",
            name="sends_push",
            field=models.BooleanField(
                default=False,
                help_text="The portal then keeps no password, so no phone is asked to approve a login that nobody made.",
                verbose_name="logins are approved on a phone",
            ),
        ),
        migrations.AddField(
            model_name="clusterstatus",
            name="keys_refused_in_a_row",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="clusterstatus",
            name="next_key_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="registration",
            name="doubtful_refusals",
            field=models.PositiveSmallIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="registration",
            name="key_addresses",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="registration",
            name="key_bound_for",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="registration",
            name="leftover_keys",
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.CreateModel(
            name="PortalHost",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.CharField(max_length=45)),
                ("seen_at", models.DateTimeField()),
                ("has_used_a_key", models.BooleanField(default=False)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="portal_hosts", to="clusters.cluster"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("cluster", "address"), name="one_host_of_an_address")],
            },
        ),
    ]
