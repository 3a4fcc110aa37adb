"""A job's input files. A few small ones go in the request; all others are put on the cluster first."""

import os
import posixpath
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from portal.client import storage
from portal.client.errors import Failure, Refused
from portal.client.transfers import local
from portal.client.transfers.remote import Remote, ref
from portal.client.transfers.tally import SMALL_BYTES, Tally
from portal.client.transfers.up import upload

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


class Inputs:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 A link keeps its own name.
        for name, count in Counter(path.name for path in self._paths).items():
            if count > 1:
                raise Failure(f"Two inputs are named {name}, and the job's folder can hold only one.")
        for path in self._paths:
            if not (path.name and (path.is_file() or path.is_dir())):
                raise Failure(f"{path} cannot be an input. Give an ordinary file, or a folder.")
        small = [each for each in self._paths if each.is_file() and each.stat().st_size <= SMALL_BYTES]
        self._attached = [each for each in small if fits_a_form(each.name)][:MAX_ATTACHED]

    def samples(self) -> list[Part]:
        """The names and first bytes, which is all that a check looks at."""
        return [
            attached("files", path, START_BYTES) if path.is_file() else ("files", (path.name, b""))
            for path in self._paths
            if fits_a_form(path.name)
        ]

    @contextmanager
    def sent(self, remote: Remote, stage_root: str) -> Iterator[list[Part | tuple[str, str]]]:
        """Gives the fields that hand the inputs to a job. If that is refused, the next run finds them uploaded."""
        fields: list[Part | tuple[str, str]] = [attached("files", path) for path in self._attached]
        names, tally = {os.fsencode(path.name): path for path in self._paths if path not in self._attached}, Tally()
        if not names:
            yield fields
            return
        sources = [source for name, path in names.items() for source in local.walk(path, name, tally)]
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
