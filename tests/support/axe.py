"""Audits the page in a browser against WCAG 2.2 AA, with axe-core."""

import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from hatch_build import fetch_from_npm

VERSION = "4.14.1"
INTEGRITY = "FHfa+lmNjQZfJz1q8wKqIDwC6DExcHt/pkjNQb09a3NPjCKg2rhu5qb2S4r76ASyFNNtuFooJpZe37OgudVGtQ=="
WCAG = {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
OF_COLOUR = {"type": "rule", "values": ["color-contrast", "link-in-text-block"]}
OF_LAYOUT = {"type": "rule", "values": ["target-size", "scrollable-region-focusable", "link-name", "button-name"]}
PHONE = {"width": 360, "height": 740}

# A frame holds a user's own file. Requests wait meanwhile, or htmx would replace what is being measured.
# What a sticky bar lies over depends on the scroll alone, so the bars are measured where they come to rest.
RUN = """async (runOnly) => {
  const [held, { send }] = [[], XMLHttpRequest.prototype];
  XMLHttpRequest.prototype.send = function (body) { held.push(() => send.call(this, body)); };
  for (let fading; (fading = document.getAnimations().find((each) => each instanceof CSSTransition)); ) fading.finish();
  const options = { runOnly, iframes: false, preload: false, resultTypes: ["violations"] };
  const bars = document.querySelectorAll("[data-sticks]");
  for (const bar of bars) bar.style.position = "static";
  const { violations } = await axe.run(options);
  for (const bar of bars) bar.style.position = "";
  XMLHttpRequest.prototype.send = send;
  for (const release of held) release();
  const describe = (node) => `${node.target}: ${[...node.any, ...node.all, ...node.none][0].message}`;
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${describe(node)}`));
}"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@cache
def _source():
    kept = Path(sys.prefix, f"axe-core-{VERSION}.js")
    if not kept.exists():
        with TemporaryDirectory(dir=sys.prefix) as folder:  # Tests that run side by side must not read half of it.
            fetch_from_npm(Path(folder), "axe-core", VERSION, INTEGRITY, ["axe.min.js"])
            Path(folder, "axe.min.js").replace(kept)
    return kept.read_text(encoding="utf-8")


def use_theme(page, theme):
    page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    page.evaluate("theme => document.documentElement.dataset.bsTheme = theme", theme)
    if page.locator(".ace_editor").count():
        page.locator(".ace_editor.ace_dark" if theme == "dark" else ".ace_editor:not(.ace_dark)").wait_for()


def faults(page):
    """Of the page as it stands: in both themes, and on a phone."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_source()}\n}}")  # Unlike a script tag, this leaves the page's policy in force.
    found, desktop = [], page.viewport_size
    for theme, rules in (("dark", OF_COLOUR), ("light", WCAG)):  # A theme changes only colours.
        use_theme(page, theme)
        found += [f"{theme}: {fault}" for fault in page.evaluate(RUN, rules)]
    page.set_viewport_size(PHONE)
    found += [f"phone: {fault}" for fault in page.evaluate(RUN, OF_LAYOUT)]
    if excess := page.evaluate(OVERFLOW):
        found.append(f"phone: overflow: {excess} px too wide")
    page.set_viewport_size(desktop)
    return found
