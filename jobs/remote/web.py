"""The script of a web application's job, and the report in which its agent says where it listens."""

import json
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from clusters.presets import Preset
from clusters.transport.paths import RemotePath
from clusters.transport.shell import quote
from clusters.variables import exports
from jobs.agent.faults import EXIT_CODES
from jobs.remote import bash

REPORT = "web"
MAX_REPORT_BYTES = 4096
HOST = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,252}")


@dataclass(frozen=True)
class Report:
    host: str
    port: int
    certificate: str
    is_ready: bool = False
    idle_in: float | None = None


def script(preset: Preset, setup: str, values: Mapping[str, str], *, installs: bool) -> str:
    fixed = bash(
        "web",
        "web_install" if installs else "web_start",
        portal_exit_codes=[f"{cause}={code}" for cause, code in EXIT_CODES.items()],
        portal_setup=setup,
        portal_preset=preset.name,
        portal_programs=preset.programs,
        portal_pip=preset.pip,
        portal_conda=preset.conda,
    )
    last = "" if installs else preset.command.rstrip()
    return "\n".join(["#!/bin/bash", *exports(values), fixed, last, ""])


def report_command(control: RemotePath) -> str:
    """Listing the folder makes NFS forget that the file was not there. In a shared one, it may be a colleague's."""
    return f"cd {quote(control)} && : * && {{ [[ -O . && -O /dev/stdin ]] && head -c {MAX_REPORT_BYTES}; }} <{REPORT}"


def parse_report(text: str) -> Report | None:
    """The user can write there, so nothing in it is taken on trust."""
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        told = Report(**json.loads(text))
        certificate = ssl.DER_cert_to_PEM_cert(ssl.PEM_cert_to_DER_cert(told.certificate))
        idle_in = told.idle_in if told.idle_in is not None and 0 <= told.idle_in < 86400 else None
        if HOST.fullmatch(told.host) and type(told.port) is int and 0 < told.port < 65536:
            return Report(told.host, told.port, certificate, told.is_ready is True, idle_in)
    return None
