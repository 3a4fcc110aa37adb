"""A shell on the login node, through a real portal's socket."""

import hashlib
import json
import ssl
from contextlib import suppress

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from terminals.output import AHEAD, SCROLLBACK, Output
from tests.support import lab
from tests.support.certificate import write_certificate
from tests.support.terminal import Page, signed_in_browser
from tests.support.waiting import listens, until

AUDIT = "from accounts.models import *; print(*AuditEntry.objects.values_list('action', 'username', 'values'))"


@pytest.mark.parametrize(("login", "shell"), [(lab.ALICE, "bash"), (lab.BOB, "tcsh")])
def test_a_user_gets_their_own_shell_in_the_folder_at_the_pages_size(enter, portal, login, shell):
    browser, _ = enter(login)
    folder = lab.new_folder(login) / "it's $HOME! é"
    folder.mkdir()
    page = Page(browser, query=f"columns=111&rows=33&{httpx.QueryParams(path=str(folder))}")
    assert (page.asks("id -un"), page.asks("pwd"), page.asks("stty size")) == (login, str(folder), "33 111")
    assert page.asks("ps -o comm= -p $$") == shell
    page.socket.send(json.dumps({"size": [90, 20]}))
    assert page.asks("stty size") == "20 90"
    assert page.asks("printf ação日本 | wc -m") == "6"
    page.types("exit\r")
    assert page.ends() == "The shell has ended."
    trail = portal.shell(AUDIT)
    assert f"('terminal_opened', '{login}@gpu'" in trail and "'cause': 'exited'" in trail and "stty" not in trail
    lab.run_as(login, f"rm -r {folder.parent}")


def test_a_reload_gets_the_same_shell_and_its_scrollback_but_only_within_the_grace_period(enter):
    (browser, _), (bobs, _) = enter(), enter(lab.BOB)
    first = Page(browser)
    process = first.asks("echo $$")
    second = Page(browser, first.address, "again")
    assert "another tab" in first.ends()
    second.sees(f"<<{process}>>")
    second.socket.close()
    assert "has ended" in Page(bobs, first.address, "again").ends()
    third = Page(browser, first.address, "again")
    assert third.asks("echo $$") == process
    third.socket.close()
    until(lambda: not lab.run_as(lab.ALICE, f"ps -o pid= -p {process}; true"))
    assert Page(browser, first.address, "again").ends().startswith("This terminal ")


def test_a_flood_waits_for_the_page_and_a_large_paste_arrives_whole(enter):
    page = Page(enter()[0])
    page.asks("true")
    page.types("yes\r")
    with suppress(TimeoutError):
        while len(page.printed) < 10 * AHEAD:
            page.takes(2, says_so=False)
    assert AHEAD / 2 < len(page.printed) < 2 * AHEAD
    page.types("\x03")
    page.socket.send(json.dumps({"shown": page.position}))
    assert page.asks("echo calm") == "calm"

    paste = "".join(f"line {n} é\n" for n in range(50_000))
    page.types("stty -echo; echo go$((1+1)); tee /dev/tty | md5sum\r")
    page.sees("go2")
    page.types(paste + "\x04")
    page.sees(hashlib.md5(paste.encode()).hexdigest())


def test_scrollback_is_bounded_and_starts_on_a_whole_line():
    output = Output()
    for _ in range(200):
        output.append("línea\n".encode() * 5000)
    kept, end = output.since(0)
    assert end == 7_000_000 and SCROLLBACK / 2 < len(kept) <= SCROLLBACK and kept.startswith("línea".encode())


def test_the_socket_refuses_another_origin_and_a_visitor_who_is_not_signed_in(enter, portal):
    browser, _ = enter()
    with pytest.raises(InvalidStatus, match="403"):
        Page(browser, origin="http://127.0.0.1:1")
    assert browser.get(Page(browser).address).status_code == 400
    browser.cookies.clear()
    with pytest.raises(InvalidStatus):
        Page(browser)
    assert portal.shell(AUDIT).count("terminal_opened") == 1


