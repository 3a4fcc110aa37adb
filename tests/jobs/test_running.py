"""Jobs that really run, on this machine."""

import os
import signal
from datetime import timedelta

import pytest
from django.utils import timezone

from clusters.transport.paths import RemotePath
from jobs.inputs import uploads
from jobs.models import Job, Upload
from jobs.remote import staging
from tests.support.researcher import TIME_IS_UP, folder_of, upload, work
from tests.support.waiting import until

NUMBERS = "1\n2\n3\n4\n10\n"


def test_a_python_script_without_a_shebang_finds_its_input_by_bare_name(ada, home):
    job = ada.runs(
        "print(sum(map(int, open('input'))))", application="gpuserial", name="soma", files=[upload("input", NUMBERS)]
    )
    assert (job["state"], job["exit_code"], job["directory"]) == ("completed", 0, f"{home}/stage/ada/soma")
    assert (folder_of(job) / f"o.{job['scheduler_id']}").read_text() == ada.reads(job) == "20\n"
    assert "so it runs under python3" in ada.opens(job)
    assert not Upload.objects.exists()


@pytest.mark.parametrize(
    ("script", "code", "sentence"),
    [
        ("exit 3", 3, "Failed with exit code 3."),
        ("kill -SEGV $$", 139, "ended by SIGSEGV"),
        ("#!/bin/nope", 127, "not found"),
    ],
)
def test_a_failure_shows_its_code(ada, script, code, sentence):
    job = ada.runs(script)
    assert (job["state"], job["exit_code"]) == ("failed", code)
    assert sentence in job["explanation"]


def test_a_script_as_windows_saves_it_runs(ada):
    job = ada.runs(script_file=upload("job.sh", "\ufeff\r\n#!/bin/bash\r\nif true; then\r\n  echo olá\r\nfi\r\n"))
    assert ada.reads(job) == "olá\n"
    assert {finding["code"] for finding in job["findings"]} == {"byte_order_mark", "line_ends", "late_shebang"}


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("simulação 1; rm -rf ~", "simulacao_1_rm_-rf"),
        ("../../x", "x"),
        ("-rf", "rf"),
        ("水", "job"),
        ("<b>$(id)</b>", "b_id_b"),
    ],
)
def test_a_name_is_just_a_name(ada, home, name, folder):
    job = ada.runs("true", name=name)
    assert (job["name"], job["state"], folder_of(job)) == (name, "completed", home / "stage/ada" / folder)
    assert b"<b>" not in ada.get(f"/jobs/{job['id']}/").content + ada.get("/jobs/").content


def test_a_second_job_of_the_same_name_leaves_the_first_ones_files_alone(ada):
    first, second = (ada.runs("cat input", files=[upload("input", text)]) for text in ("one", "two"))
    assert (folder_of(first).name, folder_of(second).name) == ("test", "test-2")
    assert (ada.reads(first), (folder_of(first) / "input").read_text(), ada.reads(second)) == ("one", "one", "two")


def test_files_and_folders_on_the_cluster_are_copied_there_and_large_read_only_ones_linked(ada, home, monkeypatch):
    monkeypatch.setattr(staging, "LINK_ABOVE_BYTES", 100)
    latin1 = RemotePath.from_bytes(os.fsencode(home) + b"/-ol\xe1 $x\n.txt")
    (home / "data/deep").mkdir(parents=True)
    for path, size in ((latin1, 1), ("data/deep/small", 2), ("data/deep/large", 101), ("large", 102)):
        (home / path).write_bytes(b"x" * size)
        (home / path).chmod(0o444)
    (home / "job.sh").write_text('cd "$(dirname "$0")"; cat ./-ol* data/deep/* large | wc -c; ./tool')

    job = ada.runs(
        script_path="job.sh", file_paths=[latin1.ref, "data", "~/large"], files=[upload("tool", "#!/bin/sh\necho tool")]
    )

    assert ada.reads(job).split() == ["206", "tool"]
    links = {str(path.relative_to(folder_of(job))) for path in folder_of(job).glob("[!.]*/*/*") if path.is_symlink()}
    assert links == {"data/deep/large"}
    assert (folder_of(job) / "large").readlink() == home / "large"


def test_a_job_in_place_adds_only_hidden_files_and_its_output(ada, home):
    (project := home / "my project 100%").mkdir()
    (project / "script.sh").write_text("mine")
    job = ada.runs('cat "$(dirname "$0")/script.sh"', workdir=str(project))
    assert ada.reads(job) == "mine"
    assert {path.name for path in project.glob("[!.]*")} == {"script.sh", *(f"{s}.{job['scheduler_id']}" for s in "oe")}


