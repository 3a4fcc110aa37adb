"""The manual in docs/, read as MkDocs reads it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from html import unescape
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

import yaml
from django.conf import settings
from django.utils.html import strip_tags
from markdown import Markdown
from markdown.treeprocessors import Treeprocessor

FOLDER = settings.ASSETS / "docs"


@dataclass(frozen=True)
class Page:
    name: str  # Its path in the folder, without the suffix.
    part: str
    readers: str  # The heading that it is under within its part. Researchers' pages have none.
    source: str

    @property
    def title(self) -> str:
        return self.source.partition("\n")[0].removeprefix("# ").replace("`", "")

    @cached_property
    def html(self) -> str:
        converter = Markdown(
            extensions=_configuration()["markdown_extensions"],
            extension_configs={"tables": {"use_align_attribute": True}},  # The pages' policy forbids inline styles.
        )
        converter.treeprocessors.register(_ForThePortal(), "portal", 0)
        # What scrolls sideways must be within the keyboard's reach.
        return converter.convert(self.source).replace("<pre>", '<pre tabindex="0">')

    @cached_property
    def text(self) -> str:
        return " ".join(unescape(strip_tags(self.html)).split())


class _ForThePortal(Treeprocessor):
    def run(self, root: Element) -> None:
        for link in root.iter("a"):
            target = urlsplit(link.get("href", ""))
            if not target.netloc:
                link.set("href", target._replace(path=target.path.removesuffix(".md")).geturl())
        for table in root.iter("table"):
            table.attrib |= {"class": "table", "tabindex": "0"}
        for cell in root.iter("th"):
            if not cell.text and not len(cell):  # Or screen readers announce an empty heading.
                cell.tag = "td"


@cache
def pages() -> dict[str, Page]:
    return {page.name: page for page in _pages_under(_configuration()["nav"])}


@cache
def attachments() -> dict[str, Path]:
    """Pictures, and other files that pages link to."""
    files = (file for file in FOLDER.rglob("*.*") if file.suffix != ".md")
    return {file.relative_to(FOLDER).as_posix(): file for file in files}


@cache
def _configuration() -> dict[str, Any]:
    return dict(yaml.safe_load((settings.ASSETS / "mkdocs.yml").read_bytes()))


def _pages_under(entries: list[Any], *headings: str) -> Iterator[Page]:
    for entry in entries:
        if isinstance(entry, str):
            part, readers = (*headings, "", "")[:2]
            yield Page(entry.removesuffix(".md"), part, readers, (FOLDER / entry).read_text(encoding="utf-8"))
        else:
            ((heading, inner),) = entry.items()
            yield from _pages_under(inner, *headings, heading)
