"""Every text has its three translations, and none of them can break a page."""

import ast
import re
from collections import Counter

import pytest
from django.contrib import admin
from django.utils.functional import Promise

from tests.support import messages, needs

# Values, markup, and what would end an attribute: Django trusts a template's translations as it does the template.
FIXED = re.compile(r"%(?:\(\w+\))?[.0-9]*[sdfg%]|\{\w+\}|</?\w+>|[<>\"]")
each_language = pytest.mark.parametrize("file", messages.CATALOGUES, ids=lambda file: file.parts[-3])


def keys(catalogue):
    return {(message.context, message.id) for message in catalogue if message.id}


def forms(text):
    return [text] if isinstance(text, str) else list(text)


@pytest.mark.full
def test_the_catalogues_have_exactly_the_texts_that_are_marked():
    needs.gettext()
    marked = keys(messages.marked())
    assert len(marked) > 900 and [file.parts[-3] for file in messages.CATALOGUES] == ["es", "fr", "pt_BR"]
    for file in messages.CATALOGUES:
        assert keys(messages.read(file)) == marked, "Run `./run messages`, and translate what it adds."


def test_no_text_is_marked_inside_an_f_string_where_gettext_would_miss_it():
    trees = {
        file: ast.parse(file.read_text()) for name in messages.SOURCES for file in (messages.ROOT / name).rglob("*.py")
    }
    assert [
        (file.name, call.lineno)
        for file, tree in trees.items()
        for text in ast.walk(tree)
        if isinstance(text, ast.JoinedStr)
        for call in ast.walk(text)
        if isinstance(call, ast.Call) and re.search(r"^_$|gettext", ast.unparse(call.func))
    ] == []


@each_language
def test_no_translation_is_missing(file):
    assert [each.id for each in messages.read(file) if each.id and (each.fuzzy or not all(forms(each.string)))] == []


@each_language
def test_a_translation_keeps_its_values_and_markup(file):
    def fits(message):
        allowed = [Counter(FIXED.findall(text)) for text in forms(message.id)]
        return all(Counter(FIXED.findall(text)) in allowed for text in forms(message.string))

    assert [each.id for each in messages.read(file) if each.id and not fits(each)] == []


def test_every_name_that_the_admin_shows_is_marked():
    unmarked = set()
    for model, page in admin.site._registry.items():
        for each in (page, *(inline(model, admin.site) for inline in page.inlines)):
            listed = admin.utils.flatten_fieldsets(each.fieldsets or [(None, {"fields": each.fields or ()})])
            shown = {*listed, *getattr(each, "list_display", ())}
            fields = [field for field in each.opts.get_fields() if field.name in shown]
            names = [each.opts.verbose_name, each.opts.verbose_name_plural, each.opts.app_config.verbose_name]
            unmarked |= {name for name in [*names, *(f.verbose_name for f in fields)] if not isinstance(name, Promise)}
    assert unmarked == set()
