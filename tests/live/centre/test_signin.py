"""The login node's questions, from real sshd and PAM, relayed to a browser and to a program."""

import pytest

from accounts.models import AuditEntry, SignInAttempt, User
from clusters import access
from clusters.auth import dialogues
from clusters.models import Cluster, ClusterStatus, Identity, Registration
from tests.support import centre, lab
from tests.support.browser import Browser
from tests.support.dialogues import fields_in, prompts_in
from tests.support.researcher import Researcher, text_of, upload
from tests.support.waiting import until

PASSWORD = lab.password(lab.ALICE)


def way_after_registering(browser):
    assert browser.user_id
    browser.registers()
    assert browser.lists_files().status_code == 200
    return access.ways.of(Registration.objects.get()).code


def test_a_password_and_a_code_sign_in_once_and_jobs_run_on_that_connection(door):
    browser = door(centre.TOTP_PORT, **{key: centre.settings()[key] for key in ("queues", "applications")})
    assert "asks for a one-time code" in browser.asks_for_token().json()["code"][0]
    code, logins = centre.code(lab.ALICE), centre.logins(lab.ALICE)
    assert browser.asks_for_token(code=code).json()["way"] == "connection"
    assert "did not accept" in browser.asks_for_token(code=code).json()["code"][0]
    alice = Researcher(User.objects.get(), Cluster.objects.get())
    assert alice.reads(alice.runs("echo $USER")) == f"{lab.ALICE}\n"
    Cluster.objects.update(command_prologue="export EDITED=yes")
    with access.connect(alice.registration) as connection:
        assert connection.run("echo $EDITED").text == "yes\n"
    assert centre.logins(lab.ALICE) == logins + 1


def test_the_code_is_asked_for_in_the_clusters_words_and_only_then(door):
    browser = door(centre.TOTP_PORT)
    assert "one-time-code" not in browser.get("/sign-in/").text
    page = browser.signs_in(to="/sign-in/?next=/files/")
    assert prompts_in(page) == ["Verification code:"]
    assert PASSWORD not in page.text and "no-store" in page["Cache-Control"] and not browser.user_id
    assert browser.answers(page, centre.code(lab.ALICE)).url == "/files/"
    assert way_after_registering(browser) == "connection"
    assert not Identity.objects.exclude(password_secret="").exists()
    assert "Start again" in text_of(browser.answers(page, centre.code(lab.ALICE)))
    assert "Only you can open another" in browser.get("/tokens/").text
    assert "no connection open" in browser.presses("gpu/disconnect")
    assert browser.lists_files().json()["code"] == "sign_in_needed"


def test_a_wrong_code_is_a_failure_from_the_visitors_address(door):
    browser = door(centre.TOTP_PORT)
    assert "did not accept this login and these answers" in text_of(browser.answers(browser.signs_in(), "000000"))
    assert AuditEntry.objects.get(action="sign_in_failed").address == "127.0.0.1"
    assert (browser.user_id, SignInAttempt.objects.get().has_failed) == (None, True)


def test_a_dialogue_proves_only_the_login_and_the_cluster_that_it_began_with(door):
    browser = door(centre.TOTP_PORT)
    Cluster.objects.create(name="other", host=lab.HOST, port=centre.PORT, host_keys=centre.host_key())
    page, code = browser.signs_in(), centre.code(lab.ALICE)
    for other in ({"username": lab.BOB}, {"cluster": "other"}, {"dialogue": "guess.1"}):
        assert "Start again" in text_of(browser.post("/sign-in/", fields_in(page) | {"answer": code} | other))
    assert prompts_in(browser.answers(page)) == ["Verification code:"]  # Too few answers, as by a reload.
    assert browser.answers(page, code).status_code == 302


def test_a_question_that_nobody_answers_counts_as_a_failure_and_not_as_an_outage(door, monkeypatch):
    browser = door(centre.TOTP_PORT)
    first = browser.signs_in()
    monkeypatch.setattr(dialogues, "SECONDS_TO_ANSWER", 0)
    browser.signs_in(password="corrected")  # Starting again with another ends the first at once.
    until(lambda: SignInAttempt.objects.filter(has_failed=True).count() == 2)
    assert "Start again" in text_of(browser.answers(first, centre.code(lab.ALICE)))
    assert ClusterStatus.objects.get().problem == ""


def test_a_reload_or_a_double_click_is_no_second_login_and_no_failure(door):
    browser, other = door(centre.TOTP_PORT), Browser(lab.ALICE, PASSWORD, "gpu", REMOTE_ADDR="192.0.2.7")
    for each in (browser, other):
        each.get("/sign-in/")
    tickets = {fields_in(page := browser.signs_in())["dialogue"] for _ in range(4)}
    assert (len(tickets), SignInAttempt.objects.count()) == (1, 1)
    assert fields_in(other.signs_in())["dialogue"] not in tickets
    assert browser.answers(page, centre.code(lab.ALICE)).status_code == 302


def test_a_password_and_a_code_in_one_answer(door):
    browser = door(centre.COMBINED_PORT)
    page = browser.signs_in(password="")
    assert prompts_in(page) == ["Password + OTP:"]
    browser.answers(page, PASSWORD + centre.code(lab.ALICE))
    assert way_after_registering(browser) == "connection"
    assert browser.asks_for_token(code=centre.code(lab.ALICE)).status_code == 201


