"""Arrays. Indices that the scheduler cannot take are numbered from 0, and the wrapper puts the real one back."""

from collections.abc import Iterator, Sequence

from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.request import Array

NUMBER_VARIABLE = "portal_pbs_task"
TORQUE_MAX_INDEX = 99_999
TORQUE_MAX_LENGTH = 500  # The list is copied into the record of every task.


def task_numbers(array: Array, dialect: Dialect) -> Sequence[int]:
    return array.indices if _spelling(array, dialect) else range(len(array.indices))


def option_value(array: Array, dialect: Dialect) -> str:
    spelling = _spelling(array, dialect) or f"0-{len(array.indices) - 1}"
    # Torque refuses a throttle that is over the server's own, even one that could never apply.
    return f"{spelling}%{array.throttle}" if array.throttle and array.throttle < len(array.indices) else spelling


def header(array: Array, dialect: Dialect) -> Iterator[str]:
    yield f"{NUMBER_VARIABLE}=${dialect.index_variable}"
    if not _spelling(array, dialect):
        yield f"portal_pbs_indices=({' '.join(map(str, array.indices))})"
        yield f"export {dialect.index_variable}=${{portal_pbs_indices[{NUMBER_VARIABLE}]}}"


def _spelling(array: Array, dialect: Dialect) -> str | None:
    runs, first = list(array.ranges()), array.indices[0]
    if dialect is TORQUE:
        text = ",".join(
            f"{run[0]}-{run[-1]}" if run.step == 1 and len(run) > 1 else ",".join(map(str, run)) for run in runs
        )
        return text if len(text) <= TORQUE_MAX_LENGTH and array.indices[-1] <= TORQUE_MAX_INDEX else None
    if len(array.indices) == 1:
        return f"{first}-{first + 1}:2"  # OpenPBS refuses both `7` and `7-7`.
    step = runs[0].step
    return f"{first}-{array.indices[-1]}" + (f":{step}" if step > 1 else "") if len(runs) == 1 else None
