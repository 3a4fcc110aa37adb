from django.db import connection


def give_back() -> None:
    """A thread that is about to wait, for a cluster or a client, returns its connection to the pool."""
    if getattr(connection, "pool", None) and not connection.in_atomic_block:
        connection.close()
