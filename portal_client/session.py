"""The portal and the cluster that a command is for."""

import os
from functools import cache

from portal_client.api import Api, Json
from portal_client.errors import Failure
from portal_client.network import portal_url
from portal_client.storage import saved_login


def connect() -> Api:
    url = os.environ.get("PORTAL_URL") or saved_login().read().get("url")
    if not url:
        raise Failure("Run `hpcportal login`, or set PORTAL_URL and PORTAL_TOKEN.")
    saved = saved_for(url)
    token = os.environ.get("PORTAL_TOKEN", "").strip() or saved.get("token")
    if not token:
        raise Failure(f"You are not signed in to {portal_url(url)}. Run `hpcportal login`, or set PORTAL_TOKEN.")
    return Api(url, token, os.environ.get("PORTAL_CA_FILE") or saved.get("ca_file"))


def saved_for(url: str) -> Json:
    """Nothing of one portal's login is ever used for another."""
    saved = saved_login().read()
    return saved if saved.get("url") == portal_url(url) else {}


def choose_cluster(api: Api, name: str | None) -> Json:
    """The one named, else the only one that the user can use, else the one signed in to."""
    clusters = _clusters(api)
    usable = [each for each, cluster in clusters.items() if cluster["registration"]] or [*clusters]
    name = name or (usable[0] if len(usable) == 1 else saved_for(api.url).get("cluster"))
    if name not in clusters:
        raise Failure(f"Choose with --cluster among: {', '.join(clusters)}." if clusters else "It has no cluster yet.")
    return clusters[name]


@cache
def _clusters(api: Api) -> dict[str, Json]:
    return {cluster["name"]: cluster for cluster in api.each("clusters/")}
