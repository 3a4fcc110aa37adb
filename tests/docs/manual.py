"""The project's Markdown, taken apart."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "SECURITY.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("tests/**/README.md")),
]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)


def name_of(page):
    return str(page.relative_to(ROOT)).removeprefix("docs/")


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose(text):
    return FENCE.sub("", text)


def spans(text):
    """What stands between backticks, with any line break as a space."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(text))]


def anchors(text):
    """As GitHub makes them."""
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in HEADING.findall(prose(text))]


def _shell_blocks():
    seen = Counter()
    for page in PAGES:
        text = text_of(page)
        for fence in FENCE.finditer(text):
            if fence[1] not in ("csv", "mermaid", "python", "text", "yaml"):
                place = f"{name_of(page)}#{anchors(text[: fence.start()])[-1]}"
                seen[place] += 1
                yield place if seen[place] == 1 else f"{place} {seen[place]}", fence[2]


# By page and heading, and from the second under one heading by number too: "client.md#submitting 2".
SHELL_BLOCKS = dict(_shell_blocks())
