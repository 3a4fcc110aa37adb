"""POSIX ACLs: what one allows, and how to add an entry and take it out without changing anyone else's rights. Pure."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Self

READ, PASS = 4, 1
OWNER, GROUP, MASK, OTHER = "user:", "group:", "mask:", "other:"
ENTRY = re.compile(rb"^((?:user|group|mask|other):[0-9]*):([-r])([-w])([-x])", re.MULTILINE)
ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|\\)")


@dataclass(frozen=True)
class Person:
    uid: int | None  # None for any member of a group.
    gids: Collection[int]


@dataclass(frozen=True)
class Acl:
    is_folder: bool
    uid: int
    gid: int
    entries: Mapping[str, int]

    @classmethod
    def of_mode(cls, is_folder: bool, uid: int, gid: int, mode: int) -> Self:
        return cls(is_folder, uid, gid, {OWNER: mode >> 6 & 7, GROUP: mode >> 3 & 7, OTHER: mode & 7})

    @property
    def to_read(self) -> int:
        return READ | PASS if self.is_folder else READ

    def rights_of(self, person: Person) -> int:
        """By the access check of acl(5). Linux skips an ACL whose mask is empty, and goes by the mode."""
        entries, mask = self.entries, self.entries.get(MASK, 7)
        if person.uid == self.uid:
            return entries[OWNER]
        if mask and (own := entries.get(f"user:{person.uid}")) is not None:
            return own & mask
        names = [f"group:{gid}" for gid in person.gids if mask] + [GROUP] * (self.gid in person.gids)
        matches = [entries[name] for name in names if name in entries]
        return reduce(or_, matches) & mask if matches else entries[OTHER]

    def granting(self, principal: str, rights: int) -> Self | None:
        """None if the mask would have to let through what it now keeps from others."""
        mask = self.entries.get(MASK, self.entries[GROUP])
        given = self.entries.get(principal, 0) & mask | rights
        if given & ~mask & self._masked_rights(but=principal):
            return None
        return replace(self, entries={**self.entries, principal: given, MASK: mask | given})

    def barring(self, principal: str) -> Self:
        mask = self.entries[GROUP] or READ  # Under an empty one, the entry would not count.
        return replace(self, entries={MASK: mask, **self.entries, principal: 0})

    def restoring(self, principal: str, rights: int | None, mask_before: int | None) -> Self:
        """With that entry as it was, or without it. Whatever its owner has changed meanwhile stays."""
        entries = {name: each for name, each in self.entries.items() if name != principal}
        if rights is not None:
            entries[principal] = rights
        if mask_before is None and entries.keys() <= {OWNER, GROUP, MASK, OTHER}:
            entries[GROUP] &= entries.pop(MASK, 7)  # On a file with an ACL, chmod has narrowed the mask instead.
        elif MASK in entries:
            entries[MASK] &= (mask_before or 0) | self._masked_rights(but=principal) | (rights or 0)
        return replace(self, entries=entries)

    def options_for(self, wanted: "Acl") -> tuple[str, ...]:
        """Those of `setfacl -n` that make it so."""
        gone = ",".join(sorted(self.entries.keys() - wanted.entries.keys()))
        new = ",".join(f"{name}:{each}" for name, each in wanted.entries.items() if self.entries.get(name) != each)
        return (*(("-x", gone) if gone else ()), *(("-m", new) if new else ()))

    def _masked_rights(self, but: str) -> int:
        return reduce(or_, (each for name, each in self.entries.items() if name not in (OWNER, OTHER, MASK, but)))


def parse(listing: bytes) -> Iterator[tuple[bytes, dict[str, int]]]:
    """The paths and entries that `getfacl -anpE` has printed."""
    for record in listing.split(b"\n\n"):
        if found := re.match(rb"# file: (.*)", record):
            path = ESCAPE.sub(lambda code: b"\\" if code[1] == b"\\" else bytes([int(code[1], 8)]), found[1])
            yield (
                path,
                {
                    name.decode(): sum(bit for bit, letter in zip((4, 2, 1), letters, strict=True) if letter != b"-")
                    for name, *letters in ENTRY.findall(record)
                },
            )
