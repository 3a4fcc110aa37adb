"""How a script is called, and when it goes on in another job. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from jobs.states import State

TRY_AGAIN = 75  # EX_TEMPFAIL, of sysexits.h.


@dataclass(frozen=True)
class Options:
    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    continue_on: int | None = None  # An exit code.
    continue_until: str = ""  # A file.

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{each.name: values[each.name] for each in fields(cls) if values.get(each.name)})

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    @property
    def unfinished_code(self) -> int | None:
        """The exit code which says that there is more to do."""
        return self.continue_on or (TRY_AGAIN if self.continue_until else None)

    def is_unfinished(self, state: str, exit_code: int | None) -> bool:
        has_the_code = exit_code is not None and exit_code == self.unfinished_code
        return state == State.TIMEOUT or (state == State.FAILED and has_the_code)
