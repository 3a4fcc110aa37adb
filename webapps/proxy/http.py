"""One request and its answer. Both bodies stream, and each side waits for the other."""

from contextlib import suppress

import h11

from webapps.proxy import headers
from webapps.proxy.exchange import Exchange, no_answer

MAX_HEAD = 2**17


async def carry(exchange: Exchange, addition: bytes) -> None:
    """Raises Problem while nothing has been sent. After that it just stops, and the server breaks the connection.

    `addition` goes at the end of the answer, if that is a page.
    """
    program = h11.Connection(h11.CLIENT, MAX_HEAD)
    has_begun = False

    async def answer() -> None:
        nonlocal has_begun, addition
        while not isinstance(event := program.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                program.receive_data(await exchange.stream.read())
            elif isinstance(event, h11.Response):
                given = headers.for_browser(event.headers)
                if event.status_code > 599:
                    raise no_answer()
                has_begun, addition = True, addition if _is_a_plain_page(event) else b""
                given = [pair for pair in given if not (addition and pair[0] == b"content-length")]
                await exchange.send({"type": "http.response.start", "status": event.status_code, "headers": given})
            elif isinstance(event, h11.Data):
                await exchange.send({"type": "http.response.body", "body": event.data, "more_body": True})
            elif not isinstance(event, h11.InformationalResponse):
                raise ConnectionResetError
        await exchange.send({"type": "http.response.body", "body": addition})

    if addition:
        exchange.headers[:] = [
            pair for pair in exchange.headers if pair[0] not in (b"accept-encoding", b"if-none-match")
        ]
    try:
        await exchange.until_one_ends(_ask(exchange, program), answer())
    except (OSError, h11.ProtocolError) as error:
        if not has_begun:
            raise no_answer() from error
    if exchange.is_withdrawn.is_set() and not has_begun:
        raise no_answer()


async def _ask(exchange: Exchange, program: h11.Connection) -> None:
    """Returns when the browser has left."""
    is_chunked = any(name == b"transfer-encoding" for name, _value in exchange.scope["headers"])
    given = [*exchange.headers, (b"connection", b"close"), *[(b"transfer-encoding", b"chunked")] * is_chunked]
    await exchange.stream.write(
        program.send(h11.Request(method=exchange.scope["method"], target=exchange.target, headers=given))
    )
    while (message := await exchange.receive())["type"] == "http.request":
        data = program.send(h11.Data(message["body"])) if message["body"] else b""
        with suppress(BrokenPipeError):  # It has answered without reading all.
            await exchange.stream.write(data if message["more_body"] else data + program.send(h11.EndOfMessage()))


def _is_a_plain_page(response: h11.Response) -> bool:
    found = dict(response.headers)
    is_html = found.get(b"content-type", b"").startswith(b"text/html")
    return response.status_code == 200 and is_html and b"content-encoding" not in found
