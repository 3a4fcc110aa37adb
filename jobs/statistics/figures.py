"""What a report holds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from django.utils.translation import gettext_lazy as _

from jobs.states import State

MINUTE, HOUR, DAY = 60, 3600, 86400
WAIT_ENDS = (MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY)
WAIT_LABELS = (
    _("Under 1 min"),
    _("1 to 10 min"),
    _("10 min to 1 h"),
    _("1 to 6 h"),
    _("6 to 24 h"),
    _("1 to 7 days"),
    _("7 days or more"),
)


@dataclass(frozen=True)
class Amount:
    jobs: int = 0
    core_seconds: int = 0
    gpu_seconds: int = 0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(
            self.jobs + other.jobs, self.core_seconds + other.core_seconds, self.gpu_seconds + other.gpu_seconds
        )

    @property
    def core_hours(self) -> float:
        return self.core_seconds / HOUR

    @property
    def gpu_hours(self) -> float:
        return self.gpu_seconds / HOUR


def total_of(amounts: Iterable[Amount]) -> Amount:
    return sum(amounts, Amount())


@dataclass
class Waits:
    """From submission to start, of the jobs that have both times."""

    counts: list[int] = field(default_factory=lambda: [0] * len(WAIT_LABELS))
    seconds: float = 0
    longest_seconds: float | None = None

    def add(self, index: int, jobs: int, seconds: float, longest: float) -> None:
        self.counts[index] += jobs
        self.seconds += seconds
        self.longest_seconds = max(self.longest_seconds or 0, longest)

    @property
    def jobs(self) -> int:
        return sum(self.counts)

    @property
    def mean_seconds(self) -> float | None:
        return self.seconds / self.jobs if self.jobs else None

    @property
    def bins(self) -> list[dict[str, int | None]]:
        return [
            {"from_seconds": start, "under_seconds": end, "jobs": jobs}
            for start, end, jobs in zip((0, *WAIT_ENDS), (*WAIT_ENDS, None), self.counts, strict=True)
        ]


@dataclass
class QueueUsage:
    cluster: str
    name: str
    by_month: list[Amount]
    waits: Waits = field(default_factory=Waits)

    @property
    def total(self) -> Amount:
        return total_of(self.by_month)


@dataclass(frozen=True)
class Share:
    name: str
    total: Amount


@dataclass(frozen=True)
class Ranking:
    top: list[Share]
    others: Amount | None


@dataclass(frozen=True)
class Report:
    months: list[date]
    queues: list[QueueUsage]  # Most core-hours first.
    waits: Waits
    outcomes: dict[State, Amount]
    users: Ranking | None  # These two only for the whole site.
    accounts: Ranking | None

    @property
    def total(self) -> Amount:
        return total_of(self.outcomes.values())
