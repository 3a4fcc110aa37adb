"""From the form to a program that listens, or to the reason why none does."""

import os
import subprocess
import sys
import zipfile

import pytest

from jobs.agent.faults import EXIT_CODES
from jobs.kinds import web
from jobs.models import Job, Session
from jobs.remote.web import parse_report
from tests.support.launching import ON_A_SOCKET, AtOrigin, offer
from tests.support.researcher import folder_of

FORM = "/submit/gpu/app/launch/"


def test_a_session_is_launched_from_its_form_which_then_remembers_the_answers(ada, home):
    folder = home / "my $(data) 'é'"
    folder.mkdir()
    offer(command=f"pwd; {ON_A_SOCKET}")
    assert FORM in ada.opens("/submit/") and FORM in ada.opens("/apps/") and FORM not in ada.opens("/submit/?script=x")
    assert 'value="2h"' in ada.opens("/submit/gpu/app/")
    typed = {"name": "mine", "walltime_seconds": "45m", "queue": "media", "field_folder": f" ~/{folder.name} "}
    assert ada.post(FORM, typed)["Location"] == "/apps/"
    job = ada.get("/api/v1/jobs/").json()["results"][0]
    assert (job["kind"], job["web"]["state"]) == ("web", "waiting") and ">Open<" not in ada.opens("/apps/")
    assert ada.asks("open", job).json()["code"] == "not_ready"

    ada.once_ready(job)
    assert ada.reads(job) == f"{folder}\n"
    assert all(f"/jobs/{job['id']}/open/" in ada.opens(page) for page in ("/apps/", job))
    assert "44 min left" in ada.opens("/apps/")
    for address in (FORM, f"/jobs/{job['id']}/again/"):
        assert 'value="45m"' in ada.opens(address) and str(folder) in ada.opens(address)

    ada.post(f"/jobs/{job['id']}/stop/")
    assert ada.waits_for(job)["state"] == "cancelled" and ada.asks("open", job).status_code == 410
    assert ada.asks("continue", job).status_code == 409


@pytest.mark.parametrize(
    ("command", "fields", "fault", "logged"),
    [
        (ON_A_SOCKET, {"folder": "/etc/passwd"}, "bad_folder", "passwd"),
        (ON_A_SOCKET, {"environment": "no-such-env"}, "bad_environment", "no-such-env"),
        (ON_A_SOCKET, {"modules": "absent/1"}, "bad_environment", "absent/1"),
        ("echo 'a typo' >&2; exit 3 # $PORTAL_APP_SOCKET", {}, "ended_early", "a typo"),
        ("true $PORTAL_APP_SOCKET", {}, "ended_early", "exited with 0"),
        ("sleep 99 # $PORTAL_APP_SOCKET", {}, "never_listened", "does not listen"),
    ],
    ids=range(6),
)
def test_the_card_says_why_it_did_not_start_and_shows_the_log(ada, monkeypatch, command, fields, fault, logged):
    monkeypatch.setattr(web, "SECONDS_TO_START", 0 if fault == "never_listened" else 600)
    offer(command=command)
    job = ada.waits_for(ada.launches(fields=fields))
    assert (job["state"], job["web"]["fault"]) == ("failed", fault)
    assert job["explanation"] in ada.opens("/apps/") and "/install/" not in ada.opens("/apps/")
    assert logged in ada.opens(f"/jobs/{job['id']}/last-lines/")
    assert ada.asks("install", job).status_code == 409


@pytest.mark.full
@pytest.mark.parametrize(
    ("hardship", "fault"),
    [
        ("echo 0 >/proc/sys/user/max_net_namespaces", "no_isolation"),
        ("mkdir full; mount -t tmpfs -o size=4k full full; export HOME=$PWD/full", "home_full"),
    ],
    ids=range(2),
)
def test_a_program_is_not_started_without_a_private_network_or_with_a_full_home(ada, tmp_path, hardship, fault):
    ada.launches()
    Session.objects.update(has_socket=False)
    job = Job.objects.get()
    job.directory = type(job.registration.home)(tmp_path)
    (tmp_path / job.control_folder).mkdir(parents=True)
    confined = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{hardship}; exec "$@"', "sh"]
    done = subprocess.run([*confined, *job.behaviour.runner(job), "touch", "ran"], cwd=tmp_path, capture_output=True)
    assert done.returncode == EXIT_CODES[fault] and not (tmp_path / "ran").exists(), done.stderr


