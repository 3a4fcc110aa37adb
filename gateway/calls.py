"""Functions that run in a gateway, whoever calls them.

The first argument has a `login`, which decides the gateway. Where that is this very process, as in embedded mode, a
verb is a plain call. Never call one inside a transaction: the gateway could not see its rows, or would wait for them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, Self, TypeVar

from django.utils import translation

from accounts import audit
from common.database import give_back
from gateway import codec, reaching, routing
from gateway.reaching import Down
from gateway.wire import Gone, Kind, Wire

P = ParamSpec("P")
R = TypeVar("R")

LONGEST_SILENCE = 1500  # Of a stream. It is more than the deadlines of a client and a cluster add up to.

VERBS: "dict[str, Verb | Conversation]" = {}


@codec.crosses_by_fields
class Caller(NamedTuple):
    """For whom work is done in another process or thread."""

    language: str | None
    origin: audit.Origin | None

    @classmethod
    def current(cls) -> Self:
        return cls(translation.get_language(), audit.origin())

    @contextmanager
    def assumed(self) -> Iterator[None]:
        with translation.override(self.language), audit.coming_from(self.origin):
            yield


@dataclass(frozen=True)
class Call:
    address: str
    message: bytes

    @classmethod
    def of(cls, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], address: str = "") -> Self:
        message = codec.dumps([name, Caller.current(), codec.dumps([list(args), kwargs])])
        return cls(address or routing.address_of(args[0].login), message)

    @contextmanager
    def opened(self) -> Iterator[Wire]:
        """On a wire of its own. Raises Down."""
        wire = reaching.wire_to(self.address)
        try:
            wire.send(Kind.CALL, self.message, LONGEST_SILENCE)
            yield wire
        except Gone as error:
            raise Down from error
        finally:
            wire.close()

    def result(self, *, waits: bool = True) -> Any:
        """Raises what the verb has raised, or Down."""
        wire = reaching.wire_to(self.address, waits=waits, may_reuse=True)
        give_back()
        try:
            wire.send(Kind.CALL, self.message, LONGEST_SILENCE)
            answer = reaching.next_message(self.address, wire)
        except Gone as error:
            wire.close()
            raise Down from error
        reaching.keep_for_reuse(self.address, wire)
        return outcome(*answer)


class Verb(Generic[P, R]):
    def __init__(self, function: Callable[P, R]) -> None:
        self.function, self.name = function, f"{function.__module__}.{function.__name__}"
        VERBS[self.name] = self

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._at(routing.address_of(args[0].login), args, kwargs, waits=True)  # type: ignore[attr-defined]

    def at(self, address: str, *args: P.args, **kwargs: P.kwargs) -> R:
        """In that gateway, and without waiting for it to start."""
        return self._at(address, args, kwargs, waits=False)

    def in_each(self, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        """The results of those gateways that answer."""
        results = []
        for address in routing.addresses():
            with suppress(Down):
                results.append(self.at(address, *args, **kwargs))
        return results

    def _at(self, address: str, args: Any, kwargs: Any, *, waits: bool) -> R:
        if routing.is_own(address):
            return self.function(*args, **kwargs)
        result: R = Call.of(self.name, args, kwargs, address).result(waits=waits)
        return result


class Conversation(Generic[P]):
    """A verb that gets its caller's wire before its arguments, and exchanges bytes or text on it until it returns."""

    def __init__(self, function: Callable[Concatenate[Wire, P], object]) -> None:
        self.function, self.name = function, f"{function.__module__}.{function.__name__}"
        VERBS[self.name] = self

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Call:
        return Call.of(self.name, args, kwargs)


verb, conversation = Verb, Conversation


def outcome(kind: Kind, payload: bytes) -> Any:
    if kind == Kind.ERROR:
        raise codec.loads(payload) or Down()
    return codec.loads(payload)
