"""Requests to one portal."""

import json
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from email.message import Message
from itertools import count
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import urllib3
from urllib3 import BaseHTTPResponse

from portal_client import network
from portal_client.display import say
from portal_client.errors import Failure, Refused, Unanswered

CHUNK = 2**18
SECONDS_OF_PATIENCE = 60
LONGEST_PAUSE = 10

Json = dict[str, Any]
Result = TypeVar("Result")


class Api:
    def __init__(self, url: str, token: str = "", ca_file: str | None = None) -> None:
        self.url = network.portal_url(url)
        self.timeout = urllib3.Timeout(connect=15, read=180)
        self.patience: float = SECONDS_OF_PATIENCE
        self.outlasts_outages = False
        self._has_answered = False
        self._connections = network.connections(self.url, ca_file)
        self._headers = {"Accept-Language": network.languages(), "User-Agent": "hpcportal"}
        if not (token.isascii() and token.isprintable()):
            raise Failure("The token has characters that no token has. Copy it again.")
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

    def get(self, route: str, **query: Any) -> Any:
        return self.persist(lambda: self.call("GET", route, query))

    def pages(self, route: str, page_size: int = 1000, **query: Any) -> Iterator[Json]:
        """By number, not by `next`: behind a proxy that may be an address which the token is not for."""
        for number in count(1):
            page = self.get(route, page=number, page_size=page_size, **query)
            yield page
            if not page["next"]:
                return

    def each(self, route: str, page_size: int = 1000, **query: Any) -> Iterator[Json]:
        return (item for page in self.pages(route, page_size, **query) for item in page["results"])

    def download(self, route: str, **query: Any) -> tuple[str, bytes]:
        """The name and the content of a small file."""

        def fetch() -> tuple[str, bytes]:
            with self.open("GET", route, query) as response:
                headers = Message()
                headers["Content-Disposition"] = response.headers.get("Content-Disposition", "")
                return headers.get_filename(""), response.read()

        return self.persist(fetch)

    def call(self, method: str, route: str, query: Mapping[str, Any] | None = None, **options: Any) -> Any:
        """One try, whose answer is JSON or empty."""
        with self.open(method, route, query, **options) as response:
            data = response.read()
        try:
            return json.loads(data) if data else None
        except ValueError as error:
            raise Failure(f"{self.url} does not answer as a portal does. Check the address.") from error

    @contextmanager
    def open(
        self,
        method: str,
        route: str,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        also: tuple[int, ...] = (),
        **body: Any,
    ) -> Iterator[BaseHTTPResponse]:
        """One try, whose answer is streamed. Raises Refused for any status but 2xx and those in `also`."""
        given = {name: value for name, value in (query or {}).items() if value is not None}
        url = f"{self.url}/api/v1/{route}" + (f"?{urlencode(given, doseq=True, quote_via=quote)}" if given else "")
        try:
            response = self._connections.request(
                method,
                url,
                headers={**self._headers, **(headers or {})},
                timeout=self.timeout,
                retries=False,
                redirect=False,
                preload_content=False,
                **body,
            )
            try:
                if response.status >= 300 and response.status not in also:
                    raise self._refusal(response)
                self._has_answered = True
                yield response
                response.drain_conn()
            except BaseException:
                response.close()
                raise
            finally:
                response.release_conn()
        except urllib3.exceptions.HTTPError as error:
            raise self._explained(error) from error

    def persist(self, attempt: Callable[[], Result], progress: Callable[[], object] = lambda: None) -> Result:
        """Repeats what is safe to repeat, until `progress` has stood still for a minute.

        A portal that has never answered is not waited for: the address is more likely wrong.
        """
        pause, reached, deadline = 0.0, None, None
        while True:
            try:
                return attempt()
            except (Unanswered, Refused) as error:
                if isinstance(error, Refused) and not (
                    error.is_passing or (self.outlasts_outages and error.status >= 500)
                ):
                    raise
                if deadline is None or progress() != reached:
                    pause, reached, deadline = 0.25, progress(), time.monotonic() + self.patience
                if not self._has_answered or (time.monotonic() >= deadline and not self.outlasts_outages):
                    raise
                if pause == 0.5:
                    say(f"{error.message} Trying again ...")
            time.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE)

    def _refusal(self, response: BaseHTTPResponse) -> Failure:
        if response.status < 400:
            return Failure(f"{self.url} redirects to {response.headers.get('Location')}. Check the portal's address.")
        try:
            body = json.loads(response.read())
        except ValueError:
            body = {"detail": f"{self.url} answered {response.status} {response.reason}."}
        return Refused(response.status, body, response.headers.get("Retry-After", ""))

    def _explained(self, error: urllib3.exceptions.HTTPError) -> Failure:
        causes = [error.__cause__, *error.args]
        cause = next((each for each in causes if isinstance(each, OSError)), None)
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Failure(
                f"The certificate of {self.url} is not trusted: {getattr(cause, 'verify_message', cause)}. "
                "If your site has its own authority, name its file with `login --ca-file` or PORTAL_CA_FILE."
            )
        if isinstance(cause, ssl.SSLError) and not self._has_answered:
            return Failure(f"No TLS connection to {self.url}: {cause.reason or cause}. Check the address and port.")
        reason = "it timed out" if isinstance(cause, TimeoutError) else cause and cause.strerror
        if isinstance(error, urllib3.exceptions.ProxyError):
            reason = "the proxy does not connect to it"
        return Unanswered(f"{self.url} does not answer: {reason or 'the connection was lost'}.")
