import base64

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from accounts.models import User
from clusters import access
from clusters.access import trials
from clusters.models import Cluster, Registration
from clusters.transport import unlocking
from clusters.transport.keys import fingerprint, new_private_key, public_key_of
from gateway.sockets import ON_THIS_MACHINE
from tests.support import lab
from tests.support.researcher import text_of, upload
from tests.support.sshd import ASK_CODE, ASK_PASSWORD, CODE, PASSWORD, StandIn

OTHER_KEY = public_key_of(new_private_key())


@pytest.mark.parametrize("login", [lab.ALICE, lab.BOB])
@pytest.mark.parametrize("port", [lab.PORT, lab.INTERACTIVE_PORT])
def test_cluster_login_signs_in_without_staff_rights(lab_cluster, browser, login, port):
    lab_cluster(port=port)
    assert browser.signs_in(login, lab.password(login), "gpu").status_code == 302
    user = User.objects.get(pk=browser.user_id)
    assert (user.username, user.is_staff, user.has_usable_password()) == (f"{login}@gpu", False, False)


@pytest.mark.parametrize("port", [lab.PORT, lab.INTERACTIVE_PORT])
def test_wrong_password_is_named_and_the_login_is_kept(lab_cluster, browser, port):
    lab_cluster(port=port)
    page = text_of(browser.signs_in(lab.ALICE, "not-hers", "gpu"))
    assert "did not accept this login and password" in page
    assert f'value="{lab.ALICE}"' in page and "not-hers" not in page
    assert not User.objects.exists()


@pytest.mark.parametrize(("field", "value"), [("username", "root"), ("username", "a b"), ("password", "")])
def test_root_and_empty_passwords_never_reach_the_cluster(hpc, sshd, browser, field, value):
    answer = browser.asks_for_token(**{field: value})
    assert (answer.status_code, list(answer.json())) == (400, [field])
    assert browser.signs_in(**{field: value}).status_code == 200
    assert sshd.received == []


def test_root_under_another_name_is_refused(hpc, sshd, browser):
    sshd.uid = 0
    assert "does not act as root" in text_of(browser.signs_in("toor"))
    assert not User.objects.exists()


@pytest.mark.parametrize(
    ("pinned", "said"), [(OTHER_KEY, "has changed to"), ("", "yet to confirm")], ids=["old", "none"]
)
def test_host_that_is_not_the_pinned_one_gets_no_credential(add_cluster, sshd, browser, pinned, said):
    add_cluster(host_keys=pinned)
    answer = browser.asks_for_token()
    assert answer.status_code == 503
    assert said in answer.json()["detail"]
    assert not pinned or fingerprint(sshd.host_key) in answer.json()["detail"]
    assert sshd.received == []


def test_cluster_that_is_down_says_so_and_counts_as_no_failure(hpc, sshd, browser):
    sshd.stop()
    assert [browser.asks_for_token().status_code for _ in range(4)] == [503] * 4
    assert "refuses connections" in text_of(browser.signs_in())


def test_server_that_is_too_old_says_so(hpc, sshd, browser):
    sshd.is_too_old = True
    assert "is too old" in text_of(browser.signs_in())


def test_cluster_that_takes_only_keys_gets_no_password(hpc, sshd, browser):
    sshd.methods = "publickey"
    assert "only keys" in text_of(browser.signs_in())
    assert sshd.received == []


@pytest.mark.parametrize("dialogue", [(ASK_PASSWORD, ASK_CODE), (ASK_CODE, ASK_PASSWORD)])
def test_password_and_code_each_go_to_their_own_prompt(hpc, sshd, browser, dialogue):
    sshd.asks(*dialogue)
    assert browser.asks_for_token(code=CODE).status_code == 201
    assert browser.answers(browser.signs_in(), CODE).status_code == 302
    assert sshd.received == [answer for _, answer in dialogue] * 2


@pytest.mark.parametrize(("code", "said"), [("", "asks for a one-time code"), ("000000", "did not accept")])
def test_missing_or_wrong_code_is_named(hpc, sshd, browser, code, said):
    sshd.asks(ASK_PASSWORD, ASK_CODE)
    assert said in browser.asks_for_token(code=code).json()["code"][0]


@pytest.mark.parametrize(
    ("prompt", "said"),
    [
        ("Current password: ", "has expired"),
        ("New password: ", "has expired"),
        ("Favourite colour? ", "cannot answer: “Favourite colour?”"),
        ("Password: ", "did not accept"),
    ],
)
def test_further_prompt_is_explained_to_a_script_and_gets_no_password(hpc, sshd, browser, prompt, said):
    sshd.asks(ASK_PASSWORD, (prompt, "blue"))
    assert said in browser.asks_for_token().json()["password"][0]
    assert sshd.received == [PASSWORD]


