"""Calls to the process that owns the SSH connections. Knows no cluster and no job."""

from gateway.calls import Caller, Down, conversation, verb
from gateway.codec import crosses, crosses_by_fields

__all__ = ["Caller", "Down", "conversation", "crosses", "crosses_by_fields", "verb"]
