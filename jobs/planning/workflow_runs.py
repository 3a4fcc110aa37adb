"""What is particular to the submission of a workflow engine."""

import shlex
from collections.abc import Iterator, Mapping

from clusters.presets import engines
from clusters.schedulers.findings import Finding, refuse
from jobs.planning.submission import Submission


def check(submission: Submission, values: Mapping[str, str]) -> Iterator[Finding]:
    wished = {"array": submission.asked.array, "sweep": submission.sweep}
    yield from (refuse("not_for_a_workflow", field=name) for name, value in wished.items() if value)
    for each in submission.application.own_fields:
        try:
            shlex.split(values.get(each.name, "") if each.name in engines.WORD_LISTS else "")
        except ValueError:
            yield refuse("open_quote", field="fields", name=each.name, label=str(each))
