"""Why one of a job's files gave no results."""

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from jobs.models import Readout

SENTENCES = {
    "not_text": _("%(file)s is not text, so it gives no results."),
    "not_json": _("%(file)s is not valid JSON, so it gives no results."),
    "not_csv": _("%(file)s has an open quote, or a row with more cells than names, so it gives no results."),
    "no_names": _("%(file)s has no row of names above its numbers, so it gives no results."),
    "unclear_commas": _("The commas in the numbers of %(file)s can be read in two ways. Write them with points."),
    "too_large": _("%(file)s is over 1 MB, so it gives no results. Print the numbers instead."),
    "shared": _("Several tasks write to %(file)s, so its numbers cannot be told apart. Give each its own output file."),
    "rewritten": _("%(file)s was written anew before the portal could read it, so it gives no results."),
    "rivals": _("Another job ran in this folder when %(file)s was written, so it gives no results. Print the numbers."),
    "whose": _(
        "%(file)s does not say which task each result is of. Give it a column “task”, or the table's own columns, or "
        "let each task write results.$PORTAL_TASK_INDEX.json."
    ),
    "which_number": _(
        "The number in the name %(file)s may not be that of its task, so it gives no results. Name such files with "
        "$PORTAL_TASK_INDEX."
    ),
}


def of(readouts: QuerySet[Readout]) -> list[str]:
    """One of each kind."""
    found = readouts.exclude(remarks={}).values_list("remarks", flat=True)[:100]
    by_code = {remark["code"]: remark for remarks in reversed(found) for remark in remarks.values()}
    return [SENTENCES[code] % remark for code, remark in by_code.items() if code in SENTENCES]
