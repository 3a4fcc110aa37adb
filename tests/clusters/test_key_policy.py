"""What the portal may do to log in for a user who is away."""

from clusters import access, tasks
from clusters.models import Cluster, Identity, Registration
from clusters.transport import handshake
from clusters.transport.keys import new_private_key, public_key_of
from tests.support.researcher import text_of, upload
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


def test_a_key_made_for_its_user_to_install_obeys_the_policy_and_their_own_does_not(hpc, sshd, browser, new_browser):
    dave, own = new_browser(), new_private_key()
    dave.signs_in("dave")
    browser.signs_in()
    browser.registers("key_service", username="carol")
    sshd.key_service += [Registration.objects.get().public_key, public_key_of(own)]
    dave.registers("own_key", username="dave", private_key=upload("id", own))
    assert "The key works" in browser.presses("hpc/try-key")
    Cluster.objects.update(allows_keys=False)
    assert "does not allow keys" in browser.presses("hpc/try-key")
    tasks.tend_keys()
    assert "does not allow keys" in browser.registers("key_service", username="carol")
    assert [each.login for each in Registration.objects.exclude(key_secret="")] == ["dave"]


def test_where_logins_are_approved_on_a_phone_the_portal_makes_none_by_itself(add_cluster, sshd, browser):
    add_cluster(allows_keys=False, sends_push=True, realm="campus")
    add_cluster("other", realm="campus")
    browser.signs_in()
    assert not Identity.objects.get().has_password
    assert "keeps this connection open" in browser.registers()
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
