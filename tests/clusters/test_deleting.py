import pytest
from django.contrib.auth.models import Permission

from accounts.models import User
from clusters import access
from clusters.models import Registration
from jobs import lifecycle
from jobs.models import Job
from tests.support.researcher import text_of

each_kind = pytest.mark.parametrize("kind", ["cluster", "user"])


@pytest.fixture
def job(hpc, browser):
    browser.asks_for_token()
    registration = Registration.objects.get()
    return Job.objects.create(user=registration.user, cluster=hpc, registration=registration, name="long run")


def deletes(client, row, in_bulk=False):
    url = f"/admin/{row._meta.app_label}/{row._meta.model_name}/"
    body = {"post": "yes", "action": "delete_selected", "_selected_action": row.pk}
    page = client.post(url if in_bulk else f"{url}{row.pk}/delete/", body, follow=True)
    return text_of(page), not type(row).objects.filter(pk=row.pk).exists()


@each_kind
@pytest.mark.parametrize("in_bulk", [False, True])
def test_deleting_waits_for_jobs_to_end_and_takes_the_key_out(job, sshd, admin_client, kind, in_bulk):
    page, is_gone = deletes(admin_client, getattr(job, kind), in_bulk)
    assert ("“long run” of carol, which has not ended" in page, is_gone, len(sshd.key_lines())) == (True, False, 1)
    lifecycle.move(job, "cancelled")
    assert deletes(admin_client, getattr(job, kind), in_bulk)[1]
    assert (sshd.key_lines(), Job.objects.count(), Registration.objects.count()) == ([], 0, 0)


@each_kind
def test_a_cluster_that_is_gone_does_not_stop_it_and_the_lines_left_are_named(job, sshd, admin_client, kind):
    lifecycle.move(job, "cancelled")
    access.pool.close()
    sshd.stop()
    page, is_gone = deletes(admin_client, getattr(job, kind))
    assert is_gone and "authorized_keys of carol@hpc" in page


@each_kind
def test_only_superusers_delete(job, sshd, client, kind):
    lifecycle.move(job, "cancelled")
    manager = User.objects.create_user("manager", is_staff=True)
    manager.user_permissions.set(Permission.objects.all())
    client.force_login(manager)
    assert (deletes(client, getattr(job, kind))[1], len(sshd.key_lines())) == (False, 1)
