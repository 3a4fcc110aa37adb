"""Django's PostgreSQL backend, with a pool that gets over a restart of the server at once."""

from typing import Any

from django.db.backends.postgresql import base
from psycopg import OperationalError
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """The pool's own check would find its dead connections one at a time, with ever longer pauses."""
        connection = super().get_new_connection(conn_params)
        if pool := getattr(self, "pool", None):
            try:
                ConnectionPool.check_connection(connection)
            except OperationalError:
                pool.putconn(connection)
                pool.check()
                return super().get_new_connection(conn_params)
        return connection
