"""Open pages, each with its socket, which ask what a browser would when it is told to. Half are Monitoring."""

import asyncio
import re
import statistics
import threading
import time
from contextlib import suppress

from websockets.asyncio.client import connect

from tests.bench.rig import verdict

ROW = re.compile(r'data-news="([0-9a-f]{32})".*?</i> (\w+)')


class Pages:
    """They stay open until the benchmark ends."""

    def __init__(self, portal, users):
        self.portal, self.users, self.opened = portal, users, 0
        self.seconds, self.errors, self.lags, self.awaited = [], 0, [], {}
        threading.Thread(target=asyncio.run, args=[self._keep_all_open()], daemon=True).start()

    def start_counting(self):
        self.seconds, self.errors, self.lags = [], 0, []

    def expect(self, user, job_id, state):
        if user["number"] % 2:
            self.awaited[job_id.replace("-", ""), state] = time.monotonic()

    async def _keep_all_open(self):
        async with asyncio.TaskGroup() as pages:
            for user in self.users:
                pages.create_task(self._keep_open(user))
                await asyncio.sleep(0.05)

    async def _keep_open(self, user):
        job = user["jobs"][1][0]
        urls = {"jobs": f"/jobs/{job}/status/?state=running", "output": f"/jobs/{job}/stdout/?offset=350"}
        query = f"job={job}&stream=stdout"
        if user["number"] % 2:
            urls, query = {"jobs": "/jobs/"}, ""
        cookie = f"hpcportal_session={user['session']}; hpcportal_csrf={'b' * 32}"
        address = f"{self.portal.url.replace('http', 'ws')}/jobs/socket/?since={int(time.time())}&{query}"
        options = {"origin": self.portal.url, "additional_headers": {"Cookie": cookie}, "proxy": None}
        with suppress(Exception):
            async with connect(address, open_timeout=120, ping_interval=None, **options) as socket:
                async for word in socket:
                    self.opened += word == "listening"
                    self.errors += word == "unwatched"
                    if word in urls:
                        await self._get(urls[word], cookie)
        self.errors += 1

    async def _get(self, url, cookie):
        """By hand, since it shares the portal's cores and a library takes several times as much."""
        began = time.monotonic()
        reader, writer = await asyncio.open_connection("127.0.0.1", self.portal.port)
        headers = f"Host: localhost\r\nCookie: {cookie}\r\nHX-Request: true\r\nX-Pushed: true\r\nConnection: close"
        writer.write(f"GET {url} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        text = (await reader.read()).decode()
        writer.close()
        self.seconds.append(time.monotonic() - began)
        self.errors += not text.startswith("HTTP/1.1 200") or "alert-warning d-flex" in text
        self.lags += [time.monotonic() - self.awaited.pop(row) for row in ROW.findall(text) if row in self.awaited]

    def __str__(self):
        counts = f"{len(self.seconds)} requests, {self.errors} errors {verdict(self.errors, 0)}"
        if len(self.lags) < 2:
            return counts
        answers, lags = (statistics.quantiles(each, n=100) for each in (self.seconds, self.lags))
        return (
            f"{counts}; median {1000 * answers[49]:.0f} ms, "
            f"95th percentile {1000 * answers[94]:.0f} ms {verdict(1000 * answers[94], 200, 'ms')}; "
            f"a change is in Monitoring after {lags[49]:.1f} s, "
            f"95th percentile {lags[94]:.1f} s {verdict(lags[94], 15, 's')}"
        )
