"""Exchanges recorded with real schedulers, and scripts with their right answers."""

import base64
import json
from pathlib import Path

from clusters.transport.shell import Reply

DATA = Path(__file__).parents[1] / "data"


def recording(scheduler, case):
    return json.loads((DATA / "transcripts" / scheduler / f"{case}.json").read_text(encoding="utf-8"))


def reply(scheduler, case):
    exchange = recording(scheduler, case)
    raw = exchange.get("stdout_base64")
    stdout = base64.b64decode(raw) if raw else exchange["stdout"].encode()
    return Reply(exchange["exit"], stdout, exchange["stderr"].encode())


def corpus():
    """The scripts in data/scripts/, each with its bytes as `content`."""
    cases = {
        f"{file.parent.name}/{file.stem}": json.loads(file.read_bytes())
        for file in sorted(DATA.glob("scripts/*/*.json"))
    }
    for case in cases.values():
        case["content"] = case["script"].encode() if "script" in case else base64.b64decode(case["script_base64"])
    return cases