def test_the_sites_prologue_runs_first_then_the_users_lines(ada, cluster):
    cluster.job_prologue = "export ORDER=site\r\n"
    cluster.save()
    ada.post("/clusters/gpu/setup-lines/", {"setup_lines": "ORDER+=,user\r\ntrue"})
    assert ada.reads(ada.runs("echo $ORDER")) == "site,user\n"


def test_a_job_that_cannot_be_staged_says_why_and_keeps_its_uploads(ada, home):
    (home / "stage").write_text("in the way")
    job = ada.runs("cat input", files=[upload("input", NUMBERS)])
    assert job["state"] == "failed"
    assert f"could not be staged: {home}/stage/ada is not a folder" in job["explanation"]
    assert ">input</span>" in ada.opens(f"/jobs/{job['id']}/again/")

    uploads.delete_leftovers()
    file = Upload.objects.get().file
    long_ago = timezone.now() - timedelta(days=8)
    Job.objects.update(ended_at=long_ago)
    Upload.objects.update(created_at=long_ago)
    uploads.delete_leftovers()
    assert not file.exists()


def test_an_input_that_goes_before_staging_is_named_and_leaves_no_folder(ada, home):
    (home / "input").touch()
    job = ada.submits("true", file_paths=["input"])
    (home / "input").unlink()
    assert f"{home}/input does not exist." in ada.waits_for(job)["explanation"]
    assert list((home / "stage/ada").iterdir()) == []


def test_a_job_is_stopped_at_its_time_limit(ada):
    job = ada.runs(f"tr '\\0' ' ' </proc/$(cut -d' ' -f6 /proc/$$/stat)/cmdline; {TIME_IS_UP}", walltime_seconds=600)
    assert ada.reads(job).startswith("timeout -k 10 600 bash ")
    assert (job["state"], job["explanation"]) == ("timeout", "It was stopped at its time limit of 10 min.")


def test_a_cancelled_job_gets_the_signal_and_is_not_completed_by_exiting_0(ada):
    job = ada.waits_for(ada.submits("trap 'echo saved; exit 0' TERM; echo ready; sleep 60 & wait"), "running")
    until(lambda: ada.reads(job))
    assert ada.asks("cancel", job).json()["explanation"] == "It is being cancelled."
    assert ada.waits_for(job)["state"] == "cancelled"
    assert ada.reads(job).split()[:2] == ["ready", "saved"]


def test_a_job_cancelled_before_staging_never_runs(ada, home):
    job = ada.submits("true")
    assert ada.asks("cancel", job).json()["state"] == "cancelled"
    work()
    assert not (home / "stage").exists()


def test_a_job_that_vanishes_is_unknown_after_two_minutes_and_never_completed(ada):
    job = ada.waits_for(ada.submits("sleep 60"), "running")
    os.killpg(int(job["scheduler_id"]), signal.SIGKILL)
    until(lambda: work() or "has left the queue" in ada.sees(job)["explanation"])
    assert ada.sees(job)["state"] == "running"
    Job.objects.update(missing_since=timezone.now() - timedelta(seconds=121))
    assert ada.waits_for(job)["state"] == "unknown"


def test_without_a_scheduler_the_portal_keeps_dependants_waiting(ada):
    first = ada.waits_for(ada.submits("until [ -e go ]; do sleep 0.05; done; exit 1", name="first"), "running")
    after, after_any = (
        ada.submits("true", after=[first["id"]]),
        ada.submits("ls go", after_any=[first["id"]], workdir_of=first["id"]),
    )
    work()
    assert ada.sees(after)["explanation"] == "It waits for the job first."
    (folder_of(first) / "go").touch()
    assert ada.waits_for(after)["state"] == "cancelled"
    assert ada.reads(ada.waits_for(after_any)) == "go\n"


def test_what_needs_a_scheduler_is_refused_without_one(ada):
    assert ada.sends("true", hold=True, nodes=2).json().keys() == {"hold", "nodes"}


def test_history_outlives_the_queue_and_the_application(ada, cluster):
    job = ada.submits("echo ran", queue="media")
    cluster.applications.all().delete()
    cluster.queues.all().delete()
    assert ada.reads(ada.waits_for(job)) == "ran\n"
    assert "media" in ada.opens(job)


@pytest.mark.parametrize("name", ["train&reg.csv", "Screenshot 9.41\u202fAM.png", "-x #1 100%.txt"])
def test_an_upload_keeps_its_very_name(ada, name):
    assert (folder_of(ada.runs("true", files=[upload(name, "1")])) / name).read_text() == "1"


def test_env_may_be_given_arguments_as_on_macos(ada):
    assert ada.reads(ada.runs("#!/usr/bin/env python3 -O\nprint(__debug__)")) == "False\n"
