"""Certificates on real sshd: a user's own, and those that the site's authority signs for the portal."""

import subprocess
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import User
from clusters import access
from clusters.access import authority, trials
from clusters.auth import signin
from clusters.models import Cluster, Identity, Registration
from clusters.problems import ClusterProblem
from clusters.transport.certificates import Certificate
from gateway.sockets import ON_THIS_MACHINE
from tests.support import centre, lab
from tests.support.browser import Browser
from tests.support.researcher import text_of, upload

KEY_FILE = {"key_file": str(centre.STATE / "user_ca")}
SSH_KEYGEN = ["ssh-keygen", "-q", "-s", KEY_FILE["key_file"], "-I", "portal", "-V", "-5m:+5m", "-n"]
BY_FILE = {"command": [*SSH_KEYGEN, "{user}", "{public_key}"]}
# As Vault's command does: the key comes on standard input, and the certificate goes to standard output.
PIPING = 'cd "$(mktemp -d)"; cat >key.pub; "$@" key.pub; cat key-cert.pub; rm -r "$PWD"'
BY_PIPE = {"command": ["sh", "-c", PIPING, "sh", *SSH_KEYGEN, "{user}"]}


def files_of(key, certificate):
    return {"private_key": upload("id", key.read_bytes()), "certificate": upload("id-cert.pub", certificate)}


def doctor_finds():
    return trials.of_the_ways.at(ON_THIS_MACHINE, Cluster.objects.get(), ON_THIS_MACHINE)


def vouched_for(login):
    user, browser = User.objects.create_user(f"{login} by single sign-on"), Browser(cluster="gpu")
    signin.vouch_for(user, Cluster.objects.get(), login)
    browser.force_login(user)
    return browser


def test_a_users_own_certificate_works_until_it_expires(door, own_key):
    browser = door(centre.CERTIFICATE_PORT)

    def signs_in(login, validity):
        return browser.signs_in(password="", **files_of(own_key, centre.certify(own_key, login, validity).read_bytes()))

    assert "did not accept the key" in text_of(signs_in(lab.BOB, "-5m:+1h"))
    assert "This certificate has expired" in text_of(signs_in(lab.ALICE, "-2h:-1h"))
    assert signs_in(lab.ALICE, "-5m:+1h").status_code == 302
    as_windows_saves_it = b"\xef\xbb\xbf" + centre.certify(own_key, lab.ALICE).read_bytes().replace(b"\n", b"\r\n")
    page = browser.registers("own_key", username=lab.ALICE, **files_of(own_key, as_windows_saves_it))
    assert "with a key" in page and "whose certificate is good until" in browser.get("/clusters/").text
    access.pool.close()
    assert browser.lists_files().status_code == 200

    Registration.objects.update(key_certificate=centre.certify(own_key, lab.ALICE, "-2h:-1h").read_text())
    access.pool.close()
    assert browser.lists_files().json()["code"] == "sign_in_needed"
    assert "Your certificate has expired" in browser.get("/clusters/").text


@pytest.mark.parametrize(
    ("port", "signer"),
    [(centre.CERTIFICATE_PORT, each) for each in (KEY_FILE, BY_FILE, BY_PIPE)] + [(centre.RSA_PORT, KEY_FILE)],
)
def test_with_an_authority_nothing_is_stored_or_installed(door, port, signer):
    door(port, certificate_authority=signer)
    before, browser = lab.authorized_keys(lab.ALICE), vouched_for(lab.ALICE)
    access.pool.close()
    assert browser.lists_files().status_code == 200
    assert list(Registration.objects.values_list("key_secret", "password_secret")) == [("", "")]
    assert lab.authorized_keys(lab.ALICE) == before
    assert doctor_finds() == [("a login with a certificate works", "")]


