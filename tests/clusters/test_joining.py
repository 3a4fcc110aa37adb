"""One person has one account, whatever becomes of the clusters' realms."""

import pytest

from accounts.models import User
from clusters.models import Cluster, Registration
from clusters.site.file import import_site
from jobs.models import Job, Subscription, Template
from tests.support.researcher import text_of
from tests.support.sshd import LOGIN, PASSWORD

pytestmark = pytest.mark.full  # For their many sign-ins.


@pytest.fixture
def works_on(new_browser):
    """Signs in, registers the cluster, and leaves a job named after it and a template."""

    def work(name, login=LOGIN):
        browser = new_browser()
        browser.signs_in(login, cluster=name)
        browser.registers(cluster=name, wants_key=True)
        leave_job(Registration.objects.get(user=browser.user_id, cluster__name=name), name)
        Template.objects.get_or_create(user_id=browser.user_id, title="mine", defaults={"submission": {}})
        Subscription.objects.get_or_create(user_id=browser.user_id)
        return browser

    return work


@pytest.fixture
def jobs_on(new_browser):
    def jobs(name, login=LOGIN):
        browser = new_browser()
        browser.signs_in(login, cluster=name)
        return sorted(job["name"] for job in browser.get("/api/v1/jobs/").json()["results"])

    return jobs


def leave_job(registration, name, **fields):
    owners = {"user": registration.user, "cluster": registration.cluster, "registration": registration}
    is_first = not registration.user.jobs.exists()
    fields = {"idempotency_key": "first" if is_first else ""} | fields
    Job.objects.create(**owners, name=name, scheduler="direct", state="completed", **fields)


def set_realm(name, realm):
    import_site(f"clusters: [{{name: {name}, realm: '{realm}'}}]".encode())


def joins(browser, cluster="other", username="cmartin", password=PASSWORD):
    return browser.presses("join", cluster=cluster, username=username, password=password)


@pytest.mark.parametrize("realms", [("a", "b"), ("a", ""), ("", "a", "b"), ("a", "b", "", "a")])
@pytest.mark.parametrize("has_sibling", [False, True])
def test_editing_the_realm_keeps_everyones_jobs(add_cluster, works_on, jobs_on, realms, has_sibling):
    add_cluster(realm=realms[0])
    if has_sibling:
        add_cluster("other", realm="a")
    works_on("hpc")
    for realm in realms[1:]:
        set_realm("hpc", realm)
        assert (jobs_on("hpc"), User.objects.count()) == (["hpc"], 1)


def test_a_cluster_that_leaves_a_realm_no_longer_leads_to_the_accounts_of_the_others(add_cluster, works_on, jobs_on):
    for name in ("hpc", "other"):
        add_cluster(name, realm="campus")
    works_on("other")
    set_realm("hpc", "")
    assert (jobs_on("hpc"), jobs_on("other")) == ([], ["other"])


@pytest.mark.parametrize("order", [("hpc", "other"), ("other", "hpc")])
def test_a_mistaken_realm_joins_no_accounts_and_can_be_undone(add_cluster, works_on, jobs_on, order):
    for name in ("hpc", "other"):
        add_cluster(name)
        works_on(name)
    works_on("hpc", "dave")
    for realm in ("campus", ""):
        for name in order:
            set_realm(name, realm)
        assert [jobs_on(name) for name in order] == [[name] for name in order]
        assert (jobs_on("hpc", "dave"), jobs_on("other", "dave")) == (["hpc"], ["hpc"] if realm else [])


def test_a_login_with_two_accounts_in_one_realm_can_join_them(add_cluster, works_on, jobs_on):
    for name in ("hpc", "other"):
        add_cluster(name)
        browser = works_on(name)
    Cluster.objects.update(realm="campus")
    joins(browser, "hpc", LOGIN)
    assert jobs_on("other") == jobs_on("hpc") == ["hpc", "other"]
    assert sorted(User.objects.get().templates.values_list("title", flat=True)) == ["mine", "mine (2)"]


def test_a_shared_realm_lets_no_disabled_user_back_in(add_cluster, works_on, browser):
    for name in ("hpc", "other"):
        add_cluster(name)
        works_on(name)
    User.objects.filter(username="carol@other").update(is_active=False)
    Cluster.objects.update(realm="campus")
    assert "disabled your account" in text_of(browser.signs_in(cluster="other"))


def test_a_user_who_proves_both_logins_has_one_account_with_all_that_both_had(
    hpc, add_cluster, sshd, works_on, jobs_on
):
    add_cluster("other")
    other, carol = works_on("other", "cmartin"), works_on("hpc")
    token = {"Authorization": f"Bearer {other.asks_for_token('cmartin', cluster='other').json()['token']}"}
    for browser in (carol, other):
        browser.registers("password", username=LOGIN, password=PASSWORD, wants_key=True)
    for each in Registration.objects.filter(cluster=hpc):
        leave_job(each, "from a shell", kind="shell", idempotency_key=f"\t{each.pk} 7 today")
    leave_job(Registration.objects.get(cluster=hpc, user=other.user_id), "twin")
    Registration.objects.filter(cluster=hpc, user=other.user_id).update(setup_lines="module load a")

    assert "did not accept" in joins(carol, password="wrong")
    assert User.objects.count() == 2
    assert "Both logins now lead" in joins(carol)

    assert jobs_on("hpc") == jobs_on("other", "cmartin") == ["from a shell", "hpc", "other", "twin"]
    assert carol.lists_files().status_code == carol.lists_files("other").status_code == 200
    assert other.get("/api/v1/jobs/").status_code == 401
    assert other.get("/api/v1/jobs/", headers=token).json()["count"] == 4
    assert (len(sshd.key_lines()), hpc.registrations.get().setup_lines) == (2, "module load a")


def test_an_open_session_alone_cannot_add_a_login(hpc, add_cluster, sshd, browser, new_browser):
    add_cluster("other")
    browser.signs_in()
    found_open = new_browser()
    found_open.force_login(User.objects.get())
    assert "Sign in again" in joins(found_open)
    assert sshd.received == [PASSWORD]


def test_accounts_with_different_logins_on_one_cluster_are_not_joined(hpc, sshd, works_on):
    works_on("hpc", "cmartin")
    assert "Revoke one first" in joins(works_on("hpc"), "hpc")
    assert (User.objects.count(), len(sshd.key_lines())) == (2, 2)


def test_a_superuser_joins_two_accounts_but_never_a_local_one(hpc, add_cluster, works_on, jobs_on, admin_client):
    add_cluster("other")
    one, other = works_on("hpc").user_id, works_on("other").user_id

    def join(*users, **answer):
        body = {"action": "join_accounts", "_selected_action": users} | answer
        return text_of(admin_client.post("/admin/accounts/user/", body, follow=True))

    assert "cannot be joined" in join(one, User.objects.get(is_local=True).pk, kept=one)
    assert "cannot be undone" in join(one, other)
    assert "is now part of carol@other" in join(one, other, kept=other)
    assert jobs_on("hpc") == ["hpc", "other"]
