"""What a part of an engine's log says. Each engine has a module that reads its own."""

from dataclasses import dataclass, field

from jobs.states import State

START = "hpcportal: the workflow starts.\n"


@dataclass(frozen=True)
class Change:
    """To one job. What is empty stays as it was."""

    number: int
    state: State
    step: str = ""
    label: str = ""
    scheduler_id: str = ""
    log: str = ""
    output: str = ""
    only_if_new: bool = False


@dataclass
class News:
    planned: dict[str, int] = field(default_factory=dict)
    total: int = 0
    changes: list[Change] = field(default_factory=list)
