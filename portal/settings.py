from pathlib import Path

from csp.constants import NONE, SELF

from portal.environment import private_folder, read, read_together, secret_file
from portal.fingerprint import fingerprint

HERE = Path(__file__).parent
ASSETS = HERE if (HERE / "templates").is_dir() else HERE.parent  # Inside the package in a wheel.

# The portal's own settings

DATA_DIR = private_folder(read("PORTAL_DATA_DIR"))
UPLOAD_DIR = private_folder(DATA_DIR / "uploads")
SECRETS_DIR = private_folder(read("PORTAL_SECRETS_DIR") or DATA_DIR / "secrets")
SECRET_KEY = secret_file(SECRETS_DIR / "secret_key").read_text().strip()
CREDENTIAL_KEYS_FILE = secret_file(SECRETS_DIR / "credential_keys")
BROKER_URL: str = read("PORTAL_BROKER_URL")
EMBEDDED = not BROKER_URL
GATEWAYS: list[str] = read("PORTAL_GATEWAYS")
LOCAL_HOME: Path | None = None  # The demo's. Without it, no cluster can use the local transport.

APPS_DOMAIN: str = read("PORTAL_APPS_DOMAIN")
TRUSTED_PROXIES = read("PORTAL_TRUSTED_PROXIES")
TLS_CERTIFICATE: str = read("PORTAL_TLS_CERTIFICATE")
TLS_KEY: str = read("PORTAL_TLS_KEY")
HTTPS = bool(TLS_CERTIFICATE or TRUSTED_PROXIES)
# A session's page can set cookies for a domain that it shares with the portal, but none with this prefix.
COOKIE_PREFIX = "__Host-" if HTTPS and APPS_DOMAIN else ""
WEB_THREADS: int = read("PORTAL_WEB_THREADS")
MAX_TRANSFERS: int = read("PORTAL_MAX_TRANSFERS")
MAX_TERMINALS: int = read("PORTAL_MAX_TERMINALS")
TERMINAL_GRACE_SECONDS: int = read("PORTAL_TERMINAL_GRACE_SECONDS")
WORKER_THREADS: int = read("PORTAL_WORKER_THREADS")
CLUSTER_CONCURRENCY: int = read("PORTAL_CLUSTER_CONCURRENCY")
CLUSTER_FILE_OPERATIONS: int = read("PORTAL_CLUSTER_FILE_OPERATIONS")
MAX_CONNECTIONS: int = read("PORTAL_MAX_CONNECTIONS")
MAX_UPLOAD_BYTES: int = read("PORTAL_MAX_UPLOAD_MB") * 2**20
MAX_ARCHIVE_BYTES: int = read("PORTAL_MAX_ARCHIVE_MB") * 2**20
MAX_ARCHIVE_ENTRIES: int = read("PORTAL_MAX_ARCHIVE_ENTRIES")
MAX_JOB_UPLOAD_BYTES: int = read("PORTAL_MAX_JOB_UPLOAD_MB") * 2**20
MAX_JOBS_A_MINUTE: int = read("PORTAL_MAX_JOBS_A_MINUTE")
METRICS_TOKEN: str = read("PORTAL_METRICS_TOKEN")
AUDIT_DAYS: int = read("PORTAL_AUDIT_DAYS")
TOKEN_DAYS: int = read("PORTAL_TOKEN_DAYS")
SIGNIN_ACCOUNT_CAP: int = read("PORTAL_SIGNIN_ACCOUNT_CAP")
SIGNIN_ADDRESS_CAP: int = read("PORTAL_SIGNIN_ADDRESS_CAP")
SIGNIN_CLUSTER_CAP: int = read("PORTAL_SIGNIN_CLUSTER_CAP")

OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET = read_together(
    "PORTAL_OIDC_ISSUER", "PORTAL_OIDC_CLIENT_ID", "PORTAL_OIDC_CLIENT_SECRET"
)
OIDC_SCOPES: list[str] = read("PORTAL_OIDC_SCOPES")
OIDC_LOGIN_CLAIM: str = read("PORTAL_OIDC_LOGIN_CLAIM")
OIDC_DOMAIN: str = read("PORTAL_OIDC_DOMAIN")
OIDC_DOMAIN_IN_LOGIN: str = read("PORTAL_OIDC_DOMAIN_IN_LOGIN")
OIDC_CLUSTERS: list[str] = read("PORTAL_OIDC_CLUSTERS")
OIDC_GROUPS_CLAIM: str = read("PORTAL_OIDC_GROUPS_CLAIM")
OIDC_ADMIN_GROUP: str = read("PORTAL_OIDC_ADMIN_GROUP")

# Django

