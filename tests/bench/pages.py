"""Asks what open pages would, as often as their own markup says. Half are Monitoring, with auto-refresh on."""

import html
import random
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException  # It shares the portal's cores; httpx takes six times as much.
from typing import NamedTuple

from tests.bench.rig import verdict

AUTO_REFRESH_SECONDS = 10
REPEATS = re.compile(r'hx-get="([^"]+)"\s+hx-trigger="every (\d+)s')


class Answer(NamedTuple):
    seconds: float
    is_error: bool
    is_unchanged: bool


def _get(connection, url, headers):
    try:
        connection.request("GET", url, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    except (OSError, HTTPException):
        connection.close()
        return None, ""


class Pages:
    def __init__(self, portal, users):
        self.portal, self.users, self.answers = portal, users, []

    def keep_open(self, seconds):
        parts, deadline = [], time.monotonic() + seconds
        for number, user in enumerate(self.users):
            job = f"/jobs/{user['jobs'][1][0]}"
            urls = ["/jobs/"] if number % 2 else [f"{job}/status/?state=running", f"{job}/stdout/?offset=350"]
            parts += [(user, url) for url in urls]
        with ThreadPoolExecutor(len(parts)) as threads:
            each = threads.map(lambda part: list(self._repeat(*part, deadline)), parts)
            self.answers = [answer for answers in each for answer in answers]

    def _repeat(self, user, url, deadline):
        # Pages were not all loaded in the same ten seconds.
        pause, shown = random.uniform(0, AUTO_REFRESH_SECONDS), str(int(time.time()) - random.randrange(30))
        pace = AUTO_REFRESH_SECONDS
        headers = {"Cookie": f"hpcportal_session={user['session']}; hpcportal_csrf={'b' * 32}", "HX-Request": "true"}
        with closing(HTTPConnection("127.0.0.1", self.portal.port, timeout=120)) as connection:
            while time.monotonic() + pause < deadline:
                time.sleep(pause)
                began = time.perf_counter()
                status, text = _get(connection, url, headers | {"X-Shown": shown})
                is_error = status not in (200, 204) or "alert-warning d-flex" in text
                yield Answer(time.perf_counter() - began, is_error, status == 204)
                shown = "".join(re.findall(r'data-shown="(\d+)"', text)) or shown
                if again := REPEATS.search(text):  # Otherwise the page keeps its markup, and so its pace.
                    url, pace = html.unescape(again[1]), int(again[2])
                pause = pace

    def percentile(self, rank):
        return 1000 * statistics.quantiles([answer.seconds for answer in self.answers], n=100)[rank - 1]

    def __str__(self):
        times = f"median {self.percentile(50):.0f} ms, 95th percentile {self.percentile(95):.0f} ms"
        unchanged = statistics.mean(answer.is_unchanged for answer in self.answers)
        errors = sum(answer.is_error for answer in self.answers)
        return (
            f"{len(self.answers)} requests ({unchanged:.0%} unchanged), {times}, {errors} errors {verdict(errors, 0)}"
        )

    def judged(self):
        return f"{self}; 95th percentile {verdict(self.percentile(95), 200, 'ms')}"
