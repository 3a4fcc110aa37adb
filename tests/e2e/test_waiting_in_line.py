"""A sign-in that has to wait goes on by itself."""

from playwright.sync_api import expect

from tests.support.sshd import LOGIN, PASSWORD, StandIn


def test_the_page_signs_in_when_its_turn_comes(page, portal, tmp_path):
    portal.environment["PORTAL_SIGNIN_CLUSTER_CAP"] = "1"
    with StandIn(tmp_path / "carol") as sshd:
        cluster = {"name": "hpc", "host": "127.0.0.1", "port": sshd.port, "host_keys": [sshd.host_key]}
        portal.import_site({"clusters": [cluster | {"scheduler": "direct"}]})
        portal.serve()
        page.clock.install()
        page.goto(portal.url)
        page.get_by_label("Login").fill(LOGIN)
        for password, said in [("wrong", "did not accept"), (PASSWORD, "You have a place in line")]:
            page.get_by_label("Password").fill(password)
            page.get_by_role("button", name="Sign in").click()
            expect(page.get_by_text(said)).to_be_visible()
        page.wait_for_load_state()
        portal.run("unblock")
        page.clock.fast_forward("10:01")
        expect(page.get_by_role("heading", name="Register a cluster")).to_be_visible()
        assert sshd.received == ["wrong", PASSWORD]
