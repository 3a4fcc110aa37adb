"""The sentences for findings about directives, in the reader's language."""

from collections.abc import Mapping

from django.utils.translation import gettext

from clusters.schedulers.findings import MESSAGES, Finding
from clusters.schedulers.registry import SCHEDULERS

TEMPLATES = MESSAGES | {code: text for scheduler in SCHEDULERS.values() for code, text in scheduler.messages.items()}


def finding_sentence(finding: Finding, templates: Mapping[str, str] = TEMPLATES) -> str:
    return gettext(templates[finding.code]) % finding.values
