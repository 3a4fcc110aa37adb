"""Arguments, results and errors as MessagePack. A message can build only classes that have said how they cross."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import msgpack
from django.utils.functional import Promise

from accounts.audit import Origin
from accounts.throttle import Throttled
from accounts.visitors import Visitor
from common.problems import Problem

T = TypeVar("T")
ANY_TEXT = "surrogatepass"  # A path that is not UTF-8 has lone surrogates.


class _Form(NamedTuple):
    name: str
    dump: Callable[[Any], Any]
    load: Callable[[Any], Any]


_by_class: dict[type, _Form] = {}
_by_name: dict[str, _Form] = {}


def crosses(cls: type, dump: Callable[[Any], Any], load: Callable[[Any], Any]) -> None:
    """For its subclasses too, unless they have said otherwise."""
    name = f"{cls.__module__}.{cls.__qualname__}"
    _by_class[cls] = _by_name[name] = _Form(name, dump, load)


def crosses_by_fields(cls: type[T]) -> type[T]:
    """For a dataclass or a named tuple."""
    names = [each.name for each in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else cls._fields  # type: ignore[attr-defined]
    crosses(cls, lambda value: [getattr(value, name) for name in names], lambda values: cls(*values))
    return cls


def can_cross(value: object) -> bool:
    return not _by_class.keys().isdisjoint(type(value).__mro__)


def dumps(value: object) -> bytes:
    data: bytes = msgpack.packb(value, default=_dump, strict_types=True, unicode_errors=ANY_TEXT)
    return data


def loads(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_load, unicode_errors=ANY_TEXT)


def _dump(value: object) -> Any:
    for cls in type(value).__mro__:
        if form := _by_class.get(cls):
            return msgpack.ExtType(0, dumps([form.name, form.dump(value)]))
    raise TypeError(f"A {type(value).__name__} cannot cross to or from the gateway.")


def _load(code: int, data: bytes) -> Any:
    name, value = loads(data)
    return _by_name[name].load(value)


crosses(tuple, list, tuple)
crosses(str, str.__str__, str)
crosses(Promise, str, str)
crosses(Problem, lambda problem: [problem.code, problem.message, problem.status], lambda values: Problem(*values))
crosses(Throttled, lambda wait: [wait.cause, wait.retry_after], lambda values: Throttled(*values))
crosses_by_fields(Origin)
crosses_by_fields(Visitor)