@pytest.mark.parametrize("phone_says", ["approve", "deny"])
def test_a_menu_and_a_push_that_outlasts_a_request(door, monkeypatch, phone_says):
    browser = door(centre.PHONE_PORT)
    page = browser.signs_in()
    assert "\n 1. Push to XXX-XXX-0100\n 2. Phone call" in prompts_in(page)[0] and 'type="text"' in page.text
    monkeypatch.setattr(dialogues, "SECONDS_A_TURN", 0.1)
    page = browser.post("/sign-in/", fields_in(page) | {"answer": "1"})
    assert "approve it there" in page.text and "data-waits" in page.text
    centre.answer_the_phone(lab.ALICE, phone_says)
    page = browser.answers(page)
    if phone_says == "deny":
        assert "did not accept" in text_of(page) and not browser.user_id
    else:
        assert way_after_registering(browser) == "connection"


def test_an_optional_prompt_that_is_left_empty_is_no_second_factor(door):
    browser = door(centre.OPTIONAL_PORT)
    page = browser.signs_in()
    assert prompts_in(page) == ["Second Factor (optional):"]
    browser.answers(page, "")
    assert way_after_registering(browser) == "password"
    access.pool.close()
    assert browser.lists_files().status_code == 200


def test_a_key_and_then_a_code_and_later_only_the_code(door, own_key):
    browser = door(centre.KEY_TOTP_PORT)
    assert "takes no passwords, only keys" in text_of(browser.signs_in())
    page = browser.signs_in(password="", private_key=upload("id", own_key.read_bytes()))
    assert browser.answers(page, centre.code(lab.ALICE)).status_code == 302
    fields = {"method": "own_key", "private_key": upload("id", own_key.read_bytes())}
    browser.answers(browser.signs_in(to="/clusters/register/", password="", **fields), centre.code(lab.ALICE))
    assert browser.lists_files().status_code == 200

    access.pool.close()
    assert browser.lists_files().json()["code"] == "sign_in_needed"
    assert "Reconnect with the stored key" in browser.get("/clusters/").text
    browser.answers(browser.post("/clusters/gpu/try-key/"), centre.code(lab.ALICE))
    assert browser.lists_files().status_code == 200


def test_a_jump_host_and_a_login_node_each_get_their_own_answers(door):
    jump = {"jump_host": lab.HOST, "jump_port": centre.TOTP_PORT, "jump_host_keys": [centre.host_key()]}
    browser = door(centre.INNER_PORT, host="localhost", **jump)
    page = browser.signs_in()
    assert "127.0.0.1 asks" in page.text
    page = browser.answers(page, centre.code(lab.ALICE))
    assert "localhost asks" in page.text and prompts_in(page) == ["Password:"]
    browser.answers(page, f"{lab.ALICE}-inner-password")
    assert way_after_registering(browser) == "connection"


def test_an_expired_password_says_so_and_is_changed_where_the_cluster_offers_that(door):
    new = "quite Another 7 secret"
    with centre.expired_password(lab.ALICE):
        assert "has expired. Log in once with ssh" in text_of(door(centre.PORT).signs_in())
        browser = door(centre.OPTIONAL_PORT)
        assert "has expired" in browser.asks_for_token().json()["password"][0]
        page = browser.answers(browser.signs_in(), "")
        assert "required to change your password" in text_of(page)
        for wanted, answer in (("Current password:", PASSWORD), ("New password:", new), ("new password:", new)):
            assert prompts_in(page)[0].endswith(wanted)
            page = browser.answers(page, answer)
        assert way_after_registering(browser) == "password"
        access.pool.close()
        assert (browser.lists_files().status_code, Registration.objects.get().password()) == (200, new)


def test_a_program_can_hold_the_dialogue(door):
    browser = door(centre.PHONE_PORT)
    assert browser.asks_for_token(interactive=True, password=None).status_code == 400
    answer = browser.asks_for_token(interactive=True)
    assert (answer.status_code, answer.json()["prompts"][0]["echo"]) == (202, True)
    centre.answer_the_phone(lab.ALICE)
    while answer.status_code == 202:
        body = {"cluster": "gpu", "username": lab.ALICE, "dialogue": answer.json()["dialogue"], "answers": ["2"]}
        answer = browser.post("/api/v1/tokens/", body, "application/json")
    assert (answer.status_code, answer.json()["way"]) == (201, "connection")


@pytest.mark.parametrize(
    ("port", "key_type"), [(centre.FIPS_PORT, "ecdsa-sha2-nistp256"), (centre.RSA_PORT, "ssh-rsa")]
)
def test_the_portals_key_is_of_a_type_that_the_node_takes(door, port, key_type):
    browser, before = door(port), lab.authorized_keys(lab.ALICE).count("hpcportal")
    token = browser.asks_for_token().json()
    assert (token["way"], Registration.objects.get().public_key.split()[0]) == ("key", key_type)
    assert lab.authorized_keys(lab.ALICE).count("hpcportal") == before + 1
    access.pool.close()
    browser.force_login(User.objects.get())
    assert browser.lists_files().status_code == 200
