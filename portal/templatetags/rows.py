"""The rows of long tables are Jinja templates, since Django's own take five times as long over them."""

from typing import Any

from django import template
from django.template.defaultfilters import filesizeformat
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import gettext
from jinja2 import Environment, StrictUndefined

from clusters.templatetags import units
from jobs.templatetags import jobs

register = template.Library()


def environment(**options: Any) -> Environment:
    options["undefined"] = StrictUndefined
    jinja = Environment(**options)
    jinja.filters |= {"filesizeformat": filesizeformat, **units.register.filters, **jobs.register.filters}
    jinja.globals["_"] = gettext
    return jinja


@register.simple_tag
def rows(name: str, **values: Any) -> SafeString:
    return SafeString(render_to_string(name, values, using="jinja2"))
