"""A new site's tables are made without running the migrations, and must be just what those would make."""

import json
from contextlib import ExitStack

import pytest

from tests.support import processes

# The order of columns, and the names that a database gives to constraints, depend on the way there.
DESCRIBE = """
import json
from django.db import connection
look, cursor, tables = connection.introspection, connection.cursor(), {}
for table in look.table_names():
    described = look.get_table_description(cursor, table)
    columns = [(each.name, each.type_code, each.display_size, each.null_ok, each.default) for each in described]
    if table == "auth_group_permissions":  # Django's own model and migration differ on the width of this id.
        columns = [column for column in columns if column[0] != "id"]
    constraints = [sorted(each.items()) for each in look.get_constraints(cursor, table).values()]
    cursor.execute(f"SELECT count(*) FROM {table}")
    tables[table] = [sorted(map(str, columns)), sorted(map(str, constraints)), cursor.fetchone()]
print(json.dumps(tables))
"""


@pytest.mark.parametrize("engine", ["SQLite", "PostgreSQL"])
def test_a_new_database_is_what_the_migrations_would_make(tmp_path, engine):
    described = []
    with ExitStack() as stack:
        for command in (["site", "export"], ["manage", "migrate"]):
            (folder := tmp_path / command[0]).mkdir()
            server = stack.enter_context(processes.postgres()) if engine == "PostgreSQL" else None
            portal = processes.Portal(folder, **({"PORTAL_DATABASE_URL": server.url} if server else {}))
            portal.run(*command)
            described.append(json.loads(portal.shell(DESCRIBE)))
    made, migrated = described
    assert made == migrated
    assert made["auth_permission"][2] > [100]
