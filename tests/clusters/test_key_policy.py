"""What the portal may do to log in for a user who is away."""

from clusters import access, tasks
from clusters.models import Cluster, Identity, Registration
from clusters.transport import handshake
from tests.support.researcher import text_of
from tests.support.sshd import PASSWORD


def test_no_key_is_installed_until_an_administrator_allows_it(transactional_db, sshd, browser):
    Cluster.objects.create(name="hpc", host="127.0.0.1", port=sshd.port, host_keys=sshd.host_key, scheduler="direct")
    browser.signs_in()
    assert "installs no key here" in text_of(browser.get("/clusters/register/"))
    assert "for 12 hours" in browser.registers(wants_key=True)
    assert browser.asks_for_token(install_key=True).json()["has_key"] is False
    assert not sshd.authorized_keys.exists()
    Cluster.objects.update(allows_keys=True)
    assert browser.asks_for_token().json()["has_key"] is True


def test_forbidding_keys_takes_the_portals_out(hpc, sshd, browser):
    browser.asks_for_token()
    Cluster.objects.update(allows_keys=False)
    tasks.tend_keys()
    assert (sshd.key_lines(), Registration.objects.get().key_secret) == ([], "")
    browser.signs_in()
    assert (sshd.key_lines(), browser.lists_files().status_code) == ([], 200)


def test_where_logins_are_approved_on_a_phone_the_portal_makes_none_by_itself(add_cluster, sshd, browser):
    add_cluster(allows_keys=False, sends_push=True, realm="campus")
    add_cluster("other", realm="campus")
    browser.signs_in()
    assert not Identity.objects.get().has_password
    assert "while its connection stays open" in browser.registers()
    browser.signs_in(cluster="other")
    assert browser.lists_files().status_code == 200
    access.pool.close()
    assert browser.lists_files().json()["code"] == "sign_in_needed"
    assert sshd.received == [PASSWORD] * 2


def test_telling_of_the_push_drops_the_passwords_that_are_held(hpc, browser):
    browser.asks_for_token(install_key=False)
    hpc.sends_push = True
    hpc.save()
    assert not Registration.objects.get().has_password


def test_a_push_that_nobody_answers_is_not_sent_again(hpc, sshd, browser, monkeypatch):
    browser.signs_in()
    browser.registers()
    access.pool.close()
    sshd.approved.clear()
    monkeypatch.setattr(handshake, "LOGIN_TIMEOUT", 1)
    assert [browser.lists_files().json()["code"] for _ in range(2)] == ["sign_in_needed"] * 2
    assert not Registration.objects.get().has_password
