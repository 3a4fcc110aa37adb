"""Typed times and sizes, without Django. The client has the grammar, since it installs without the portal."""

from portal_client.amounts import SECONDS, Unreadable, clear_spellings, megabytes, seconds

__all__ = ["MAX_NUMBER", "SECONDS", "Unreadable", "clear_spellings", "megabytes", "seconds"]

MAX_NUMBER = 2**31 - 1  # Of an integer column.
