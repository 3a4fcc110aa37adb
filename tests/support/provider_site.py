"""The program that provider.py starts."""

import json
import sys
from pathlib import Path

import django
from django.conf import settings
from jwcrypto.jwk import JWK

PORT, CALLBACK, CLIENT_ID, CLIENT_SECRET, PASSWORD = sys.argv[1:]
FORM = '<title>Campus</title><form method="post">{% csrf_token %}{{ form }}<button>Log in</button></form>'
LOADERS = [
    ("django.template.loaders.locmem.Loader", {"registration/login.html": FORM}),
    "django.template.loaders.app_directories.Loader",
]

settings.configure(
    SECRET_KEY="of a test",
    ALLOWED_HOSTS=["localhost"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "provider.sqlite3"}},
    MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "oauth2_provider"]),
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "OPTIONS": {"loaders": LOADERS}}],
    AUTHENTICATION_BACKENDS=[f"{__name__}.Anyone"],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    OAUTH2_PROVIDER={
        "OIDC_ENABLED": True,
        "OIDC_RSA_PRIVATE_KEY": JWK.generate(kty="RSA", size=2048).export_to_pem(True, None).decode(),
        "OAUTH2_VALIDATOR_CLASS": f"{__name__}.Validator",
        "PKCE_REQUIRED": True,
        "SCOPES": {name: name for name in ("openid", "profile", "email")},
    },
)
django.setup()

from django.contrib.auth.backends import ModelBackend  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402
from django.contrib.auth.views import LoginView  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.urls import include, path  # noqa: E402
from oauth2_provider.models import Application  # noqa: E402
from oauth2_provider.oauth2_validators import OAuth2Validator  # noqa: E402


class Anyone(ModelBackend):
    def authenticate(self, request, username=None, password=None):
        return User.objects.get_or_create(username=username)[0] if password == PASSWORD else None


class Validator(OAuth2Validator):
    def get_id_token_dictionary(self, token, token_handler, request):
        claims, expiry = super().get_id_token_dictionary(token, token_handler, request)
        return claims | self._told(request, "id_token"), expiry

    def get_userinfo_claims(self, request):
        return self._told(request, "userinfo")

    def _told(self, request, part):
        return {"sub": request.user.username} | json.loads(Path("claims.json").read_text())[part]


urlpatterns = [path("accounts/login/", LoginView.as_view()), path("o/", include("oauth2_provider.urls"))]

call_command("migrate", run_syncdb=True, verbosity=0)
Application.objects.create(
    name="hpcportal",
    client_id=CLIENT_ID,
    client_secret=CLIENT_SECRET,
    client_type="confidential",
    authorization_grant_type="authorization-code",
    algorithm="RS256",
    redirect_uris=CALLBACK,
)
call_command("runserver", f"127.0.0.1:{PORT}", use_reloader=False, skip_checks=True)
