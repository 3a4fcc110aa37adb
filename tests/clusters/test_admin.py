import socket

import pytest
from django.contrib.auth.models import Permission
from django.test import Client

from accounts.models import User
from clusters.models import Cluster, Queue
from clusters.transport.keys import fingerprint, new_private_key, public_key_of
from tests.support.researcher import text_of
from tests.support.sshd import StandIn

CLUSTERS = "/admin/clusters/cluster/"


@pytest.fixture
def manager(db):
    user, client = User.objects.create_user("manager", is_staff=True), Client()
    user.user_permissions.set(Permission.objects.filter(content_type__app_label__in=["clusters", "accounts"]))
    client.force_login(user)
    return client


def edit(client, row, **changes):
    url = f"/admin/clusters/{row._meta.model_name}/{row.pk}/change/"
    form = client.get(url).context["adminform"].form
    shown = {field.name: field.value() for field in form if field.value() is not None}
    page = text_of(client.post(url, shown | changes, follow=True))
    row.refresh_from_db()
    return page


def use_test_connection(client, cluster, **fields):
    body = {"action": "test_connection", "_selected_action": cluster.pk} | fields
    return text_of(client.post(CLUSTERS, body, follow=True))


@pytest.mark.parametrize("model", ["cluster", "queue", "application", "registration"])
def test_lists_and_rows_open(admin_client, ada, model):
    url = f"/admin/clusters/{model}/"
    row = admin_client.get(url).context["cl"].result_list[0]
    assert admin_client.get(f"{url}{row.pk}/change/").status_code == 200
    assert ada.get(url).status_code == 302


@pytest.mark.parametrize(
    ("rows", "changes", "said"),
    [
        ("queues", {"min_cpus": 4, "max_cpus": 2}, "minimum is above the maximum"),
        ("applications", {"min_gpus": 5}, "minimum is above the maximum"),
        ("queues", {"default_walltime_seconds": "3h"}, "outside this queue's limits"),
        ("queues", {"max_walltime_seconds": "2:30"}, "could mean 2h30m or 2m30s"),
        ("applications", {"min_walltime_seconds": "121h"}, "No job could meet both"),
        ("queues", {"name": "media"}, "already"),
        ("applications", {"name": "script"}, "already"),
    ],
)
def test_impossible_setting_is_refused_with_its_reason(admin_client, cluster, rows, changes, said):
    assert said in edit(admin_client, getattr(cluster, rows).first(), **changes)


def test_application_cannot_have_a_queue_of_another_cluster(admin_client, cluster):
    foreign = Queue.objects.create(cluster=Cluster.objects.create(name="other"), name="far")
    assert "a queue of another cluster" in edit(admin_client, cluster.applications.first(), queues=[foreign.pk])
    assert not foreign.applications.exists()


def test_prologues_from_a_browser_lose_their_carriage_returns(admin_client, cluster):
    edit(admin_client, cluster, command_prologue="a=1\r\nb=2", job_prologue="c=3\r\nd=4")
    assert (cluster.command_prologue, cluster.job_prologue) == ("a=1\nb=2", "c=3\nd=4")


def test_host_key_is_shown_and_pinned_only_once_confirmed(add_cluster, sshd, admin_client, browser):
    cluster = add_cluster(host_keys="")
    assert fingerprint(sshd.host_key) in use_test_connection(admin_client, cluster)
    assert browser.asks_for_token().status_code == 503
    assert "Pinned" in use_test_connection(admin_client, cluster, key=sshd.host_key, field="host_keys")
    assert "It is the pinned key" in use_test_connection(admin_client, cluster)
    assert browser.asks_for_token().status_code == 201


