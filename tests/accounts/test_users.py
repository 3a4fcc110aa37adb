"""Passwords, and what an administrator can do to users."""

import pytest
from django.contrib.auth.models import Permission
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.test import Client

from accounts.models import AuditEntry, User
from tests.support.researcher import text_of

OLD, NEW = "a long password", "another long one"
SET_PASSWORD = {"usable_password": "true", "password1": NEW, "password2": NEW}

pytestmark = pytest.mark.django_db


def browser_of(user):
    browser = Client()
    browser.force_login(user)
    return browser


def changes_password(browser, old=OLD, new=NEW):
    values = {"old_password": old, "new_password1": new, "new_password2": new}
    return text_of(browser.post("/password/", values, follow=True))


def can_sign_in(name, password):
    return Client().post("/sign-in/local/", {"username": name, "password": password}).status_code == 302


def test_a_local_user_changes_their_password_which_signs_their_other_browsers_out():
    user = User.objects.create_user("lia", password=OLD)
    here, elsewhere = browser_of(user), browser_of(user)
    assert 'href="/password/"' in here.get("/tokens/").text
    assert "incorrectly" in changes_password(here, old="a guess")
    assert "too short" in changes_password(here, new="short")
    assert "Your password was changed" in changes_password(here)
    assert Session.objects.count() == 1
    assert [browser.get("/tokens/").status_code for browser in (here, elsewhere)] == [200, 302]
    assert (can_sign_in("lia", NEW), can_sign_in("lia", OLD)) == (True, False)
    assert AuditEntry.objects.get(action="user_changed").values == {"whose": "lia", "password": "changed"}


def test_guesses_at_the_old_password_are_throttled(settings):
    settings.SIGNIN_ADDRESS_CAP = 2
    browser = browser_of(User.objects.create_superuser("lia", password=OLD))
    for _ in range(2):
        changes_password(browser, old="a guess")
    assert "Try again in" in changes_password(browser)
    assert browser.get("/admin/password_change/")["Location"] == "/password/"


def test_nobody_can_set_a_password_for_a_clusters_user(admin_client):
    user, refusal = User.objects.create_user("alice@gpu", is_local=False), "changed only on that cluster"
    address = f"/admin/accounts/user/{user.pk}"
    assert "../password/" not in admin_client.get(f"{address}/change/").text
    assert refusal in admin_client.post(f"{address}/password/", SET_PASSWORD, follow=True).text
    assert refusal in changes_password(browser_of(user))
    with pytest.raises(CommandError, match=refusal):
        call_command("changepassword", "alice@gpu")
    admin_client.post(f"{address}/change/", {"date_joined_0": "2026-01-01", "date_joined_1": "0:00"})
    user.refresh_from_db()
    assert (user.has_usable_password(), user.is_active) == (False, False)


def test_an_administrator_sets_a_local_users_password(admin_client):
    user = User.objects.create_user("lia", password=OLD)
    admin_client.post(f"/admin/accounts/user/{user.pk}/password/", SET_PASSWORD)
    assert can_sign_in("lia", NEW)


@pytest.mark.parametrize(
    ("address", "values"),
    [
        ("{pk}/change/", {"username": "admin", "date_joined_0": "2026-01-01", "date_joined_1": "0:00"}),
        ("{pk}/password/", {"usable_password": "false", "unset-password": "1"}),
        ("{pk}/delete/", {"post": "yes"}),
        ("", {"action": "delete_selected", "post": "yes"}),
    ],
)
def test_an_administrator_cannot_lock_themselves_out(admin_client, admin_user, address, values):
    values = values | {"_selected_action": admin_user.pk}
    admin_client.post("/admin/accounts/user/" + address.format(pk=admin_user.pk), values)
    assert User.objects.filter(is_active=True, is_staff=True, is_superuser=True).exists()
    assert can_sign_in("admin", "password")


def test_only_another_superuser_removes_an_administrator(admin_user):
    staff = User.objects.create_user("staff", is_staff=True)
    staff.user_permissions.add(Permission.objects.get(codename="delete_user"))
    for user, status in ((staff, 403), (User.objects.create_superuser("other"), 302)):
        answer = browser_of(user).post(f"/admin/accounts/user/{admin_user.pk}/delete/", {"post": "yes"})
        assert answer.status_code == status
    assert not User.objects.filter(username="admin").exists()
