"""Output as a terminal would leave it: without colour codes, and with a progress bar as one line."""

import re

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\([A-Z0-9])")
RETURN = re.compile(r"\r+(?=[^\r\n])")


def as_shown(text: str) -> tuple[str, bool]:
    """Also whether its first line replaces the last line of what came before."""
    lines = [RETURN.split(line) for line in ESCAPE.sub("", text).split("\n")]
    return "\n".join(versions[-1].rstrip("\r") for versions in lines), len(lines[0]) > 1