def test_pinning_a_key_unpins_only_those_that_were_ticked(add_cluster, sshd, admin_client):
    other, old = (public_key_of(new_private_key()) for _ in range(2))
    cluster = add_cluster(host_keys=f"# login2\n{other}\n{old}")
    use_test_connection(admin_client, cluster, key=sshd.host_key)
    assert Cluster.objects.get().endpoint.host_keys == (other, old, sshd.host_key)
    use_test_connection(admin_client, cluster, key=sshd.host_key, unpin=fingerprint(old))
    assert Cluster.objects.get().host_keys == f"# login2\n{other}\n{sshd.host_key}"


def test_every_node_behind_a_round_robin_name_is_shown(add_cluster, sshd, admin_client, tmp_path, monkeypatch):
    resolve, nodes = socket.getaddrinfo, {"login.test": ["127.0.0.1", "127.0.0.2"]}

    def round_robin(host, *rest, **options):
        return [found for node in nodes.get(host, [host]) for found in resolve(node, *rest, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", round_robin)
    with StandIn(tmp_path / "second", ("127.0.0.2", sshd.port)) as second:
        cluster = add_cluster(host="login.test")
        assert fingerprint(second.host_key) in use_test_connection(admin_client, cluster)
        use_test_connection(admin_client, cluster, key=second.host_key)
        assert "It is the pinned key" in use_test_connection(admin_client, cluster)


def test_wrong_passwords_for_a_jump_host_count_like_any_others(add_cluster, sshd, admin_client):
    cluster = add_cluster(jump_host="127.0.0.1", jump_port=sshd.port, jump_host_keys=sshd.host_key)
    for _ in range(3):
        page = use_test_connection(admin_client, cluster, username="carol", password="wrong")
    assert ("Too many sign-ins" in page, len(sshd.received)) == (True, 2)


def test_changed_key_and_outage_are_reported(add_cluster, sshd, admin_client):
    cluster = add_cluster(host_keys=public_key_of(new_private_key()))
    assert "This is not a pinned key" in use_test_connection(admin_client, cluster)
    sshd.stop()
    assert "refuses connections" in use_test_connection(admin_client, cluster)


def test_queue_manager_edits_limits_but_nothing_that_runs_code_or_gets_passwords(manager, cluster):
    queue, application, key = cluster.queues.first(), cluster.applications.first(), public_key_of(new_private_key())
    edit(manager, queue, max_cpus=8, extra_directives="--qos=long")
    edit(manager, application, description="New", default_interpreter="perl")
    edit(manager, cluster, title="New", host="127.0.0.1", host_keys=key, job_prologue="true", realm="campus")
    use_test_connection(manager, cluster, key=key)
    cluster.refresh_from_db()
    assert (queue.max_cpus, queue.extra_directives) == (8, "")
    assert (application.description, application.default_interpreter) == ("New", "python3")
    assert (cluster.title, cluster.host) == ("New", "gpu.example.org")
    assert cluster.host_keys == cluster.job_prologue == cluster.realm == ""
    user = User.objects.get(username="manager")
    for url in (f"{CLUSTERS}add/", f"{CLUSTERS}{cluster.pk}/delete/", f"/admin/accounts/user/{user.pk}/change/"):
        assert manager.post(url).status_code == 403


def test_queue_manager_is_told_of_a_fault_in_what_only_superusers_edit(manager, cluster):
    Cluster.objects.update(scheduler="slurm", scheduler_options={"left": "over"})
    Queue.objects.update(extra_directives="--time=soon")
    assert "This scheduler's options are" in edit(manager, cluster, title="New")
    assert "soon" in edit(manager, cluster.queues.first(), max_cpus=8)


def test_application_is_never_left_without_a_queue_that_fits(admin_client, cluster):
    url = f"/admin/clusters/queue/{cluster.queues.get(name='gpuparalela').pk}"
    assert b"which has no other queue" in admin_client.post(f"{url}/delete/", {"post": "yes"}).content
    assert (
        b"No job could meet both" in admin_client.post(f"{url}/change/", {"name": "gpuparalela", "max_cpus": 1}).content
    )
