"""What a transfer has done, and how its files are grouped."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from portal_client.display import counted, say, size
from portal_client.errors import Refused, describe

# A request costs as much as sending a few megabytes, so small files travel together, in an archive.
SMALL_BYTES, BATCH_BYTES, BATCH_FILES = 2 * 2**20, 32 * 2**20, 1000
MAX_BATCH_PATH_BYTES = 2**19

Item = TypeVar("Item")


@dataclass
class Tally:
    copied: int = 0
    copied_bytes: int = 0
    unchanged: int = 0
    left_out: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def add(self, count: int) -> None:
        self.copied += 1
        self.copied_bytes += count

    def leave_out(self, name: str, why: str) -> None:
        self.left_out.append(name)
        say(f"Left out {name}: {why}.")

    def fail(self, message: str) -> None:
        self.failures.append(message)
        say(message)

    def keep_newer(self, name: str) -> None:
        self.fail(f"{name} is newer than what would replace it, so it is kept. Add --overwrite-newer to replace it.")

    @contextmanager
    def going_on(self) -> Iterator[None]:
        """A fault of one file does not stop the others."""
        try:
            yield
        except Refused as error:
            if not is_of_one_file(error):
                raise
            self.fail(error.message)
        except (PermissionError, FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError) as error:
            self.fail(describe(error))

    def summary(self) -> str:
        counts = {"unchanged": self.unchanged, "left out": len(self.left_out), "failed": len(self.failures)}
        others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        return f"{counted(self.copied, 'file')} copied ({size(self.copied_bytes)}){others}."


def is_of_one_file(error: Refused) -> bool:
    return error.status in (400, 403, 404, 409, 413) and error.code not in ("not_registered", "sign_in_needed")


def batches(items: Sequence[Item], measure: Callable[[Item], tuple[int, bytes]]) -> Iterator[list[Item]]:
    """`measure` gives an item's size and path."""
    batch: list[Item] = []
    content = names = 0
    for item in items:
        count, path = measure(item)
        batch.append(item)
        content, names = content + count, names + len(path)
        if content >= BATCH_BYTES or len(batch) == BATCH_FILES or names >= MAX_BATCH_PATH_BYTES:
            yield batch
            batch, content, names = [], 0, 0
    if batch:
        yield batch
