import csv
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from clusters.transport.shell import encode
from clusters.variables import exports
from jobs.models import Job
from jobs.sweeps.table import read_table


@dataclass(frozen=True)
class Sweep:
    columns: tuple[str, ...]
    rows: Mapping[int, tuple[str, ...]]  # By the index of its task.

    @classmethod
    def of(cls, job: Job) -> "Sweep | None":
        if not job.sweep_columns:
            return None
        return cls(
            tuple(job.sweep_columns),
            {index: tuple(row or ()) for index, row in job.tasks.values_list("index", "values")},
        )

    @classmethod
    def with_every_index(cls, job: Job) -> "Sweep":
        """A text's rows are numbered by their places, so one that was never run is stood in for by a copy."""
        rows = {index: row for each in job.line if (sweep := cls.of(each)) for index, row in sweep.rows.items()}
        filler = rows[min(rows)]
        return cls(tuple(job.sweep_columns), {index: rows.get(index, filler) for index in range(1, max(rows) + 1)})

    def with_column_read(self, name: str, read: Callable[[str], str]) -> "Sweep":
        at, rows = self.columns.index(name), {}
        for index, row in self.rows.items():
            try:
                rows[index] = (*row[:at], read(row[at]), *row[at + 1 :])
            except ValidationError as error:
                values = {"index": index, "why": " ".join(error.messages)}
                raise ValidationError(_("Row %(index)s of the sweep: %(why)s") % values) from error
        return Sweep(self.columns, rows)

    def as_text(self) -> str:
        """Which `read_sweep` reads back."""
        text = io.StringIO()
        quoting = csv.QUOTE_ALL if any(";" in cell or "\t" in cell for row in self.rows.values() for cell in row) else 0
        csv.writer(text, lineterminator="\n", quoting=quoting).writerows([self.columns, *self.rows.values()])  # type: ignore[arg-type]
        return text.getvalue()

    def as_bash(self) -> bytes:
        """A line for each task: its index, then what sets its variables."""
        lines = (
            f"{index} {'; '.join(exports(dict(zip(self.columns, row, strict=True))))}\n"
            for index, row in self.rows.items()
        )
        return encode("".join(lines))


@lru_cache(maxsize=2)  # The form sends the same table again at each keystroke.
def read_sweep(data: bytes) -> Sweep:
    """Raises ValidationError."""
    table = read_table(data)
    return Sweep(table.columns, dict(enumerate(table.rows, 1)))
