from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0008_web_applications"),
    ]

    operations = [
        migrations.AlterField(
            model_name="auditentry",
            name="action",
            field=models.CharField(
                choices=[
                    ("signed_in", "Signed in"),
                    ("sign_in_failed", "Failed to sign in"),
                    ("signed_out", "Signed out"),
                    ("sessions_ended", "Ended sessions"),
                    ("login_bound", "Used a login by single sign-on for the first time"),
                    ("login_unbound", "Unbound a login from single sign-on"),
                    ("token_created", "Created a token"),
                    ("token_revoked", "Revoked a token"),
                    ("registered", "Registered a cluster"),
                    ("revoked", "Revoked a registration"),
                    ("credential_refused", "A stored credential was refused"),
                    ("submitted", "Submitted a job"),
                    ("cancelled", "Cancelled a job"),
                    ("removed", "Removed jobs from the list"),
                    ("address_given", "Asked to confirm an e-mail address"),
                    ("uploaded", "Uploaded a file"),
                    ("files_changed", "Changed files"),
                    ("terminal_opened", "Opened a terminal"),
                    ("terminal_closed", "A terminal was closed"),
                    ("session_opened", "Opened a web application"),
                    ("shared", "Shared something"),
                    ("unshared", "A share ended"),
                    ("files_granted", "Let a colleague read files"),
                    ("files_taken_back", "Access to files was taken back"),
                    ("help_asked", "Asked for help"),
                    ("help_withdrawn", "Withdrew a request for help"),
                    ("site_changed", "Changed the site"),
                    ("user_changed", "Changed a user's rights"),
                    ("accounts_joined", "Joined two accounts"),
                    ("all_revoked", "Revoked all credentials"),
                    ("host_key_changed", "A host key changed"),
                    ("key_rotated", "Rotated the encryption key"),
                ],
                max_length=30,
                verbose_name="action",
            ),
        ),
    ]
