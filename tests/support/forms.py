"""The submit form as a browser without JavaScript sends it."""

import re
from html.parser import HTMLParser

from tests.support.researcher import text_of


def values_of(response, css_class):
    """Of any other form."""
    return SubmitForm(None, response.text, rf'[^>]*class="[^"]*\b{css_class}"').values


class SubmitForm(HTMLParser):
    def __init__(self, researcher, page, start='id="submit"'):
        super().__init__()
        self.researcher, self.values, self.action, self._open = researcher, {}, None, None
        self.feed("".join(re.findall(rf"<form\s+{start}.*?</form>", page, re.DOTALL)))

    @classmethod
    def at(cls, researcher, url):
        answer = researcher.get(url, follow=True)
        assert answer.status_code == 200, text_of(answer)
        return cls(researcher, answer.content.decode())

    @classmethod
    def to_run_again(cls, researcher, job):
        return cls.at(researcher, f"/jobs/{job['id']}/again/")

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, kind = attrs.get("name"), attrs.get("type")
        is_off = "disabled" in attrs or "form" in attrs or (kind in ("checkbox", "radio") and "checked" not in attrs)
        if tag == "form":
            self.action = attrs["action"]
        elif tag in ("textarea", "select"):
            self._open = name
        elif tag == "option" and self._open and "selected" in attrs:
            self.values[self._open] = [attrs["value"]]
        elif tag == "input" and name and kind != "file" and not is_off:
            self.values.setdefault(name, []).append(attrs.get("value", "on" if kind == "checkbox" else ""))

    def handle_data(self, data):
        if self._open and self.lasttag == "textarea":
            self.values[self._open] = [data.removeprefix("\n")]

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._open = None

    def __getitem__(self, name):
        return self.values.get(name, [""])[0]

    def refusal(self, **changes):
        answer = self.researcher.post(self.action, self.values | changes)
        assert answer.status_code == 200
        return text_of(answer)

    def submit(self, **changes):
        answer = self.researcher.post(self.action, self.values | changes)
        assert answer.status_code == 302, text_of(answer)
        return self.researcher.sees({"id": answer.url.split("/")[2]})
