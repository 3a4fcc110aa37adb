"""A real OpenID provider on loopback: Django OAuth Toolkit, in a process of its own.

Anyone signs in there with PASSWORD, as the subject that they name. A test says what the provider claims of them.
"""

import html
import json
import os
import re
import sys
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

import httpx

from tests.support.processes import Process
from tests.support.waiting import free_port, listens

CLIENT_ID, CLIENT_SECRET, PASSWORD = "hpcportal", "the-clients-secret", "the campus password"


class Provider:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.issuer = f"http://localhost:{self.port}/o"  # Another site than 127.0.0.1, for the browser's cookies.
        self.settings = {"OIDC_ISSUER": self.issuer, "OIDC_CLIENT_ID": CLIENT_ID, "OIDC_CLIENT_SECRET": CLIENT_SECRET}
        self._browsers = defaultdict(lambda: httpx.Client(timeout=60))

    def claims(self, userinfo=None, **id_token):
        (self.folder / "claims.json").write_text(json.dumps({"id_token": id_token, "userinfo": userinfo or {}}))

    def answer(self, url, subject, allows=True):
        """Goes through the provider's pages as a browser would, and gives the address that they lead back to."""
        browser = self._browsers[subject]
        page = browser.get(url)
        while page.headers.get("Location", "/").startswith(("/", self.issuer)):
            if page.is_redirect:
                page = browser.get(urljoin(url, page.headers["Location"]))
                continue
            assert page.is_success, page.text
            hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text)
            values = {name: html.unescape(value) for name, value in hidden} | ({"allow": "1"} if allows else {})
            page = browser.post(page.url, data=values | {"username": subject, "password": PASSWORD})
        return page.headers["Location"]


@contextmanager
def running(folder, callback):
    provider = Provider(folder)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")}
    program = Path(__file__).with_name("provider_site.py")
    command = [sys.executable, "-P", program, provider.port, callback, CLIENT_ID, CLIENT_SECRET, PASSWORD]
    process = Process(command, folder / "provider.log", cwd=folder, env=environment)
    try:
        process.wait_until(lambda: listens(provider.port))
        yield provider
    finally:
        process.kill()
