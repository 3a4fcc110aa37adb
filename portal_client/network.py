"""Which addresses may get a secret, and how they are reached."""

import ipaddress
import locale
import os
import re
import ssl
import sys
from typing import Any
from urllib.parse import unquote

import urllib3

from portal_client.errors import Failure


def portal_url(text: str) -> str:
    """In one spelling, so that two can be compared."""
    try:
        url = urllib3.util.parse_url(text.strip() if "://" in text else f"https://{text.strip()}")
    except ValueError:
        url = urllib3.util.Url()
    if url.scheme not in ("http", "https") or not url.host or url.auth:
        raise Failure("Give the portal's address like https://portal.example.org.")
    if url.scheme == "http" and not _is_loopback(url.host):
        raise Failure(f"Your password or token would cross the network in plain text. Use https://{url.netloc}.")
    port = "" if url.port in (None, {"http": 80, "https": 443}[url.scheme]) else f":{url.port}"
    return f"{url.scheme}://{url.host}{port}{(url.path or '').rstrip('/').removesuffix('/api/v1')}"


def connections(url: str, ca_file: str | None) -> urllib3.PoolManager:
    if url.startswith("http:"):
        return urllib3.PoolManager()
    options: dict[str, Any] = {"ssl_context": _trust(ca_file)}
    if proxy := _proxy_for(urllib3.util.parse_url(url).host or ""):
        headers = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
        return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=headers, **options)
    return urllib3.PoolManager(**options)


def languages() -> str:
    """For Accept-Language, by gettext's rules."""
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not name and sys.platform == "win32":
        import ctypes

        name = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    names = [] if name in ("C", "POSIX") else [*os.environ.get("LANGUAGE", "").split(":"), name]
    tags = [found[0].replace("_", "-") for each in names if (found := re.match(r"[a-z]{2,3}(_[A-Z]{2})?\b", each))]
    return ", ".join(dict.fromkeys(tags)) or "en"


def _trust(ca_file: str | None) -> ssl.SSLContext:
    if not ca_file:
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context.load_verify_locations(ca_file)
    except OSError as error:
        raise Failure(f"{ca_file} cannot be read as certificates in PEM format.") from error
    return context


def _proxy_for(host: str) -> urllib3.util.Url | None:
    from urllib.request import getproxies, proxy_bypass

    proxy = getproxies().get("https")
    if not proxy or _is_loopback(host) or proxy_bypass(host):
        return None
    if "://" in proxy and not proxy.startswith(("http://", "https://")):
        raise Failure("HTTPS_PROXY must name an http:// or https:// proxy.")
    return urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
