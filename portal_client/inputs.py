"""A job's input files. A few small ones go in the request; all others are put on the cluster first."""

import os
import posixpath
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

from portal_client import storage
from portal_client.errors import Failure, Refused
from portal_client.transfers import local
from portal_client.transfers.remote import Remote, ref
from portal_client.transfers.tally import SMALL_BYTES, Tally
from portal_client.transfers.up import upload

MAX_ATTACHED = 20
START_BYTES = 512

Part = tuple[str, tuple[str, bytes]]


def fits_a_form(name: str) -> bool:
    """Whether a multipart header carries it unchanged."""
    return name.isprintable() and name == name.strip() and not set(name) & set('"\\')


def attached(field: str, file: Path, most: int = -1) -> Part:
    name = "".join(letter if fits_a_form(f"x{letter}x") else "_" for letter in file.name)
    with file.open("rb") as stream:
        return field, (name, stream.read(most))


def _absolute(path: Path | str) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 A link keeps its own name.


def _place_in_the_job(given: Path, script: Path | None) -> PurePath:
    """Where the script finds it here: below its own folder, or below the one that the command runs in."""
    path, bases = _absolute(given), [_absolute(script).parent] if script else []
    bases += [] if given.is_absolute() else [Path.cwd()]
    return next((path.relative_to(base) for base in bases if base in path.parents), PurePath(path.name))


class Inputs:
    def __init__(self, paths: Sequence[Path], script: Path | None = None) -> None:
        self._files: dict[PurePath, Path] = {}  # By their places in the job's folder.
        folders: set[PurePath] = set()
        for given in sorted(paths, key=lambda given: len(_absolute(given).parts)):
            place, path = _place_in_the_job(given, script), _absolute(given)
            if not (path.name and (path.is_file() or path.is_dir())):
                raise Failure(f"{path} cannot be an input. Give an ordinary file, or a folder.")
            around = next((each for each in (place, *place.parents) if each in self._files), None)
            if around is None and place not in folders:
                self._files[place] = path
                folders.update(place.parents)
            elif around is None or self._files[around] / place.relative_to(around) != path:
                raise Failure(f"Two inputs are named {around or place}, and the job's folder can hold only one.")
        plain = [path for place, path in self._files.items() if len(place.parts) == 1 and path.is_file()]
        small = [path for path in plain if path.stat().st_size <= SMALL_BYTES and fits_a_form(path.name)]
        # An attachment has no mode, so a private file goes the long way.
        self._attached = [path for path in small if path.stat().st_mode & stat.S_IROTH][:MAX_ATTACHED]

    def in_the_job(self, value: str) -> str:
        """A path to an input, or into one, as the job will see it. The portal looks for any other on the cluster."""
        for place, path in self._files.items():
            if {"/", os.sep} & set(value) and _absolute(value).is_relative_to(path):
                return (place / _absolute(value).relative_to(path)).as_posix()
        return value

    def samples(self) -> list[Part]:
        """The names and first bytes, which is all that a check looks at."""
        tops = {place.parts[0]: path if len(place.parts) == 1 else path.parent for place, path in self._files.items()}
        return [
            attached("files", path, START_BYTES) if path.is_file() else ("files", (name, b""))
            for name, path in tops.items()
            if fits_a_form(name)
        ]

    def _sources(self, tally: Tally) -> Iterator[local.Source]:
        """What is not attached, each after the folders that it is in."""
        folders = set()
        for place, path in self._files.items():
            for depth, folder in reversed(list(enumerate(place.parents[:-1]))):
                if folder not in folders:
                    folders.add(folder)
                    yield local.Source(path.parents[depth], os.fsencode(folder.as_posix()), path.parents[depth].stat())
            if path not in self._attached:
                yield from local.walk(path, os.fsencode(place.as_posix()), tally)

    @contextmanager
    def sent(self, remote: Remote, stage_root: str) -> Iterator[list[Part | tuple[str, str]]]:
        """Gives the fields that hand the inputs to a job. If that is refused, the next run finds them uploaded."""
        fields: list[Part | tuple[str, str]] = [attached("files", path) for path in self._attached]
        unattached = (place for place, path in self._files.items() if path not in self._attached)
        names, tally = dict.fromkeys(os.fsencode(place.parts[0]) for place in unattached), Tally()
        if not names:
            yield fields
            return
        sources = list(self._sources(tally))
        # A job takes its uploads away, so two runs side by side must not share a folder.
        with storage.own_slot() as slot:
            note = storage.unfinished(remote.api.url, stage_root, slot, [str(source.file) for source in sources])
            batch = note.read().get("batch") or secrets.token_hex(8)
            note.write(batch=batch)
            folder = f"{stage_root}/.uploads/{batch}".encode()
            upload(remote, sources, folder, tally)
            if tally.failures:
                raise Failure("Not all inputs could be sent, so nothing was submitted.")
            note.delete()
            try:
                yield fields + [("file_paths", ref(posixpath.join(folder, name))) for name in names]
            except Refused as error:
                if error.status < 500:
                    note.write(batch=batch)
                raise
