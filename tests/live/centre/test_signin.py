"""The login node's doors: a password and a code, a key and a code, and a certificate."""

import os
import subprocess

import pytest
from django.test import Client

from accounts.models import User
from tests.support import centre, lab
from tests.support.researcher import Researcher


def asks_for_token(**fields):
    body = {"cluster": "gpu", "username": lab.ALICE, "password": lab.password(lab.ALICE), "install_key": False}
    return Client().post("/api/v1/tokens/", body | fields, "application/json")


@pytest.fixture
def ssh(tmp_path):
    """Logs alice in with OpenSSH's own client, and tells whether that worked."""
    known_hosts, askpass = tmp_path / "known_hosts", tmp_path / "askpass"
    known_hosts.write_text(f"centre {centre.host_key()}\n")
    askpass.write_text('#!/bin/sh\necho "$ANSWER"\n')
    askpass.chmod(0o700)
    options = [
        f"UserKnownHostsFile={known_hosts}",
        "HostKeyAlias=centre",
        "IdentityAgent=none",
        "NumberOfPasswordPrompts=1",
    ]

    def log_in(port, key, answer=""):
        command = ["ssh", "-Fnone", *(f"-o{option}" for option in options), f"-p{port}", f"-i{key}"]
        environment = os.environ | {"SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force", "ANSWER": answer}
        done = subprocess.run(
            [*command, f"{lab.ALICE}@{lab.HOST}", "hostname"], env=environment, input="", capture_output=True, text=True
        )
        assert done.stdout == "login\n" or "Permission denied" in done.stderr, done.stderr
        return done.returncode == 0

    return log_in


def test_a_password_and_a_code_sign_in_once_and_jobs_run_on_that_connection(lab_cluster):
    cluster = lab_cluster(**centre.settings(port=centre.TOTP_PORT))
    assert "asks for a one-time code" in asks_for_token().json()["code"][0]
    code = centre.code(lab.ALICE)
    assert asks_for_token(code=code).status_code == 201
    assert "did not accept" in asks_for_token(code=code).json()["code"][0]
    alice = Researcher(User.objects.get(), cluster)
    assert alice.reads(alice.runs("echo $USER")) == f"{lab.ALICE}\n"


def test_one_door_wants_a_key_and_then_a_code(ssh, own_key):
    assert not ssh(centre.KEY_TOTP_PORT, own_key, "no code")
    assert not ssh(centre.KEY_TOTP_PORT, "/dev/null", centre.code(lab.ALICE))
    assert ssh(centre.KEY_TOTP_PORT, own_key, centre.code(lab.ALICE))


def test_one_door_wants_a_certificate_that_is_valid_for_the_user(ssh, own_key):
    assert not ssh(centre.CERTIFICATE_PORT, own_key)
    for login, validity, is_admitted in (
        (lab.BOB, "-5m:+1h", False),
        (lab.ALICE, "-2h:-1h", False),
        (lab.ALICE, "-5m:+1h", True),
    ):
        centre.certify(own_key, login, validity)
        assert ssh(centre.CERTIFICATE_PORT, own_key) == is_admitted


@pytest.mark.parametrize("port", [centre.KEY_TOTP_PORT, centre.CERTIFICATE_PORT])
def test_the_portal_says_that_those_doors_take_no_password(lab_cluster, port):
    lab_cluster(**centre.settings(port=port))
    assert "takes no passwords, only keys" in asks_for_token(code=centre.code(lab.ALICE)).json()["password"][0]
