from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from clusters.transport.shell import encode
from clusters.variables import exports
from jobs.models import Job
from jobs.sweeps.table import read_table


class Commas(TextChoices):
    """What a cell such as 0,5 means, where its table does not show."""

    DECIMAL = "decimal", gettext_lazy("A decimal mark: the script gets 0.5")
    TEXT = "text", gettext_lazy("Text, such as a list: the script gets 0,5")


@dataclass(frozen=True)
class Sweep:
    columns: tuple[str, ...]
    rows: Mapping[int, tuple[str, ...]]  # By the index of its task.
    # What it was read from. Empty for the rows of a job's tasks.
    text: str = ""
    commas: str = ""

    @classmethod
    def of(cls, job: Job) -> "Sweep | None":
        if not job.sweep_columns:
            return None
        return cls(
            tuple(job.sweep_columns),
            {index: tuple(row or ()) for index, row in job.tasks.values_list("index", "values")},
        )

    def with_column_read(self, name: str, read: Callable[[str], str]) -> "Sweep":
        at, rows = self.columns.index(name), {}
        for index, row in self.rows.items():
            try:
                rows[index] = (*row[:at], read(row[at]), *row[at + 1 :])
            except ValidationError as error:
                values = {"index": index, "why": " ".join(error.messages)}
                raise ValidationError(_("Row %(index)s of the sweep: %(why)s") % values) from error
        return replace(self, rows=rows)

    def as_bash(self) -> bytes:
        """A line for each task: its index, then what sets its variables."""
        lines = (
            f"{index} {'; '.join(exports(dict(zip(self.columns, row, strict=True))))}\n"
            for index, row in self.rows.items()
        )
        return encode("".join(lines))


@lru_cache(maxsize=2)  # The form sends the same table again at each keystroke.
def read_sweep(text: str, commas: str, how_to_answer: str) -> Sweep:
    """Raises ValidationError."""
    try:
        table = read_table(text, commas)
    except ValidationError as error:
        if error.code == "ambiguous_commas":
            raise ValidationError(f"{error.messages[0]} {how_to_answer}", error.code) from error
        raise
    return Sweep(table.columns, dict(enumerate(table.rows, 1)), text, commas)
