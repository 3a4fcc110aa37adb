"""In Chromium, through a real provider, to the lab."""

from playwright.sync_api import expect

from tests.support import axe, centre, lab, needs
from tests.support.provider import PASSWORD, running


def test_one_click_with_an_authority_else_one_login_and_another_account_to_administer(page, portal, tmp_path):
    needs.lab("centre")
    with running(tmp_path, f"{portal.url}/sign-in/oidc/callback/") as provider:
        provider.claims(preferred_username=lab.ALICE, groups=["hpc-admins"])
        authority = {"key_file": str(centre.STATE / "user_ca")}
        portal.import_site(lab.site(**centre.settings(port=centre.CERTIFICATE_PORT, certificate_authority=authority)))
        portal.environment |= {f"PORTAL_{name}": value for name, value in provider.settings.items()}
        portal.environment["PORTAL_OIDC_ADMIN_GROUP"] = "hpc-admins"
        portal.serve()

        page.goto(portal.url)
        assert not axe.faults(page)
        page.get_by_role("link", name="Continue with single sign-on").click()
        page.get_by_label("Username").fill("1")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_role("alert")).to_contain_text("cancelled or refused")
        assert not axe.faults(page)
        page.get_by_role("link", name="Back to the sign-in page").click()
        page.get_by_role("link", name="Continue with single sign-on").click()
        page.get_by_role("button", name="Authorize").click()

        expect(page.get_by_role("link", name="+ Job Submission")).to_be_visible()
        assert page.request.get(f"{portal.url}/api/v1/clusters/gpu/files/").ok

        portal.import_site(lab.site(**centre.settings(certificate_authority=None)))
        page.goto(f"{portal.url}/clusters/")
        page.get_by_role("link", name="Reconnect").click()
        expect(page.locator("[name=username]")).to_have_value(lab.ALICE)
        page.locator("[name=password]").fill(lab.password(lab.ALICE))
        page.locator("[name=wants_key]").uncheck()
        page.locator("main form .btn-primary").click()
        expect(page.get_by_text("is registered, without a key")).to_be_visible()

        page.goto(f"{portal.url}/admin/")
        assert not axe.faults(page)
        page.get_by_role("link", name="Administer with single sign-on").click()
        page.get_by_role("button", name="Authorize").click()
        expect(page.locator("#user-tools")).to_contain_text(f"{lab.ALICE}+admin")
        page.get_by_role("link", name="Single sign-on bindings").click()
        expect(page.locator("#result_list")).to_contain_text(lab.ALICE)
