"""Django's PostgreSQL backend, with a pool that gets over a rush, and over a restart of the server at once."""

from typing import Any

from django.db.backends.postgresql import base
from psycopg import OperationalError
from psycopg_pool import ConnectionPool

SECONDS_FOR_A_TURN, SECONDS_FOR_THE_SERVER = 60, 10


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if not (pool := getattr(self, "pool", None)):
            return super().get_new_connection(conn_params)
        is_full = pool.get_stats()["pool_size"] >= pool.max_size  # So the server is up, and a turn will come.
        pool.timeout = SECONDS_FOR_A_TURN if is_full else SECONDS_FOR_THE_SERVER
        connection = super().get_new_connection(conn_params)
        try:
            ConnectionPool.check_connection(connection)
        except OperationalError:
            # The pool's own check would find its dead connections one at a time, with ever longer pauses.
            pool.putconn(connection)
            pool.check()
            pool.timeout = SECONDS_FOR_THE_SERVER
            return super().get_new_connection(conn_params)
        return connection
