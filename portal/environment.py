"""Every PORTAL_* variable, read once and with its type. docs/reference/settings.md is generated from this table."""

import ipaddress
import os
import re
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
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


def _url(text: str, parse: Callable[[str], Any]) -> Any:
    try:
        return parse(text)
    except ValueError:  # Its message would have the start of a password, which it took for the port.
        raise ValueError("its port must be a number; in a password, write # as %23, / as %2F and ? as %3F") from None


def _database(text: str) -> dict[str, Any] | None:
    if text and not text.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ValueError("it must look like postgres://user:password@host:5432/name")
    return _url(text, environ.Env.db_url_config) if text else None


def _broker(text: str) -> str:
    if text and not text.startswith(("redis://", "rediss://", "redis+socket://")):
        raise ValueError("it must look like redis://host:6379/0")
    _url(text, lambda url: urlsplit(url).port)
    return text


def _gateways(text: str) -> list[str]:
    for word in _words(text):
        if not (urlsplit(f"//{word}").hostname and urlsplit(f"//{word}").port):
            raise ValueError("it must look like host:7400,other-host:7400")
    return sorted(set(_words(text)))


def _email(text: str) -> dict[str, Any]:
    if text and not text.startswith(("smtp://", "smtp+tls://", "smtp+ssl://")):
        raise ValueError("it must look like smtp+tls://user:password@host:587")
    return dict(_url(text or "dummymail://", environ.Env.email_url_config))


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


class Variable(NamedTuple):
    parse: Callable[[str], Any]
    default: str
    meaning: str  # Markdown, with links that start from docs/reference/.


