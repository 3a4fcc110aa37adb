"""An upgrade takes no key away, and widens no access."""

import pytest

from tests.support import release
from tests.support.processes import Portal

pytestmark = pytest.mark.full  # Each starts the portal's processes.

ACCESS = """
from portal.cli.startup import prepare_database
from clusters.models import Cluster
prepare_database()
for allows in ("allows_terminals", "allows_keys"):
    print(*Cluster.objects.filter(**{allows: True}).order_by("pk").values_list("name", flat=True))
"""
# The site got terminals by an upgrade, when it had two of its three clusters.
UPGRADED = """
UPDATE django_migrations SET applied = (SELECT created_at FROM clusters_registration WHERE login = 'chosen')
WHERE app = 'clusters' AND name = '0004_terminals';
"""


def test_clusters_keep_their_keys_and_have_no_terminals_that_nobody_chose(tmp_path):
    release.put_database(portal := Portal(tmp_path), then=UPGRADED)
    assert portal.shell(ACCESS).splitlines() == ["chosen keyed", "keyed"]


def test_the_backup_of_a_site_that_got_terminals_by_an_upgrade_keeps_only_those_that_were_chosen(tmp_path):
    portal = Portal(tmp_path)
    backup = release.backup_with(lambda all_: sorted(all_, key=lambda key: key[1] == "0004_terminals"), tmp_path / "z")
    assert "Terminals are off on untouched" in portal.run("restore", backup).stdout
    assert portal.shell(ACCESS).splitlines() == ["chosen", "keyed"]