OWN_APPS = [
    "portal",
    "colleagues",
    "budgets",
    "workflows",
    "pipelines",
    "webapps",
    "terminals",
    "jobs",
    "filebrowser",
    "clusters",
    "accounts",
]
INSTALLED_APPS = [
    *OWN_APPS,
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_bootstrap5",
    "django_filters",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "portal.middleware.trusted_proxy",
    "webapps.entrance.to_sessions",
    "portal.middleware.own_pages_only",
    "portal.operations.probes.probes",
    "django.middleware.security.SecurityMiddleware",
    "portal.assets.StaticFiles",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "accounts.preferences.apply_preferences",
    "django_htmx.middleware.HtmxMiddleware",
    "accounts.audit.remember_request",
    "portal.middleware.body_limit",
    "django.middleware.csrf.CsrfViewMiddleware",
    "portal.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "portal.errors.ExplainProblems",
]

ROOT_URLCONF = "portal.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

DATABASES = {
    "default": read("PORTAL_DATABASE_URL") or {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "db.sqlite3"}
}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON;",
    }
    DATABASES["default"]["CONN_MAX_AGE"] = None  # Opening it means parsing its schema.
else:
    # A process that freezes inside a transaction must not keep its rows locked against the others.
    limits = {"connect_timeout": 5, "options": "-c idle_in_transaction_session_timeout=15s"}
    options = limits | DATABASES["default"].get("OPTIONS", {})
    if options.pop("pool", "true") in (True, "true") and not DATABASES["default"].get("CONN_MAX_AGE"):
        # A worker's threads each have another that renews their lease.
        size = WEB_THREADS + WORKER_THREADS if EMBEDDED else max(WEB_THREADS, WORKER_THREADS + 8)
        options["pool"] = {"min_size": 1, "max_size": size, "timeout": 10, "reconnect_timeout": 2, "max_idle": 60}
    DATABASES["default"] |= {
        "ENGINE": "portal.postgresql",
        "OPTIONS": options,
        "CONN_HEALTH_CHECKS": "pool" not in options,
    }
    DATABASES["default"]["PASSWORD"] = read("PORTAL_DATABASE_PASSWORD") or DATABASES["default"]["PASSWORD"]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "portal.frame.frame",
            ],
        },
    },
]
BOOTSTRAP5 = {"set_placeholder": False, "field_renderers": {"default": "portal.bootstrap.QuietFieldRenderer"}}
if APPS_DOMAIN:  # Django's own cookie for them has no prefix.
    MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
MESSAGE_TAGS = {40: "danger"}  # Bootstrap's name for an error.

STATIC_URL = f"/static/{fingerprint(ASSETS / 'static')}/"
WHITENOISE_STATIC_PREFIX = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # So that nobody has to run collectstatic.

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("es", "Español"), ("fr", "Français"), ("pt-br", "Português (Brasil)")]
LOCALE_PATHS = [ASSETS / "locale"]
LANGUAGE_COOKIE_NAME = f"{COOKIE_PREFIX}hpcportal_language"
LANGUAGE_COOKIE_AGE = 365 * 86400
TIME_ZONE = read("PORTAL_TIME_ZONE")

FILE_UPLOAD_TEMP_DIR = UPLOAD_DIR
FILE_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 5000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = read("PORTAL_EMAIL_FROM")
globals().update({name: value for name, value in read("PORTAL_EMAIL_URL").items() if value})

# Security

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "home"
SESSION_ENGINE = "accounts.sessions"
SESSION_COOKIE_NAME = f"{COOKIE_PREFIX}hpcportal_session"
SESSION_COOKIE_AGE = 12 * 3600
CSRF_COOKIE_NAME = f"{COOKIE_PREFIX}hpcportal_csrf"
SITE_HOSTS: list[str] = read("PORTAL_ALLOWED_HOSTS")
ALLOWED_HOSTS = [*SITE_HOSTS, "localhost", "127.0.0.1", "[::1]"]

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_SECONDS = 365 * 86400 if HTTPS else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")  # `trusted_proxy` strips it from anyone else.
# Whether subdomains use HTTPS, and browsers' preload lists, are for the centre to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.tokens.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "common.negotiation.AlwaysJSON",
    "DEFAULT_PAGINATION_CLASS": "common.rest.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "common.rest.explain_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "hpcportal",
    "DESCRIPTION": "Submit and follow batch jobs, and read and write files, as your own user on a cluster.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "ENUM_NAME_OVERRIDES": {
        "State": "jobs.states.State",
        "WebState": "jobs.models.session.WebState",
        "HelpRequestState": "colleagues.models.HelpRequest.State",
        "OperationAction": "filebrowser.models.Operation.Action",
        "OperationState": "filebrowser.models.Operation.State",
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": ["levelname", "name", "message"],
            "timestamp": True,
        },
    },
    "filters": {"outages": {"()": "common.outages.LogOnce"}, "hosts": {"()": "portal.logs.NameTheSetting"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": read("PORTAL_LOG_FORMAT"), "filters": ["outages"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": read("PORTAL_LOG_LEVEL").upper()} for name in (*OWN_APPS, "gateway", "common")},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"filters": ["hosts"]},
        "paramiko": {"level": "CRITICAL"},  # Its tracebacks repeat what the transport reports as errors.
    },
}