SECTIONS: dict[str, dict[str, Variable]] = {
    "Storage and processes": {
        "PORTAL_DATA_DIR": Variable(
            lambda text: Path(text or platformdirs.user_data_dir("hpcportal")).expanduser().absolute(),
            "",
            "The folder for the portal's secrets, its SQLite database, and uploads that wait to be sent to a cluster. "
            "All processes of a site must share it. If unset, it is `~/.local/share/hpcportal`.",
        ),
        "PORTAL_SECRETS_DIR": Variable(
            lambda text: text and Path(text).expanduser().absolute(),
            "",
            "The folder for the two secret keys. If unset, it is `secrets` in `PORTAL_DATA_DIR`.",
        ),
        "PORTAL_DATABASE_URL": Variable(
            _database,
            "",
            "A PostgreSQL database, as in `postgres://user@host/name`. Add `?pool=false` behind a pooler such as "
            "PgBouncer. If unset, the portal uses SQLite.",
        ),
        "PORTAL_DATABASE_PASSWORD": Variable(
            str, "", "The database's password, if you would rather not put it into the URL."
        ),
        "PORTAL_BROKER_URL": Variable(
            _broker,
            "",
            "A Redis server, as in `redis://host:6379/0`. Setting it makes this a production site. If unset, "
            "`hpcportal serve` does the work of the worker and the gateway itself.",
        ),
        "PORTAL_GATEWAYS": Variable(
            _gateways,
            "",
            "The `host:port` of each [gateway](../how-to/admin/install.md#several-machines), with commas between. Give "
            "every process the same list. If unset, there is one gateway, on a socket in `PORTAL_DATA_DIR`.",
        ),
    },
    "Host names and HTTPS": {
        "PORTAL_ALLOWED_HOSTS": Variable(
            _words, "", "The site's host names, with commas between. Loopback is always allowed."
        ),
        "PORTAL_APPS_DOMAIN": Variable(
            _domain,
            "",
            "The domain under which each session of a web application gets [a host "
            "name](../how-to/admin/web-applications.md#host-names). If unset, web applications open only on loopback.",
        ),
        "PORTAL_TRUSTED_PROXIES": Variable(
            _networks,
            "",
            "The addresses or networks of your HTTPS proxy. The portal believes `X-Forwarded-For` and "
            "`X-Forwarded-Proto` only from these.",
        ),
        "PORTAL_TLS_CERTIFICATE": Variable(
            _file, "", "A certificate in a PEM file. With it, `hpcportal serve` speaks HTTPS itself and needs no proxy."
        ),
        "PORTAL_TLS_KEY": Variable(_file, "", "The file with that certificate's private key."),
    },
    "Time, logs and e-mail": {
        "PORTAL_TIME_ZONE": Variable(
            lambda text: ZoneInfo(text).key,
            "UTC",
            "The time zone of the API and of an announcement's days. Pages use [the reader's "
            "own](../how-to/languages.md#time-zone) as soon as it is known.",
        ),
        "PORTAL_LOG_LEVEL": Variable(
            _one_of("debug", "info", "warning", "error"),
            "info",
            "How much is logged: `debug`, `info`, `warning` or `error`. Logs go to standard error.",
        ),
        "PORTAL_LOG_FORMAT": Variable(
            _one_of("text", "json"),
            "text",
            "With `json`, each line of the log is an object with fields such as `job`, `state` and `action`.",
        ),
        "PORTAL_METRICS_TOKEN": Variable(
            str, "", "The bearer token for `/metrics`. If unset, nobody can read the metrics."
        ),
        "PORTAL_EMAIL_URL": Variable(
            _email,
            "",
            "A mail server, as in `smtp+tls://user:password@host:587`. It carries news of jobs to users, and alerts to "
            "superusers. If unset, no mail is sent.",
        ),
        "PORTAL_EMAIL_FROM": Variable(str, "hpcportal@localhost", "The address that this mail comes from."),
        "PORTAL_AUDIT_DAYS": Variable(_positive, "365", "For how many days the audit trail is kept."),
    },
    "Capacity": {
        "PORTAL_WEB_THREADS": Variable(
            _positive, "32", "How many threads of a web process are always left for pages and the API."
        ),
        "PORTAL_MAX_TRANSFERS": Variable(
            _positive,
            "128",
            "The most uploads and downloads at once in one web process. Each takes a thread. One user may have 16, of "
            "which 5 run at a time.",
        ),
        "PORTAL_MAX_TERMINALS": Variable(
            _positive,
            "200",
            "The most terminals and interactive jobs at once in one gateway. Each takes two threads. One user may have "
            "8.",
        ),
        "PORTAL_TERMINAL_GRACE_SECONDS": Variable(
            _positive,
            "60",
            "How long a terminal on the login node stays open after its page is closed. An interactive job lasts until "
            "its wall time instead.",
        ),
        "PORTAL_WORKER_THREADS": Variable(
            _positive,
            "24",
            "How many threads a worker has. A cluster that stalls can tie up twice `PORTAL_CLUSTER_CONCURRENCY` of "
            "them, and more for its file operations.",
        ),
        "PORTAL_CLUSTER_CONCURRENCY": Variable(
            _positive,
            "4",
            "The most polls of one cluster at once, over all workers. As many submissions can run beside them, but one "
            "user never gets the last free place.",
        ),
        "PORTAL_CLUSTER_FILE_OPERATIONS": Variable(
            _positive,
            "4",
            "The most long copies, deletions and the like at once on one cluster, over all workers. One place is "
            "always left for another user.",
        ),
        "PORTAL_MAX_CONNECTIONS": Variable(
            _positive, "1000", "The most idle SSH connections that one gateway keeps open."
        ),
    },
    "Limits for users": {
        "PORTAL_MAX_UPLOAD_MB": Variable(
            _positive,
            "102400",
            "The largest single upload, in Files, the submit form or the API. It streams to the cluster.",
        ),
        "PORTAL_MAX_ARCHIVE_MB": Variable(
            _positive,
            "512000",
            "The most that the files in one archive may add up to, before compression. It applies to archives that are "
            "downloaded, made or extracted.",
        ),
        "PORTAL_MAX_ARCHIVE_ENTRIES": Variable(_positive, "1000000", "The most files and folders in such an archive."),
        "PORTAL_MAX_JOB_UPLOAD_MB": Variable(
            _positive,
            "10240",
            "How much of one user's job files may wait on the portal's own disk. Files wait there if they came in the "
            "same request as their job, or while its cluster was down.",
        ),
        "PORTAL_MAX_JOBS_A_MINUTE": Variable(_positive, "2000", "The most jobs that one user may submit in a minute."),
        "PORTAL_TOKEN_DAYS": Variable(_positive, "90", "For how many days a new API token works."),
    },
    "Failed sign-ins": {
        "PORTAL_SIGNIN_ACCOUNT_CAP": Variable(
            _count,
            "3",
            "How many sign-ins to one cluster account may fail in a row within 15 minutes. The last quarter, or at "
            "least one, is kept for sources that have not failed. 0 means no limit.",
        ),
        "PORTAL_SIGNIN_ADDRESS_CAP": Variable(
            _count,
            "10",
            "How many sign-ins from one address, or one IPv6 /64, may fail within 15 minutes. A local account takes "
            "twice as many. 0 means no limit.",
        ),
        "PORTAL_SIGNIN_CLUSTER_CAP": Variable(
            _count,
            "4",
            "How many logins to one cluster may fail within 10 minutes. Three quarters are reserved: one for browsers "
            "that have signed in before, one for sources that have not failed, and one for sources that have failed "
            "once. 0 means [no limit](../explanation/security.md#failed-sign-ins).",
        ),
    },
    "Single sign-on": {
        "PORTAL_OIDC_ISSUER": Variable(
            _issuer,
            "",
            "The URL of your OpenID Connect provider. Together with the next two, it turns on [single "
            "sign-on](../how-to/admin/single-sign-on.md). It must use HTTPS, except on loopback.",
        ),
        "PORTAL_OIDC_CLIENT_ID": Variable(str, "", "The portal's name at that provider."),
        "PORTAL_OIDC_CLIENT_SECRET": Variable(str, "", "The portal's secret at that provider."),
        "PORTAL_OIDC_SCOPES": Variable(
            _words, "", "Scopes to ask for besides `openid` and `profile`, with commas between."
        ),
        "PORTAL_OIDC_LOGIN_CLAIM": Variable(
            str,
            "preferred_username",
            "The claim that holds a person's [login on the "
            "cluster](../how-to/admin/single-sign-on.md#from-a-claim-to-a-login).",
        ),
        "PORTAL_OIDC_DOMAIN": Variable(
            lambda text: text.lower().removeprefix("@"),
            "",
            "The domain that this claim must end in, after an `@`. If unset, the claim must have no domain.",
        ),
        "PORTAL_OIDC_DOMAIN_IN_LOGIN": Variable(
            _one_of("strip", "keep"), "strip", "Set it to `keep` if the cluster's logins include that domain."
        ),
        "PORTAL_OIDC_CLUSTERS": Variable(
            _words,
            "",
            "The clusters that have those logins, with commas between. If unset, they are the first cluster and the "
            "others of its realm.",
        ),
        "PORTAL_OIDC_GROUPS_CLAIM": Variable(str, "groups", "The claim that lists a person's groups."),
        "PORTAL_OIDC_ADMIN_GROUP": Variable(
            str,
            "",
            "The group whose members are [administrators](../how-to/admin/single-sign-on.md#administrators) of the "
            "portal. If unset, no group is.",
        ),
    },
}
VARIABLES = {name: variable for section in SECTIONS.values() for name, variable in section.items()}


def read(name: str) -> Any:
    """The variable's value, or that of the file which `<name>_FILE` names."""
    parse, default, _meaning = VARIABLES[name]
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
