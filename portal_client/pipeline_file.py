"""A pipeline's YAML file. Each value is read as the text that was typed, as an option's is."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import click
import yaml

from portal_client.errors import Failure, nearest

MAX_BYTES = 2**20
KEYS = ("name", "inputs", "workdir", "steps")
MERGE = "<<"
NO_BREAK_SPACE = "\xa0".encode()


@dataclass(frozen=True)
class PipelineFile:
    name: str
    inputs: Sequence[Path]
    workdir: str | None
    steps: Mapping[str, dict[str, Any]]  # Each as click would give its options.


def read(file: Path, options: Sequence[click.Option]) -> PipelineFile:
    with file.open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise Failure(f"{file} has over 1 MiB, which is too much for a pipeline.")
    try:
        return _parse(file, content, options)
    except Failure as error:
        if NO_BREAK_SPACE in content:  # Text that is copied from a web page often has them, and they do not show.
            line = content.partition(NO_BREAK_SPACE)[0].count(b"\n") + 1
            advice = f"Line {line} has a no-break space, which YAML does not take for a space."
            raise Failure(f"{error.message} {advice}") from error
        raise


def _parse(file: Path, content: bytes, options: Sequence[click.Option]) -> PipelineFile:
    try:
        return _Reader(file, options).pipeline(yaml.compose(content, yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        message = ", ".join(filter(None, [error.context, error.problem]))
        advice = "Indent with spaces, and put quotes around a value that has any of { } [ ] , : # * %."
        raise Failure(f"{file}:{line}: This is not valid YAML: {message}. {advice}") from error
    except yaml.YAMLError as error:
        raise Failure(f"{file} is not plain text. Save it as UTF-8.") from error
    except RecursionError as error:
        raise Failure(f"{file} is nested too deeply, or merges a step into itself.") from error


class _Reader:
    def __init__(self, file: Path, options: Sequence[click.Option]) -> None:
        self._file = file
        self._options = {name[2:]: option for option in options for name in option.opts if name.startswith("--")}
        self._options["arguments"] = self._options["arg"]
        self._context = click.Context(click.Command(None))

    def pipeline(self, root: yaml.Node | None) -> PipelineFile:
        top = self._mapping(root, KEYS) if root else {}
        steps = self._mapping(top["steps"]) if "steps" in top else {}
        if not steps:
            raise Failure(f"{self._file} has no `steps`, so it is not a pipeline.")
        inputs = self._items(top["inputs"]) if "inputs" in top else []
        return PipelineFile(
            self._text(top["name"]) if "name" in top else self._file.stem,
            [self._path(each) for each in inputs],
            self._text(top["workdir"]) if "workdir" in top else None,
            {name: self._step(node, steps.keys()) for name, node in steps.items()},
        )

    def _step(self, node: yaml.Node, steps: Collection[str]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in self._mapping(node, self._options).items():
            option = self._options[key]
            if option.name in values:
                self._refuse(value, f"“{key}” is given twice, under two names.")
            try:
                values[str(option.name)] = option.type_cast_value(self._context, self._typed(key, option, value))
            except click.BadParameter as error:
                self._refuse(value, f"{key}: {error.message}")
            for other in values[key.replace("-", "_")] if key in ("after", "after-any") else ():
                if other not in steps:
                    self._refuse(value, f"There is no step “{other}”.{nearest(other, steps)}")
        return values

    def _typed(self, key: str, option: click.Option, node: yaml.Node) -> str | Path | list[str]:
        """As it would be given on the command line."""
        if isinstance(option.type, click.Path):
            return self._path(node)
        if not option.multiple:
            return self._text(node)
        if key == "arguments" and isinstance(node, yaml.ScalarNode):
            try:
                return shlex.split(node.value)
            except ValueError as error:
                self._refuse(node, f"{key}: {error}.")
        if key in ("env", "field") and isinstance(node, yaml.MappingNode):
            return [f"{name}={self._text(value, may_be_empty=True)}" for name, value in self._mapping(node).items()]
        return [self._text(each, may_be_empty=option.name == "arguments") for each in self._items(node)]

    def _mapping(self, node: yaml.Node, keys: Collection[str] | None = None) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            self._refuse(node, "Write names and values here, as `name: value` with a space after the colon.")
        merged: dict[str, yaml.Node] = {}
        own: dict[str, yaml.Node] = {}
        for name, value in node.value:
            key = self._text(name).replace("_", "-") if keys else self._text(name)
            if key in own:
                self._refuse(name, f"“{key}” is given twice.")
            if keys and key not in (*keys, MERGE):
                advice = nearest(key, keys) or f" The keys here are: {', '.join(keys)}."
                advice = " It goes at the top of the file, without indentation." if key in KEYS else advice
                self._refuse(name, f"There is no key “{name.value}” here.{advice}")
            own[key] = value
        for other in self._items(own.pop(MERGE)) if MERGE in own else ():
            merged = self._mapping(other, keys) | merged
        return merged | own

    def _items(self, node: yaml.Node) -> list[yaml.Node]:
        return list(node.value) if isinstance(node, yaml.SequenceNode) else [node] if node.value != "" else []

    def _text(self, node: yaml.Node, *, may_be_empty: bool = False) -> str:
        if not isinstance(node, yaml.ScalarNode):
            self._refuse(node, "Write one value here. Put quotes around one that starts with { or [, or has a colon.")
        if not (node.value or may_be_empty):
            self._refuse(node, "A value is missing here.")
        return str(node.value)

    def _path(self, node: yaml.Node) -> Path:
        text = self._text(node)
        path = (self._file.parent / (Path(text).expanduser() if text.startswith("~/") else text)).absolute()
        if not path.exists():
            self._refuse(node, f"There is no file “{text}”. A path starts from this file's folder.")
        return path

    def _refuse(self, node: yaml.Node, message: str) -> NoReturn:
        raise Failure(f"{self._file}:{node.start_mark.line + 1}: {message}")
