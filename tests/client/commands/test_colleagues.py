import json
from pathlib import Path

import pytest

from tests.client.conftest import Shell
from tests.support import lab


@pytest.fixture
def bob(site, tmp_path_factory):
    token = site.api(lab.BOB).headers["Authorization"].split()[1]
    return Shell(tmp_path_factory.mktemp("bob"), PORTAL_URL=site.url, PORTAL_TOKEN=token)


def test_a_shared_jobs_files_are_opened_only_once_its_owner_agrees(alice, bob):
    alice.write({"closed.sh": "#!/bin/sh\necho score=3"})
    job = json.loads(alice("submit", "closed.sh", "--wait", "--json").stdout)
    Path(job["directory"]).chmod(0o700)
    sharing = ("share", job["id"], "--user", lab.BOB)
    assert "repeat this with --grant" in alice(*sharing).stderr
    assert bob("shared", "closed").stdout.splitlines()[1].endswith(",3")
    alice(*sharing, "--grant", stdin="n\n", status=1)
    bob("shared", "closed", "--show", "stdout", status=1)
    assert "They can read its files now" in alice(*sharing, "--grant", stdin="y\n").stderr
    assert bob("shared", "closed", "--show", "stdout").stdout == "score=3\n"
    alice("unshare", alice("share").stdout.splitlines()[1].split()[0])
    assert "No share has" in bob("shared", "closed", status=1).stderr


def test_a_shared_template_is_copied(alice, bob):
    alice.write({"class.sh": "#!/bin/sh\necho lesson\n"})
    alice("submit", "class.sh", "--check", "--save-as", "Lesson")
    link = alice("share", "--template", "Lesson", "--user", lab.BOB).stdout.strip()
    assert bob("shared", link, "--save-as", "Mine", "--show", "script").stdout == "#!/bin/sh\necho lesson\n"
    assert bob("templates").stdout.splitlines()[1].split()[::3] == ["Mine", "class.sh"]
    alice("templates", "--delete", "Lesson")


def test_a_request_for_help_is_shown_first_and_sent_only_when_confirmed(alice, site):
    alice.write({"broken.sh": "#!/bin/sh\necho oops >&2; exit 1 # private"})
    job = json.loads(alice("submit", "broken.sh", "--wait", "--json", status=1).stdout)["id"]
    assert "# private" in alice("ask", job, "Why?", status=1).stderr
    assert site.alice.get("help-requests/").json()["count"] == 0
    shown = alice("ask", job, "Why?", "--leave-out", "script", stdin="y\n").stderr
    (sent,) = json.loads(alice("ask", "--json").stdout)
    assert all(part["text"] in shown for part in sent["parts"]) and "oops" in shown
    assert "private" not in shown + str(sent)
    alice("ask", "--withdraw", sent["id"])
    assert "withdrawn" in alice("ask").stdout