def test_cluster_behind_a_jump_host_works_and_both_keys_are_checked(add_cluster, sshd, browser, tmp_path):
    (sshd.home / "on-the-login-node").touch()
    with StandIn(tmp_path / "gate") as gate:
        gate.forwards_to = sshd
        add_cluster(jump_host="127.0.0.1", jump_port=gate.port, jump_host_keys=OTHER_KEY)
        assert "has changed" in text_of(browser.signs_in())
        assert gate.received == []
        Cluster.objects.update(jump_host_keys=gate.host_key, host_keys=OTHER_KEY)
        assert "has changed" in text_of(browser.signs_in())
        assert sshd.received == []
        Cluster.objects.update(host_keys=sshd.host_key)
        assert browser.asks_for_token(install_key=False).status_code == 201
        assert browser.answers(browser.signs_in(), "").status_code == 302  # Empty for the jump host's password.
        access.pool.close()
        assert "on-the-login-node" in browser.lists_files().text


@pytest.mark.parametrize(("realm", "users"), [("", 2), ("campus", 1)])
def test_one_login_is_one_person_only_within_a_realm(add_cluster, browser, realm, users):
    for name in ("hpc", "other"):
        add_cluster(name, realm=realm)
        assert browser.signs_in(cluster=name).status_code == 302
    assert User.objects.count() == users
    assert not Registration.objects.exists()


def test_user_stays_the_same_whatever_the_spelling_name_or_realm(hpc, browser):
    browser.signs_in()
    Cluster.objects.update(name="renamed", realm="campus")
    assert browser.signs_in("Carol", cluster="renamed").status_code == 302
    assert User.objects.count() == 1


@pytest.mark.parametrize(("groups", "is_admitted"), [("staff, physics", True), ("staff,phys", False)])
def test_cluster_admits_only_its_groups(add_cluster, browser, groups, is_admitted):
    add_cluster(groups=groups)
    assert ("only to some groups" not in text_of(browser.signs_in())) == bool(browser.user_id) == is_admitted


def test_disabled_user_loses_sign_in_session_and_tokens(hpc, browser):
    browser.signs_in()
    headers = {"Authorization": f"Bearer {browser.asks_for_token().json()['token']}"}
    assert browser.get("/api/v1/clusters/", headers=headers).status_code == 200
    User.objects.update(is_active=False)
    assert browser.get("/api/v1/clusters/", headers=headers).status_code == 401
    assert browser.get("/clusters/").status_code == 302
    assert "disabled your account" in text_of(browser.signs_in())


@pytest.mark.parametrize(("wanted", "reached"), [("/files/", "/files/"), ("//elsewhere.invalid/", "/")])
def test_sign_in_leads_on_only_to_pages_of_the_portal(hpc, browser, wanted, reached):
    assert browser.signs_in(to=f"/sign-in/?next={wanted}").url == reached


def test_a_key_that_is_costly_to_open_or_cannot_sign_never_reaches_the_cluster(hpc, sshd, browser, monkeypatch):
    monkeypatch.setattr(unlocking, "CPU_SECONDS", 2)
    cheap = PrivateFormat.OpenSSH.encryption_builder().kdf_rounds(1).build(b"phrase")
    locked = Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, cheap)
    head, *body, foot = locked.splitlines()
    data = base64.b64decode(b"".join(body))
    rounds = data.index(b"bcrypt") + len("bcrypt") + 4 + 4 + 16
    costly = b"\n".join([head, base64.b64encode(data[:rounds] + b"\x7f" + data[rounds + 1 :]), foot])
    assert "too long to unlock" in text_of(browser.signs_in(password="phrase", private_key=upload("id", costly)))
    monkeypatch.undo()

    p, q = 2**127 - 1, 2**107 - 1
    d = pow(65537, -1, (p - 1) * (q - 1))
    numbers = rsa.RSAPrivateNumbers(
        p, q, d, d % (p - 1), d % (q - 1), pow(q, -1, p), rsa.RSAPublicNumbers(65537, p * q)
    )
    small = numbers.private_key().private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
    assert "RSA of 1,024 to 8,192 bits" in text_of(browser.signs_in(private_key=upload("id", small)))
    assert sshd.received == []
    assert "did not accept the key" in text_of(browser.signs_in(password="phrase", private_key=upload("id", locked)))


def test_one_visitor_cannot_hold_all_of_a_clusters_pending_logins(hpc, sshd, new_browser, settings):
    settings.SIGNIN_CLUSTER_CAP = 0
    sshd.asks(ASK_PASSWORD, ASK_CODE)
    stranger, carol = new_browser(), new_browser(REMOTE_ADDR="192.0.2.7")
    pages = [stranger.signs_in(f"user{number}") for number in range(4)]
    assert [page.status_code for page in pages] == [200, 200, 200, 429]
    assert carol.answers(carol.signs_in(), CODE).status_code == 302
    assert all("did not accept" in text_of(stranger.answers(page, "wrong")) for page in pages[:3])


def test_an_authority_that_the_cluster_does_not_trust_keeps_no_typed_login_out(add_cluster, new_browser, tmp_path):
    (tmp_path / "ca").write_text(new_private_key())
    add_cluster(certificate_authority={"key_file": str(tmp_path / "ca")})
    assert [new_browser().signs_in(f"user{number}").status_code for number in range(6)] == [302] * 6
    assert {access.ways.of(each).code for each in Registration.objects.all()} == {"password"}
    text, remedy = trials.of_the_ways.function(Cluster.objects.get(), ON_THIS_MACHINE)[0]
    assert "was refused" in text and "TrustedUserCAKeys" in remedy