def wheel_of_jupyterlab(folder):
    """A stand-in, so that the test needs no index. It says which Python it is in."""
    server = ON_A_SOCKET.split("'")[1]
    files = {
        "standin.py": f"import sys\ndef main():\n    print(sys.prefix)\n    exec({server!r})",
        "jupyterlab-99.dist-info/METADATA": "Metadata-Version: 2.1\nName: jupyterlab\nVersion: 99\n",
        "jupyterlab-99.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "jupyterlab-99.dist-info/entry_points.txt": "[console_scripts]\njupyter-lab = standin:main\n",
        "jupyterlab-99.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(folder / "jupyterlab-99-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)


@pytest.mark.full
def test_a_missing_program_is_installed_for_its_user_or_into_the_environment_that_they_chose(ada, home):
    wheel_of_jupyterlab(home)
    (home / "pip.py").write_text("raise SystemExit('The session starts here, but the installation must not.')")
    path = f"{os.path.dirname(os.path.realpath(sys.executable))}:/usr/bin:/bin"  # noqa: PTH120
    offer(preset="jupyterlab", setup=f"export PIP_NO_INDEX=1 PIP_FIND_LINKS={home} PATH={path}")
    subprocess.run([sys.executable, "-m", "venv", home / "env"], check=True)
    # The second must not get the first's copy, whose kernel would lack the environment's packages.
    for typed, prefix in [("", ".local/share/hpcportal/jupyterlab"), ("source ~/env/bin/activate", "env")]:
        failed = ada.waits_for(ada.launches(fields={"environment": typed}))
        assert failed["web"]["fault"] == "not_installed" and "Install it for me" in ada.opens("/apps/")
        job = ada.asks("install", failed).json()
        assert ada.asks("install", failed).json()["id"] == job["id"]
        assert ada.reads(ada.once_ready(job)) == f"{home / prefix}\n"
        assert "Install it for me" not in ada.opens("/apps/")


def test_what_makes_no_sense_for_a_session_is_refused(ada):
    for body, field in [
        ({"script": "echo"}, "script"),
        ({"sweep": "folder\na\nb"}, "sweep"),
        ({"continuations": 2}, "continuations"),
        ({"fields": {"folder": ["a"]}}, "fields"),
        ({"fields": {"folder": "~/absent"}}, "fields"),
        ({"fields": {"environment": "~/absent.sif"}}, "fields"),
        ({"fields": {"port": "22"}}, "fields"),
        ({"walltime_seconds": 10**6}, "walltime_seconds"),
    ]:
        assert field in ada.sends(application="app", **body).json(), body
    assert (
        ada.post("/submit/gpu/app/", {"name": "x"}).status_code
        == ada.get("/submit/gpu/script/launch/").status_code
        == 404
    )
    assert ada.asks("open", ada.submits("true")).json()["code"] == "no_session"
    assert Job.objects.count() == 1


def test_files_open_in_a_session_that_can_show_them_or_else_in_a_new_one(ada, home):
    offer("lab", preset="jupyterlab", command=ON_A_SOCKET)

    def opening(path):
        return ada.get("/apps/gpu/lab/open/", {"path": str(path)}, headers={"Host": "localhost"}, follow=False)[
            "Location"
        ]

    assert "Open in lab" in ada.opens("/files/gpu/")
    form = ada.get(opening(home / "a b/#1.ipynb")).context["form"]
    assert form["field_folder"].value() == str(home)
    ada.post("/submit/gpu/lab/launch/", {each.name: each.value() or "" for each in form})
    job = ada.once_ready(ada.get("/api/v1/jobs/").json()["results"][0])
    assert [AtOrigin(ada.link_to(job)).enters()["Location"] for _ in range(2)] == ["/lab/tree/a%20b/%231.ipynb", "/"]
    assert AtOrigin(opening(home / "2.IPYNB")).enters()["Location"] == "/lab/tree/2.IPYNB"
    for elsewhere in (home.parent / "3.ipynb", home / ".hidden/4.ipynb"):
        assert ada.get(opening(elsewhere)).context["form"]["field_folder"].value() == str(elsewhere.parent)


def test_only_its_user_can_read_the_report_and_nothing_on_the_cluster_holds_the_secret(job):
    report, secret = next(folder_of(job).glob(".portal/*/web")), Session.objects.get().secret
    assert report.stat().st_mode & 0o077 == 0
    everything = b"".join(file.read_bytes() for file in folder_of(job).rglob("*") if file.is_file())
    assert not any(each in everything for each in (secret, secret.hex().encode(), b"PRIVATE KEY"))

    text = report.read_text()
    assert parse_report(text).is_ready
    for right, wrong in [
        ("127.0.0.1", "-oProxyCommand=x"),
        ("127.0.0.1", "a/../b"),
        ('"port": ', '"port": 9999'),
        ("{", "["),
    ]:
        assert parse_report(text.replace(right, wrong)) is None
