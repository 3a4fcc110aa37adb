"""Calls to the process that owns the SSH connections. Knows no cluster and no job."""

from gateway.calls import Caller, conversation, verb
from gateway.codec import crosses, crosses_by_fields
from gateway.reaching import Down

__all__ = ["Caller", "Down", "conversation", "crosses", "crosses_by_fields", "verb"]
