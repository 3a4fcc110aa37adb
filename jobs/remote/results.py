"""Ask the cluster what is new in the logs, result files and use files of a job's runs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from clusters.schedulers.reports import TASK
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply
from jobs.remote import bash
from jobs.remote.exit_files import file_name

Index = int | None
Cursors = Mapping[str, Mapping[str, Any]]  # By source.

LOGS, FILES = ("stdout", "stderr", "use"), ("json", "csv")
BYTES_READ, BYTES_SENT = 32 * 2**20, 4 * 2**20  # In one round trip.
LONGEST_LINE = 4000
LARGEST_FILE = 2**20
NO_FOLDER = 80


@dataclass(frozen=True)
class Place:
    """Where a job's files are."""

    stdout: RemotePath  # Unless an exit file says otherwise. With TASK in place of an index.
    stderr: RemotePath
    folder: RemotePath | None = None
    control: RemotePath | None = None
    attempt: int = 0


@dataclass(frozen=True)
class Wanted:
    index: Index
    ended_at: datetime | None
    cursors: Cursors


@dataclass(frozen=True)
class News:
    """Of one source of one run."""

    index: Index
    source: str
    path: RemotePath
    cursor: dict[str, Any] = field(default_factory=dict)
    lines: Sequence[tuple[int, bytes]] = ()
    is_from_the_start: bool = True
    fault: str = ""

    @property
    def written_at(self) -> datetime:
        """Of a file of results."""
        return datetime.fromtimestamp(float(self.cursor["stamp"].partition("@")[0]), UTC)


@dataclass(frozen=True)
class Answer:
    news: Sequence[News] = ()
    unfinished: Collection[Index] = ()  # The runs that there was not enough budget for.
    bytes_left: int = 0


def read_command(
    place: Place,
    runs: Sequence[Wanted],
    samples: Sequence[Index],
    of_array: Cursors | None,
    keywords: Sequence[str],
    points: int,
) -> str:
    """`samples` are runs that have started. If two of them write to one log, all do."""
    others = set(samples) - {run.index for run in runs}
    return bash(
        "results",
        runs="\n".join([*map(_line, runs), *map(_key, others)]),
        control=place.control or "",
        folder=place.folder or "",
        default_stdout=place.stdout,
        default_stderr=place.stderr,
        placeholder=TASK,
        marker=f"run.{place.attempt}",
        first_exit_file=file_name(samples[0]),
        is_array=of_array is not None,
        json_stamp=_stamp(of_array or {}, "json"),
        csv_stamp=_stamp(of_array or {}, "csv"),
        keywords="\n".join(keywords),
        points=points,
        budget=BYTES_READ,
        room=BYTES_SENT,
        width=LONGEST_LINE,
        largest=LARGEST_FILE,
        no_folder=NO_FOLDER,
    )


def parse(reply: Reply) -> Answer | None:
    """None unless it is whole."""
    news, lines, unfinished = [], [], set()
    for record in reply.stdout.split(b"\n"):
        kind, _tab, rest = record.partition(b"\t")
        if kind == b"L":
            number, _tab, text = rest.partition(b"\t")
            lines.append((int(number), text))
        elif kind == b"F":
            key, source, is_fresh, at, line, path = rest.split(b"\t", 5)
            cursor = {"stamp": at.decode()} if source.decode() in FILES else {"offset": int(at), "line": int(line)}
            lines.sort(key=lambda each: each[0])
            news.append(
                News(_index(key), source.decode(), RemotePath.from_bytes(path), cursor, lines, is_fresh == b"1")
            )
            lines = []
        elif kind == b"X":
            key, source, fault, path = rest.split(b"\t", 3)
            news.append(News(_index(key), source.decode(), RemotePath.from_bytes(path), fault=fault.decode()))
        elif kind == b"U":
            unfinished.add(_index(rest))
        elif kind == b"D":
            return Answer(news, unfinished, int(rest))
    return None


def _line(run: Wanted) -> str:
    places = (run.cursors.get(source, {}) for source in LOGS)
    offsets = [number for each in places for number in (each.get("offset", -1), each.get("line", 0))]
    stamps = [_stamp(run.cursors, source) for source in FILES]
    return "\t".join(
        map(str, [_key(run.index), int(run.ended_at.timestamp()) if run.ended_at else 0, *offsets, *stamps])
    )


def _stamp(cursors: Cursors, source: str) -> str:
    return str(cursors.get(source, {}).get("stamp", "none"))


def _key(index: Index) -> str:
    return "-" if index is None else str(index)


def _index(key: bytes) -> Index:
    return None if key == b"-" else int(key)
