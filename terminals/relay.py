"""Between a page's socket and its terminal. static/portal/terminal.js is the other side.

Keystrokes and output are binary messages. The rest is JSON:
    to the page    {"start": position, "shown": position}, a heartbeat {} now and then, at last {"ended": sentence}
    from the page  {"shown": position}, {"size": [columns, rows]}
"""

import json

from django.utils.translation import gettext as _

from clusters.transport.terminal import CHUNK, Size
from gateway.viewer import Viewer
from gateway.wire import Gone
from terminals.terminal import ENDINGS, Terminal

MAX_UNREAD_INPUT = 4 * 2**20
MAX_SIZE = 1000


def size_of(columns: int, rows: int) -> Size:
    return Size(min(max(columns, 2), MAX_SIZE), min(max(rows, 2), MAX_SIZE))


def say_ended(page: Viewer, sentence: str) -> None:
    page.send(json.dumps({"ended": sentence}))


def relay(page: Viewer, terminal: Terminal) -> bool:
    """Returns whether the page has been shown the terminal's end. Raises Gone."""
    printed, position = terminal.output.since(0)
    page.send(json.dumps({"start": position - len(printed), "shown": terminal.output.shown}))
    typed = bytearray()
    while terminal.viewer == page.wake:
        has_ended = terminal.has_ended
        more, position = terminal.output.since(position)
        if printed or more:
            page.send(printed + more)
            printed = b""
        if has_ended:
            if not terminal.was_interrupted:
                say_ended(page, terminal.ending)
            return True
        message = page.receive(0.02 if typed else 5)
        if isinstance(message, str):
            _obey(message, terminal)
        else:
            typed += message
        while typed and (taken := terminal.write(bytes(typed[:CHUNK]))):
            del typed[:taken]
        if len(typed) > MAX_UNREAD_INPUT:
            raise Gone
    signed_out = _("Your session has ended. Sign in again, and reload this page.")
    say_ended(page, str(ENDINGS["taken"]) if terminal.viewer else signed_out)
    return False


def _obey(message: str, terminal: Terminal) -> None:
    try:
        order = json.loads(message)
    except (ValueError, RecursionError) as error:
        raise Gone from error
    match order:
        case {"shown": int(position)}:
            terminal.output.mark_shown(position)
        case {"size": [int(columns), int(rows)]}:
            terminal.resize(size_of(columns, rows))
