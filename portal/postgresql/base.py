"""Django's PostgreSQL backend, with a pool that gets over a rush, and over a restart of the server at once."""

import time
from typing import Any

from django.db.backends.postgresql import base
from psycopg import OperationalError
from psycopg_pool import ConnectionPool, PoolTimeout

SECONDS_FOR_A_TURN = 60


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if not (pool := getattr(self, "pool", None)):
            return super().get_new_connection(conn_params)
        connection = self._wait_for_a_turn(pool, conn_params)
        try:
            ConnectionPool.check_connection(connection)
        except OperationalError:
            # The pool's own check would find its dead connections one at a time, with ever longer pauses.
            pool.putconn(connection)
            pool.check()
            return super().get_new_connection(conn_params)
        return connection

    def _wait_for_a_turn(self, pool: ConnectionPool, conn_params: dict[str, Any]) -> Any:
        deadline = time.monotonic() + SECONDS_FOR_A_TURN
        while True:
            try:
                return super().get_new_connection(conn_params)
            except PoolTimeout:
                # The pool shrinks when it cannot connect. While it is full, the server is up and only busy.
                if pool.get_stats()["pool_size"] < pool.max_size or time.monotonic() > deadline:
                    raise