def test_signing_out_or_revoking_ends_a_terminal(enter, portal):
    browser, _ = enter()
    other = signed_in_browser(portal)
    page, others = Page(browser), Page(other)
    assert page.asks("id -un") == others.asks("id -un") == lab.ALICE
    browser.post("/sign-out/")
    assert "session has ended" in page.ends()
    assert others.asks("echo still") == "still"
    other.post("/clusters/gpu/disconnect/")
    assert others.ends() == "Your connection to GPU has been closed."
    others = Page(other)
    others.asks("true")
    other.post("/clusters/gpu/revoke/")
    assert "closed" in others.ends()


def test_the_portals_key_permits_a_terminal_only_while_they_are_on(enter, portal):
    browser, _ = enter(install_key=True, allows_terminals=False)
    key = portal.shell("from clusters.models import *; print(Registration.objects.get().public_key)").strip()

    def options():
        return next(line for line in lab.authorized_keys(lab.ALICE).splitlines() if key in line).split()[0].split(",")

    try:
        assert "pty" not in options() and "/terminal/" not in browser.get("/jobs/").text
        assert (
            "turned off" in Page(browser).ends() and "turned off" in browser.get("/submit/gpu/script/interactive/").text
        )
        portal.import_site(lab.site(allows_terminals=True))
        page = Page(browser)
        assert page.asks("tty </dev/stderr").startswith("/dev/pts/") and "pty" in options()
        portal.import_site(lab.site(allows_terminals=False))
        assert "no longer allows" in page.ends()
        portal.shell("from clusters.tasks import tend_keys; tend_keys()")
        assert options()[0] == "restrict" and "pty" not in options()
    finally:
        browser.post("/clusters/gpu/revoke/")


def test_terminals_are_capped_and_leave_the_pages_their_threads(enter, portal):
    portal.environment |= {"PORTAL_WEB_THREADS": "1", "PORTAL_MAX_TRANSFERS": "1", "PORTAL_MAX_TERMINALS": "9"}
    (browser, _), (bobs, _) = enter(), enter(lab.BOB)
    pages = [Page(browser) for _ in range(8)]
    assert [page.asks("id -un") for page in pages] == [lab.ALICE] * 8
    assert "8 terminals at once" in Page(browser).ends()
    pages.append(Page(bobs))
    assert pages[-1].asks("id -un") == lab.BOB
    assert "all the terminals that it allows" in Page(bobs).ends()
    assert browser.get("/files/gpu/").status_code == 200


def test_the_demo_has_a_terminal_too(portal):
    portal.serve("demo")
    browser = httpx.Client(base_url=portal.url)
    browser.get(portal.printed_link())
    page = Page(browser)
    assert page.asks("cat sum.py | wc -l") == "4"
    page.types("sh -c 'echo asleep$((1+1)); exec sleep 600'\r")
    page.sees("asleep2")
    page.types("\x03")
    assert page.asks("echo $?") == "130"


def test_a_terminal_works_over_the_portals_own_tls(portal, tmp_path):
    certificate, key = write_certificate(tmp_path)
    portal.import_site(lab.site())
    portal.environment |= {"PORTAL_TLS_CERTIFICATE": str(certificate), "PORTAL_TLS_KEY": str(key)}
    portal.start("serve", "--port", portal.port).wait_until(lambda: listens(portal.port))
    portal.url, trust = portal.url.replace("http", "https"), ssl.create_default_context(cafile=certificate)
    browser = signed_in_browser(portal, verify=trust)
    browser.post("/clusters/register/", data={"cluster": "gpu", "method": "sign_in"})
    assert Page(browser, ssl=trust).asks("seq 100000 | tee /dev/stderr | tail -1") == "100000"


def test_typing_keeps_a_terminals_session_from_expiring(enter, portal):
    page = Page(enter()[0])
    sessions = (
        "from django.contrib.sessions.models import Session as S; from datetime import *; now = datetime.now(UTC)"
    )
    portal.shell(f"{sessions}; S.objects.update(expire_date=now + timedelta(minutes=30))")
    page.asks("true")
    until(lambda: portal.shell(f"{sessions}; print((S.objects.get().expire_date - now).seconds // 3600)") == "11\n")
