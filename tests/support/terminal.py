"""A page's side of a terminal, without a browser."""

import html
import json
import re
import time
import uuid
from contextlib import suppress

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import lab


def signed_in_browser(portal, login=lab.ALICE, **options):
    browser = httpx.Client(base_url=portal.url, timeout=120, **options)
    browser.get("/sign-in/")
    browser.headers.update({"X-CSRFToken": browser.cookies["hpcportal_csrf"], "Origin": portal.url})
    answer = browser.post("/sign-in/", data={"cluster": "gpu", "username": login, "password": lab.password(login)})
    assert answer.is_redirect, answer.text
    browser.headers["X-CSRFToken"] = browser.cookies["hpcportal_csrf"]
    return browser


def start_job(browser, **fields):
    """Returns the job's id, which nothing has been submitted for yet."""
    answer = browser.post("/submit/gpu/script/interactive/", data={"name": "i", "walltime_seconds": "10m"} | fields)
    assert answer.is_redirect, html.unescape(answer.text)
    return answer.headers["Location"].split("/")[2]


class Page:
    def __init__(self, browser, address=None, query="", origin=None, **options):
        self.address = address or f"/terminal/gpu/{uuid.uuid4()}/socket/"
        self.printed, self.ending, self.position = b"", None, 0
        site = str(browser.base_url).rstrip("/")
        self.socket = connect(
            f"{site.replace('http', 'ws', 1)}{self.address}?{query}",
            origin=origin or site,
            additional_headers={"Cookie": "; ".join(map("=".join, browser.cookies.items()))},
            max_size=None,
            proxy=None,
            **options,
        ).__enter__()

    @classmethod
    def of_job(cls, browser, job_id):
        return cls(browser, f"/jobs/{job_id}/terminal/socket/")

    def types(self, text):
        self.socket.send(text.encode())

    def takes(self, seconds, says_so=True):
        message = self.socket.recv(seconds)
        if isinstance(message, bytes):
            self.printed += message
            self.position += len(message)
            if says_so:
                with suppress(ConnectionClosed):
                    self.socket.send(json.dumps({"shown": self.position}))
        else:
            said = json.loads(message)
            self.ending, self.position = said.get("ended"), said.get("start", self.position)

    def sees(self, pattern, seconds=120):
        deadline = time.monotonic() + seconds
        while not (found := re.search(pattern, self.printed[-20_000:].decode(errors="replace"))):
            assert not self.ending and time.monotonic() < deadline, (self.ending, self.printed[-2000:])
            self.takes(seconds)
        return found

    def asks(self, command):
        """What the command prints, on one line."""
        self.sees(r"[$#%>] (\x1b\S*)*$")
        self.printed = b""
        self.types(f'echo "<<`{command}`>""> "\r')
        return self.sees(r"<<([^`\n]*)>> ")[1]

    def ends(self):
        while not self.ending:
            self.takes(120)
        return self.ending
