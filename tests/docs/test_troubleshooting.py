"""An administrator searches the page for what they see, so its quotations must be the portal's own words."""

import ast
import re

from tests.docs.manual import ROOT, text_of
from tests.docs.test_names import SOURCES


def test_every_quotation_is_a_message_of_the_portals():
    nodes = (node for file in SOURCES for node in ast.walk(ast.parse(text_of(file))))
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    everything = "\n".join([*texts, *map(text_of, ROOT.glob("templates/**/*.html"))])
    quotations = re.findall(r"“(.+?)”", text_of(ROOT / "docs/how-to/admin/troubleshooting.md"))
    assert len(quotations) > 20
    assert [each for each in quotations if not all(part.strip() in everything for part in each.split("…"))] == []
