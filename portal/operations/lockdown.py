from django.contrib.sessions.models import Session

from accounts import audit
from accounts.models import ApiToken
from clusters import credentials
from clusters.models import Identity, Registration
from clusters.models.registration import NO_PASSWORD


def revoke_everything() -> list[Registration]:
    """Returns the registrations whose line is still in authorized_keys."""
    Session.objects.all().delete()
    ApiToken.objects.all().delete()
    Identity.objects.update(**NO_PASSWORD)
    audit.record("all_revoked")
    return [each for each in Registration.objects.active() if not credentials.discard_credential(each)]
