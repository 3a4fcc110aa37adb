"""A submission under the API's names: from the options of `submit` or the keys of a step, over any template."""

import json
import os
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from portal_client.api import Api, Json
from portal_client.errors import Failure, nearest
from portal_client.inputs import Inputs, attached
from portal_client.planning import Form
from portal_client.transfers.remote import Remote, ref

MAX_TEXT_BYTES = 4 * 2**20 + 1  # Of a script or a table: enough for the portal to say that it is too large.
# A template's fields give way together, where one of their kind is given.
ALTERNATIVES = (
    {"script", "script_name", "script_file", "script_path"},
    {"sweep", "sweep_file", "array"},
    {"workdir", "workdir_of"},
)


def given(options: Mapping[str, Any]) -> Json:
    """Here a file is a tuple of its name and its content, and repeated values are a list."""
    body = {name: value for name, value in options.items() if value not in (None, ())}
    for name, value in list(body.items()):
        if name in ("script", "sweep"):
            body[f"{name}_file"] = attached(name, body.pop(name), MAX_TEXT_BYTES)[1]
        elif isinstance(value, tuple):
            body[name] = dict(value) if name in ("environment", "fields") else list(value)
    return body


def of(remote: Remote, inputs: Inputs, options: Mapping[str, Any], template: Json) -> Json:
    def found(path: str) -> str:
        return ref(remote.entry(os.fsencode(path)).path)

    body = given(options)
    for option, name in {"remote_script": "script_path", "workdir": "workdir"}.items():
        if option in body:
            body[name] = found(body.pop(option))
    if "remote_input" in body:
        body["file_paths"] = [found(path) for path in body.pop("remote_input")]
    if "directive" in body:
        body["extra_directives"] = "\n".join(body.pop("directive"))
    if "fields" in body:
        body["fields"] = {name: inputs.in_the_job(value) for name, value in body["fields"].items()}
    return _over(template, body)


def _over(template: Json, body: Json) -> Json:
    replaced = {"cluster"}.union(*(names for names in ALTERNATIVES if names & body.keys()))
    replaced |= {"sweep_commas"} if "sweep" in replaced else set()
    merged = {name: value for name, value in template.items() if name not in replaced} | body
    for name in template.keys() & body.keys():
        if name in ("environment", "fields"):
            merged[name] = template[name] | body[name]
        elif name in ("tags", "result_patterns", "file_paths"):
            merged[name] = list(dict.fromkeys(template[name] + body[name]))
        elif name == "extra_directives":
            merged[name] = f"{template[name]}\n{body[name]}"
    return merged


def script_name(body: Json) -> str:
    if "script_file" in body:
        return str(body["script_file"][0])
    return str(body.get("script_name") or PurePath(unquote(body.get("script_path", ""))).name)


def as_form(body: Json) -> Form:
    def part(value: Any) -> Any:
        return json.dumps(value) if isinstance(value, dict) else value if isinstance(value, tuple) else str(value)

    return [(name, part(each)) for name, value in body.items() for each in (value if type(value) is list else [value])]


def steps_as_form(steps: Mapping[str, Json]) -> Form:
    files = {f"{step}.{name}": value for step, body in steps.items() for name, value in body.items()}
    rest = {
        step: {name: value for name, value in body.items() if type(value) is not tuple} for step, body in steps.items()
    }
    return [("steps", json.dumps(rest)), *((name, value) for name, value in files.items() if type(value) is tuple)]


def template_titled(api: Api, title: str) -> Json:
    templates = {each["title"]: each for each in api.each("templates/")}
    if title not in templates:
        raise Failure(f"You have no template “{title}”.{nearest(title, templates)} `hpcportal templates` lists yours.")
    return templates[title]
