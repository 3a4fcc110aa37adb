"""The web applications that come with the portal. Each is a YAML file here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import yaml


@dataclass(frozen=True)
class Preset:
    """The defaults are those of a program that an administrator has given a command for."""

    name: str = ""
    title: str = ""
    command: str = ""
    programs: Sequence[str] = ()  # That it needs on the PATH.
    folder: str = ""  # Where it starts by default. Empty for its job's own.
    is_desktop: bool = False  # It speaks VNC, and the portal serves its page.

    # Installing it for one user.
    pip: Sequence[str] = ()
    conda: Sequence[str] = ()

    # Opening a path. `{relative}` is from its folder, and `{path}` is whole.
    file_url: str = ""
    folder_url: str = ""
    suffixes: Sequence[str] = ()  # Of the files that Files offers it for.
    watches_jobs: bool = False  # A job's page offers it for that job's folder.

    # Telling whether it is idle.
    # A pattern for the paths of pages that talk to the program by themselves. These get a script that tells of keys
    # and clicks, and only that then counts as a browser's use. Without it, every request and message does.
    chatty_pages: str = ""
    busy_path: str = ""
    busy_text: str = ""  # In the answer from there, while it works.


@cache
def shipped() -> dict[str, Preset]:
    found = {file.name[:-5]: file for file in files(__name__).iterdir() if file.name.endswith(".yaml")}
    return {name: Preset(name, **yaml.safe_load(found[name].read_text())) for name in sorted(found)}


def named(name: str) -> Preset:
    return shipped().get(name, Preset())


def choices() -> list[tuple[str, str]]:
    return [(name, preset.title) for name, preset in shipped().items()]