def test_a_password_proves_the_login_and_the_authority_takes_over_from_the_portals_key(door):
    browser = door(centre.RSA_PORT)
    assert browser.asks_for_token().json()["way"] == "key"
    key = Registration.objects.get().public_key
    Cluster.objects.update(certificate_authority=KEY_FILE)
    assert browser.signs_in().status_code == 302
    assert key not in lab.authorized_keys(lab.ALICE) and "stores nothing" in browser.get("/clusters/").text
    assert not (Registration.objects.get().key_secret or Identity.objects.get().password_secret)

    Registration.objects.update(certified_until=timezone.now())
    access.pool.close()
    assert browser.lists_files().json()["code"] == "sign_in_needed"


def test_a_login_that_was_only_named_gets_no_certificate(door):
    door(centre.CERTIFICATE_PORT, certificate_authority=KEY_FILE)
    browser = vouched_for(lab.ALICE)
    browser.presses("gpu/revoke")
    for login in (lab.BOB, lab.ALICE):
        browser.registers("key_service", username=login)
        assert "did not accept the key" in browser.presses("gpu/try-key")
        assert browser.lists_files().status_code == 409
    assert not Registration.objects.exclude(certified_until=None).exists()


def test_a_session_alone_renews_nothing_and_another_host_needs_a_new_proof(door):
    browser = door(centre.RSA_PORT, certificate_authority=KEY_FILE)
    browser.signs_in()
    until = Registration.objects.get().certified_until
    assert "stores nothing" in browser.registers()
    assert Registration.objects.get().certified_until == until
    door(centre.CERTIFICATE_PORT)
    assert browser.lists_files().json()["code"] == "sign_in_needed"


def test_it_never_signs_for_root_or_a_system_account(door, tmp_path):
    door(centre.CERTIFICATE_PORT, certificate_authority={"command": ["touch", str(tmp_path / "asked")]})
    cluster = Cluster.objects.get()
    for login in ("root", "Root", "root@campus", "slurm", "man", "nobody", "_apt", f"{lab.ALICE},root", "-h", ""):
        with pytest.raises(ClusterProblem, match="system account"):
            authority.signed_key(cluster, login)
    Cluster.objects.update(certificate_authority=cluster.certificate_authority | {"min_uid": 60_000})
    with pytest.raises(ClusterProblem, match="system account"):
        vouched_for(lab.ALICE)
    assert not (tmp_path / "asked").exists()


def test_a_certificate_is_for_one_login_and_five_minutes(door):
    door(centre.CERTIFICATE_PORT, certificate_authority=KEY_FILE)
    text = authority.signed_key(Cluster.objects.get(), lab.ALICE).certificate
    shown = subprocess.run(["ssh-keygen", "-Lf-"], input=text, capture_output=True, text=True).stdout
    assert shown.partition("Principals:")[2].split() == [
        *(lab.ALICE, "Critical", "Options:", "(none)", "Extensions:", "permit-pty")
    ]
    assert Certificate.read(text.encode()).expires_at <= timezone.now() + timedelta(minutes=5)


@pytest.mark.parametrize(
    ("signer", "cause"),
    [
        ({"key_file": "/nowhere"}, "No such file"),
        ({"command": ["sh", "-c", "echo token 123 is stale >&2; exit 2"]}, "token 123 is stale"),
        ({"command": [*SSH_KEYGEN, "somebody", "{public_key}"]}, "not for this key and for"),
    ],
)
def test_an_authority_that_fails_costs_no_registration_and_only_doctor_says_why(door, signer, cause):
    door(centre.CERTIFICATE_PORT, certificate_authority=KEY_FILE)
    browser = vouched_for(lab.ALICE)
    Cluster.objects.update(certificate_authority=signer)
    access.pool.close()
    answer = browser.lists_files()
    assert (answer.status_code, answer.json()["code"]) == (503, "authority_failed") and cause not in answer.text
    [(text, remedy)] = doctor_finds()
    assert cause in text and "certificate_authority" in remedy
    assert Registration.objects.get().is_certified
