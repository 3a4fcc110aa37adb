from django.test import Client

from accounts.models import AuditEntry, User
from clusters.site.file import export_site, import_site
from tests.support import lab
from tests.support.researcher import Researcher, upload


def trail():
    return [(entry.action, entry.username) for entry in AuditEntry.objects.order_by("pk")]


def test_a_users_doings_are_in_the_trail_with_their_address(lab_cluster):
    cluster = lab_cluster()
    AuditEntry.objects.all().delete()
    alice = Researcher.in_lab(lab.ALICE, cluster)
    alice.asks("cancel", alice.submits("true", files=[upload("input", "1")]))
    alice.put(f"/api/v1/clusters/gpu/files/content/?path={lab.new_folder(lab.ALICE, '/tmp')}/notes", b"x")
    alice.post("/clusters/gpu/revoke/")
    alice.post("/sign-out/")
    done = [
        entry.action
        for entry in AuditEntry.objects.filter(username=f"{lab.ALICE}@gpu", address="127.0.0.1").order_by("pk")
    ]
    assert done == [
        *("registered", "signed_in", "token_created", "uploaded", "submitted", "cancelled", "uploaded"),
        *("revoked", "signed_out"),
    ]


def test_a_failed_sign_in_names_only_a_known_account_since_people_type_passwords_there(db):
    User.objects.create_user("admin", password="right")
    for name in ("admin", "my secret password"):
        Client().post("/sign-in/local/", {"username": name, "password": "wrong"})
    assert [entry.values["account"] for entry in AuditEntry.objects.order_by("pk")] == ["admin", ""]


def test_changes_to_the_site_are_in_the_trail_whoever_makes_them(cluster):
    admin = Researcher(User.objects.create_superuser("admin"), cluster)
    cluster.refresh_from_db()
    AuditEntry.objects.all().delete()
    import_site(export_site().encode())
    assert trail() == []

    import_site(b"clusters: [{name: gpu, port: 2200}]")
    admin.post(f"/admin/clusters/queue/{cluster.queues.get(name='grande').pk}/delete/", {"post": "yes"})
    assert trail() == [("site_changed", ""), ("site_changed", "admin")]
    assert AuditEntry.objects.order_by("pk")[0].values["fields"] == ["port"]
    assert "grande" in admin.opens("/admin/accounts/auditentry/?q=deleted")
    assert admin.post(f"/admin/accounts/auditentry/{AuditEntry.objects.first().pk}/delete/").status_code == 403
