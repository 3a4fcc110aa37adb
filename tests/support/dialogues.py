"""The page on which a cluster's questions are relayed, for any HTTP client."""

import html
import re

from clusters.auth.dialogues import _dialogues
from tests.support.waiting import until


def prompts_in(page):
    return [html.unescape(text) for text in re.findall(r'for="answer-\d+">(.*?)</label>', page.text, re.DOTALL)]


def fields_in(page):
    """The language menu is a form too, but follows the dialogue's."""
    form = page.text.partition('id="dialogue"')[2].partition("</form>")[0]
    assert form, page.text
    return {name: html.unescape(value) for name, value in re.findall(r'"hidden" name="(\w+)" value="(.*?)"', form)}


def answer(browser, address, page, *answers):
    """Returns the next page that is not merely waiting, as the page's script would."""
    page = browser.post(address, data=fields_in(page) | {"answer": list(answers)})
    while "data-waits" in page.text:
        page = browser.post(address, data=fields_in(page))
    return page


def end_all():
    """Or a login that a test has left waiting would time out in another test, and write to its database."""

    def have_ended():
        for dialogue in list(_dialogues.values()):
            dialogue._abandon()
        return all(dialogue._outcome for dialogue in list(_dialogues.values()))

    until(have_ended)
    _dialogues.clear()
