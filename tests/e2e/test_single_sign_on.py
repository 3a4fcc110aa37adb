"""In Chromium, through a real provider, to the lab."""

from playwright.sync_api import expect

from tests.support import axe, lab, needs
from tests.support.provider import PASSWORD, running


def test_a_user_signs_in_at_the_provider_connects_once_and_administers_under_another_account(page, portal, tmp_path):
    needs.lab()
    with running(tmp_path, f"{portal.url}/sign-in/oidc/callback/") as provider:
        provider.claims(preferred_username=lab.ALICE, groups=["hpc-admins"])
        portal.import_site(lab.site())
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

        expect(page).to_have_url(f"{portal.url}/clusters/register/")
        expect(page.locator("[name=username]")).to_have_value(lab.ALICE)
        page.locator("[name=password]").fill(lab.password(lab.ALICE))
        page.locator("[name=wants_key]").uncheck()
        page.locator("main form .btn-primary").click()
        expect(page).to_have_url(f"{portal.url}/submit/")

        page.goto(f"{portal.url}/admin/")
        assert not axe.faults(page)
        page.get_by_role("link", name="Administer with single sign-on").click()
        page.get_by_role("button", name="Authorize").click()
        expect(page.locator("#user-tools")).to_contain_text(f"{lab.ALICE}+admin")
        page.get_by_role("link", name="Single sign-on bindings").click()
        expect(page.locator("#result_list")).to_contain_text(lab.ALICE)
