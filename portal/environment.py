"""Every PORTAL_* variable, read once and with its type. docs/reference/settings.md is tested against this table."""

import ipaddress
import os
import re
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from common.urls import is_private_in_transit


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("it must be a whole number, 0 or more")
    return int(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ValueError("it must be a whole number, 1 or more")
    return int(text)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _networks(text: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    return [ipaddress.ip_network(word) for word in _words(text)]


def _file(text: str) -> str:
    if text and not Path(text).is_file():
        raise ValueError(f"there is no file {text}")
    return text


def _database(text: str) -> dict[str, Any] | None:
    if text and not text.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ValueError("it must look like postgres://user:password@host:5432/name")
    return environ.Env.db_url_config(text) if text else None


def _broker(text: str) -> str:
    if text and not text.startswith(("redis://", "rediss://", "redis+socket://")):
        raise ValueError("it must look like redis://host:6379/0")
    return text


def _gateways(text: str) -> list[str]:
    for word in _words(text):
        if not (urlsplit(f"//{word}").hostname and urlsplit(f"//{word}").port):
            raise ValueError("it must look like host:7400,other-host:7400")
    return sorted(set(_words(text)))


def _email(text: str) -> dict[str, Any]:
    if text and not text.startswith(("smtp://", "smtp+tls://", "smtp+ssl://")):
        raise ValueError("it must look like smtp+tls://user:password@host:587")
    return dict(environ.Env.email_url_config(text or "dummymail://"))


def _issuer(text: str) -> str:
    if text and (not is_private_in_transit(text) or {"?", "#"} & set(text) or "/.well-known/" in text):
        raise ValueError("it must look like https://login.example.org/realms/campus; http is for loopback only")
    return text


def _domain(text: str) -> str:
    name = text.lower().removeprefix("*").strip(".")
    if text and not re.fullmatch(r"([a-z0-9-]{1,63}\.)*[a-z][a-z0-9-]{0,62}", name):
        raise ValueError("it must look like apps.example.org, with no scheme or port")
    return name


def _one_of(*allowed: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if text.lower() not in allowed:
            raise ValueError(f"it must be one of {', '.join(allowed)}")
        return text.lower()

    return check


VARIABLES: dict[str, tuple[Callable[[str], Any], str]] = {
    "PORTAL_DATA_DIR": (lambda text: Path(text or platformdirs.user_data_dir("hpcportal")).expanduser().absolute(), ""),
    "PORTAL_SECRETS_DIR": (lambda text: text and Path(text).expanduser().absolute(), ""),
    "PORTAL_DATABASE_URL": (_database, ""),
    "PORTAL_DATABASE_PASSWORD": (str, ""),
    "PORTAL_BROKER_URL": (_broker, ""),
    "PORTAL_GATEWAYS": (_gateways, ""),
    "PORTAL_ALLOWED_HOSTS": (_words, ""),
    "PORTAL_APPS_DOMAIN": (_domain, ""),
    "PORTAL_TRUSTED_PROXIES": (_networks, ""),
    "PORTAL_TLS_CERTIFICATE": (_file, ""),
    "PORTAL_TLS_KEY": (_file, ""),
    "PORTAL_TIME_ZONE": (lambda text: ZoneInfo(text).key, "UTC"),
    "PORTAL_LOG_LEVEL": (_one_of("debug", "info", "warning", "error"), "info"),
    "PORTAL_LOG_FORMAT": (_one_of("text", "json"), "text"),
    "PORTAL_METRICS_TOKEN": (str, ""),
    "PORTAL_EMAIL_URL": (_email, ""),
    "PORTAL_EMAIL_FROM": (str, "hpcportal@localhost"),
    "PORTAL_AUDIT_DAYS": (_positive, "365"),
    "PORTAL_WEB_THREADS": (_positive, "32"),
    "PORTAL_MAX_TRANSFERS": (_positive, "128"),
    "PORTAL_MAX_TERMINALS": (_positive, "200"),
    "PORTAL_TERMINAL_GRACE_SECONDS": (_positive, "60"),
    "PORTAL_WORKER_THREADS": (_positive, "24"),
    "PORTAL_CLUSTER_CONCURRENCY": (_positive, "4"),
    "PORTAL_CLUSTER_FILE_OPERATIONS": (_positive, "4"),
    "PORTAL_MAX_CONNECTIONS": (_positive, "1000"),
    "PORTAL_MAX_UPLOAD_MB": (_positive, "102400"),
    "PORTAL_MAX_ARCHIVE_MB": (_positive, "512000"),
    "PORTAL_MAX_ARCHIVE_ENTRIES": (_positive, "1000000"),
    "PORTAL_MAX_JOB_UPLOAD_MB": (_positive, "10240"),
    "PORTAL_MAX_JOBS_A_MINUTE": (_positive, "2000"),
    "PORTAL_TOKEN_DAYS": (_positive, "90"),
    "PORTAL_SIGNIN_ACCOUNT_CAP": (_count, "3"),
    "PORTAL_SIGNIN_ADDRESS_CAP": (_count, "10"),
    "PORTAL_SIGNIN_CLUSTER_CAP": (_count, "4"),
    "PORTAL_OIDC_ISSUER": (_issuer, ""),
    "PORTAL_OIDC_CLIENT_ID": (str, ""),
    "PORTAL_OIDC_CLIENT_SECRET": (str, ""),
    "PORTAL_OIDC_SCOPES": (_words, ""),
    "PORTAL_OIDC_LOGIN_CLAIM": (str, "preferred_username"),
    "PORTAL_OIDC_DOMAIN": (lambda text: text.lower().removeprefix("@"), ""),
    "PORTAL_OIDC_DOMAIN_IN_LOGIN": (_one_of("strip", "keep"), "strip"),
    "PORTAL_OIDC_CLUSTERS": (_words, ""),
    "PORTAL_OIDC_GROUPS_CLAIM": (str, "groups"),
    "PORTAL_OIDC_ADMIN_GROUP": (str, ""),
}


def read(name: str) -> Any:
    """The variable's value, or that of the file which `<name>_FILE` names."""
    parse, default = VARIABLES[name]
    try:
        file = os.environ.get(f"{name}_FILE")
        return parse((Path(file).read_text() if file else os.environ.get(name, "")).strip() or default)
    except (ValueError, KeyError, OSError) as error:
        raise ImproperlyConfigured(f"{name} is not usable: {error}.") from error


def read_together(*names: str) -> list[Any]:
    """Variables that are all set, or none of them."""
    values = [read(name) for name in names]
    if any(values) and not all(values):
        missing = ", ".join(name for name, value in zip(names, values, strict=True) if not value)
        raise ImproperlyConfigured(f"Set {missing} too, or none of {', '.join(names)}.")
    return values


def private_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot create {path}: {error.strerror}. Check PORTAL_DATA_DIR.") from error
    return path


def secret_file(path: Path) -> Path:
    """The file, given a new random secret if it did not exist. Processes that start together get the same one."""
    try:
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(secrets.token_hex(32) + "\n")
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):
                    os.link(draft.name, path)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot create {path}: {error.strerror}.") from error
    return path
