"""What a restore repeats. A transaction that is rolled back stands for the time between the backup and the loss."""

from contextlib import contextmanager

import pytest
from django.db import transaction

from accounts import audit
from accounts.models import User
from clusters.auth import joining
from clusters.models import Cluster
from clusters.transport.keys import new_private_key, public_key_of
from portal.operations import withdrawals

KEPT_KEY, STOLEN_KEY, NEW_KEY = (public_key_of(new_private_key()) for _ in range(3))


@pytest.fixture
def since_the_backup(db, settings, tmp_path, django_capture_on_commit_callbacks):
    settings.DATA_DIR = tmp_path

    @contextmanager
    def lost():
        audit.record("key_rotated")
        with transaction.atomic():
            with django_capture_on_commit_callbacks(execute=True):
                yield
            transaction.set_rollback(True)

    return lost


def edit(row, **values):
    vars(row).update(values)
    row.save()


def test_a_restore_grants_no_right_and_names_whom_it_takes_one_from(since_the_backup):
    ada, eve = User.objects.create_user("ada"), User.objects.create_superuser("eve")
    ivo = User.objects.create_user("ivo", is_active=False)
    with since_the_backup():
        edit(ada, is_staff=True, is_superuser=True)
        edit(eve, is_active=False)
        edit(ivo, is_active=True)
    assert withdrawals.repeat() == ["Disabled eve, who was disabled or deleted after the backup."]
    assert list(User.objects.filter(is_active=True).values_list("username", "is_superuser")) == [("ada", False)]


@pytest.mark.parametrize("stays_active", [True, False])
def test_after_a_restore_accounts_that_were_joined_are_as_active_as_the_joint_one(since_the_backup, stays_active):
    kept, absorbed = (User.objects.create_user(name, is_local=False) for name in ("ada@a", "ada@b"))
    with since_the_backup():
        joining.join(kept, absorbed)
        edit(kept, is_active=stays_active)
    withdrawals.repeat()
    assert [user.is_active for user in User.objects.all()] == [stays_active] * 2


@pytest.mark.parametrize(
    ("field", "backed_up", "edited", "restored"),
    [
        ("allows_keys", True, False, False),
        ("allows_keys", False, True, False),
        ("allows_terminals", True, False, False),
        ("keys_after_code", True, False, False),
        ("sends_push", False, True, True),
        ("sends_push", True, False, True),
        ("realm", "campus", "", ""),
        ("groups", "", "a", "a"),
        ("groups", "a, b", "b,c", "b"),
        ("groups", "a", "b", "b"),
        ("groups", "a", "", "a"),
        ("portal_addresses", "192.0.2.1 192.0.2.2", "192.0.2.2", "192.0.2.2"),
        pytest.param("host_keys", f"{KEPT_KEY}\n{STOLEN_KEY}", f"{KEPT_KEY}\n{NEW_KEY}", KEPT_KEY, id="host_keys"),
    ],
)
def test_a_restore_repeats_what_narrowed_access_to_a_cluster(since_the_backup, field, backed_up, edited, restored):
    cluster = Cluster.objects.create(name="hpc", host="127.0.0.1", scheduler="slurm", **{field: backed_up})
    with since_the_backup():
        edit(cluster, name="renamed", **{field: edited})
    assert (field in "".join(withdrawals.repeat())) == (restored != backed_up)
    assert getattr(Cluster.objects.get(), field) == restored
