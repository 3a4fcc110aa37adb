"""A job's script and table. The portal keeps them, and the job's folder may lack them, or hold other versions."""

import os
from pathlib import Path, PurePath

from portal_client.api import Api, Json
from portal_client.display import say
from portal_client.errors import Refused
from portal_client.lookup import shown_id
from portal_client.transfers.local import local_name
from portal_client.transfers.patterns import Wants
from portal_client.transfers.tally import Tally


def fetch(api: Api, job: Json, folder: Path, tally: Tally, wants: Wants | None, *, is_a_step: bool) -> None:
    for route in ("script", "sweep") if job["sweep_columns"] else ("script",):
        try:
            name, content = api.download(f"jobs/{job['id']}/{route}/")
        except Refused as error:
            if error.status != 404:  # One that was submitted from a shell has no script here.
                raise
            continue
        name = _file_name(f"{job['name']}.{name}" if is_a_step and route == "sweep" else name)
        if wants is None or wants(os.fsencode(name)):
            with tally.going_on():
                _keep(content, folder / name, job, route, tally)


def _keep(content: bytes, file: Path, job: Json, route: str, tally: Tally) -> None:
    other = file.with_name(_file_name(f"{file.stem}.{shown_id(job)}{file.suffix}"))
    for each in (file, other):
        if each.is_file() and each.stat().st_size == len(content) and each.read_bytes() == content:
            return
        if not os.path.lexists(each):
            with each.open("xb") as stream:
                stream.write(content)
            tally.add(len(content))
            if each == other:
                say(f"{file} is another file, so the {route} of job {shown_id(job)} is {other}.")
            return
    tally.fail(f"The {route} of job {shown_id(job)} is not fetched, since {file} and {other} are other files.")


def _file_name(text: str) -> str:
    name = PurePath(local_name(text.encode(errors="replace"))).name
    return "script" if name in ("", "..") else name
