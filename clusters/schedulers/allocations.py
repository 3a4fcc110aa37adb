"""The computing time that a user may spend, in minutes of a resource: `cpu`, `gpu`, or `billing` for a weighted mix."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

RESOURCES = ("cpu", "gpu", "billing")
USER, ACCOUNT, QOS = HOLDERS = ("user", "account", "qos")


@dataclass(frozen=True)
class Limit:
    resource: str
    holder: str  # Whose it is. All who use an account or a QOS share its limit.
    name: str  # Of that holder.
    limit_minutes: int
    used_minutes: int
    reserved_minutes: int  # What running jobs will still take if they reach their time limits.

    @property
    def left_minutes(self) -> int:
        return max(0, self.limit_minutes - self.used_minutes - self.reserved_minutes)


@dataclass(frozen=True)
class Share:
    """A user's part in an account, or the whole account."""

    account: str
    login: str = ""
    queue: str = ""  # If it is only for that one.
    used_minutes: Mapping[str, int] = field(default_factory=dict)  # By resource.
    limits: Sequence[Limit] = ()  # Its own, and then those of the accounts above it.
    hides_limits: bool = False  # The cluster does not show those accounts to this user.
    default_qos: str = ""
    members: Sequence["Share"] = ()

    @property
    def own_limits(self) -> list[Limit]:
        return [each for each in self.limits if each.holder == USER]

    @property
    def tightest_limits(self) -> list[Limit]:
        groups = ([each for each in self.limits if each.resource == resource] for resource in RESOURCES)
        return [min(group, key=lambda each: each.left_minutes) for group in groups if group]

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        members = [*map(Share.from_json, values["members"])]
        return replace(cls(**values), limits=_limits(values["limits"]), members=members)


@dataclass(frozen=True)
class Allocations:
    own: Sequence[Share] = ()
    coordinated: Sequence[Share] = ()  # Whole accounts, with their members.
    qos_limits: Sequence[Limit] = ()  # Of each QOS that the user's jobs can get.
    default_account: str = ""
    is_enforced: bool = False
    holds_jobs: bool = False  # One that might overspend does not start. Otherwise it is stopped when the time runs out.
    reset_period: str = ""  # Such as `monthly`.
    half_life_seconds: int | None = None  # Of past use.
    tariff: Mapping[str, Any] = field(default_factory=dict)  # What the adapter needs to work out a job's charges.

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        own, coordinated = ([*map(Share.from_json, values[name])] for name in ("own", "coordinated"))
        return replace(cls(**values), own=own, coordinated=coordinated, qos_limits=_limits(values["qos_limits"]))

    @property
    def has_limits(self) -> bool:
        return bool(self.qos_limits) or any(share.limits for share in self.own)

    def limits_of(self, share: Share, *qos: str) -> list[Limit]:
        """The one that counts for each resource. That of an earlier QOS takes the place of any other."""
        ranks = [[each for each in self.qos_limits if each.name == name] for name in qos or [share.default_qos]]
        counting = {each.resource: each for limits in reversed([*ranks, share.tightest_limits]) for each in limits}
        return [counting[resource] for resource in RESOURCES if resource in counting]


@dataclass(frozen=True)
class Charge:
    """The most that one job, or one task of an array, takes of a limit."""

    account: str
    limit: Limit
    minutes: float


def _limits(values: Iterable[dict[str, Any]]) -> list[Limit]:
    return [Limit(**each) for each in values]
