"""Running a part of a job again, and what waits for it."""

import re

import pytest
from django.core import mail

from jobs import tasks
from jobs.models import Job, Subscription
from jobs.submitting import attempts
from tests.support.forms import values_of
from tests.support.researcher import folder_of, upload, work

TABLE = "n\n1\n2\n3"
SECOND_FAILS = "echo $n >>ran; [[ $n != 2 || -e mended ]] && echo score=${n}0"
WAIT = "until [[ -e go ]]; do sleep 0.05; done"


def ran(job):
    return sorted((folder_of(job) / "ran").read_text().split())


def test_only_the_failed_rows_run_again_with_a_mended_script_and_stay_rows_of_the_table(ada):
    first = ada.runs(SECOND_FAILS, sweep=TABLE, name="sweep", tags=["paper"], memory_mb=100)
    form = values_of(ada.get(f"/jobs/{first['id']}/retry/"), "retry")
    assert form["tasks"] == ["2"]
    form |= {"memory_mb": "200M", "script": "echo $n >>ran\r\necho score=99"}
    again = {"id": ada.post(f"/jobs/{first['id']}/retry/", form).url.split("/")[2]}
    assert ada.post(f"/jobs/{first['id']}/retry/", form).url.split("/")[2] == again["id"]
    again = ada.waits_for(again)
    assert (again["request"]["memory_mb"], again["tags"], ran(first)) == (200, ["paper"], ["1", "2", "2", "3"])
    for job in (first, again):
        assert [(row["state"], row["score"]) for row in ada.table_of(job)] == [("completed", n) for n in (10, 99, 30)]
    assert [(row["memory_mb"], row["script"]) for row in ada.table_of(first)] == [(100, "#1"), (200, "#2"), (100, "#1")]
    assert len(ada.get("/api/v1/jobs/", {"chain": again["id"]}).json()["results"]) == 2
    listed = ada.opens("/jobs/")
    assert listed.count('name="jobs"') == 1 and "2 runs" in listed and "Completed: 3" in listed
    assert ada.get(f"/jobs/{again['id']}/?tab=stdout&task=3").url.startswith(f"/jobs/{first['id']}/")
    assert ada.goes_on("again", again)["request"]["array_indices"] == [1, 2, 3]


def test_a_ticked_row_runs_again_while_others_still_run_but_never_twice_at_once(ada):
    first = ada.submits(f"echo $n >>ran; [[ $n == 1 && ! -e hold ]] || {WAIT}", sweep="n\n1\n2")
    first = ada.waits_until(first, lambda seen: seen["task_counts"].get("completed"))
    assert "Task 2 has not ended" in ada.asks("retry", first, tasks="2").json()["detail"]
    assert "no task 9" in ada.asks("retry", first, tasks="9").json()["detail"]
    (folder_of(first) / "hold").touch()
    again = ada.goes_on("retry", first, tasks="1")
    assert ada.goes_on("retry", first, tasks="1")["id"] == again["id"]
    assert ada.asks("retry", again, tasks="1").status_code == 409
    ada.waits_for(again, "running")
    ada.post(f"/jobs/{again['id']}/cancel/")
    assert [job["state"] for job in ada.waits_for_all(first, again)] == ["cancelled"] * 2


def test_the_row_of_a_chain_has_failed_while_any_of_its_tasks_has(ada):
    first = ada.runs("[[ -e mended ]]", array="1-2")
    (folder_of(first) / "mended").touch()
    again = ada.waits_for(ada.goes_on("retry", first, tasks="1"))
    assert again["state"] == "completed"
    assert re.findall(r"</i> (Completed|Failed)</span>", ada.opens("/jobs/")) == ["Failed"]
    ada.post("/jobs/act/", {"action": "remove", "jobs": [again["id"]]})
    assert ada.get("/api/v1/jobs/").json()["results"] == []


def test_a_job_waits_for_the_whole_chain_of_a_retried_array(ada):
    first = ada.runs(SECOND_FAILS + f" && {{ [[ $n != 2 ]] || {WAIT}; }}", sweep=TABLE)
    (folder_of(first) / "mended").touch()
    ada.waits_for(ada.goes_on("retry", first), "running")
    summary = ada.submits("ls go", after=[first["id"]], workdir_of=first["id"])
    work()
    assert "It waits for the job" in ada.sees(summary)["explanation"]
    (folder_of(first) / "go").touch()
    assert ada.waits_for(summary)["state"] == "completed"


def test_cancelled_dependants_follow_a_retry_only_when_asked_and_then_once(ada):
    first = ada.submits("[[ -e mended ]]")
    second = ada.submits("cat input >>ran", after=[first["id"]], workdir_of=first["id"], files=[upload("input", "2\n")])
    third = ada.submits("echo 3 >>ran", after=[second["id"]], workdir_of=second["id"])
    first = ada.waits_for_all(first, second, third)[0]
    assert "which did not complete" in ada.asks("retry", second).json()["detail"]
    alone = ada.waits_for(ada.goes_on("retry", first))
    assert Job.objects.count() == 4
    (folder_of(first) / "mended").touch()
    ada.goes_on("retry", alone, with_dependants=True)
    assert ada.waits_for({"id": ada.sees(third)["follow_ups"][0]})["state"] == "completed"
    ada.goes_on("retry", alone, with_dependants=True)
    assert (ran(first), Job.objects.count()) == (["2", "3"], 7)


def test_a_job_continues_on_its_own_exit_code_and_is_one_row(ada):
    Subscription.objects.create(user=ada.user, address="ada@example.org", on_end=False)
    first = ada.submits("echo x >>ran; (($(wc -l <ran) == 3)) || exit 85", continue_on=85, continuations=9)
    last = ada.waits_for(ada.submits("wc -l <ran", after=[first["id"]], workdir_of=first["id"]))
    assert (ada.reads(last), Job.objects.count()) == ("3\n", 4)
    assert "has more to do" in ada.sees(first)["explanation"]
    assert ada.opens("/jobs/").count('name="jobs"') == 2
    tasks.send_notices()
    assert mail.outbox == []
    other = ada.reviewed(ada.submits("exit 3", continue_on=85, continuations=9))
    assert other["follow_ups"] == []
    assert "how many times" in ada.sends("true", continue_on=85).json()["continuations"][0]


def test_each_task_continues_until_its_file_exists_and_fails_if_it_never_does(ada):
    script = "echo $n >>ran; (($(grep -c $n ran) < n)) || touch done.$n"
    first = ada.submits(script, sweep=TABLE, continue_until="done.{n}", continuations=1)
    assert ada.waits_for(ada.submits("true", after_any=[first["id"]]))["state"] == "completed"
    assert ran(ada.sees(first)) == ["1", "2", "2", "3", "3"]
    assert [row["state"] for row in ada.table_of(first)] == ["completed", "completed", "failed"]


def test_arguments_and_variables_reach_the_script_as_text(ada):
    odd = "a 'b' $(touch made) $HOME {other} *"
    arguments = ["--rate={rate}", "$rate", "{task}", "", odd]
    script = 'printf "%s|" "$@" "$MODE" "$N"'
    job = ada.runs(script, sweep="rate\n1 `2`", arguments=arguments, environment={"MODE": odd, "N": 4})
    assert ada.reads(job, task=1) == f"--rate=1 `2`|1 `2`|1||{odd}|{odd}|4|"
    again = ada.goes_on("again", job, memory_mb=64)
    assert (again["arguments"], again["environment"]) == (arguments, {"MODE": odd, "N": "4"})
    assert (again["request"]["memory_mb"], again["origin"]) == (64, None)
    for environment in ({"PATH": "x"}, {"a b": "x"}, {"A": "x\ny"}, {"A": None}):
        assert "environment" in ada.sends("true", environment=environment).json()


def test_a_run_in_place_finds_its_neighbours_and_leaves_its_own_files_in_one_folder(ada, home):
    (home / "project").mkdir()
    (home / "project/helper.py").write_text("import sys; sys.dont_write_bytecode = True; print('found')")
    job = ada.reviewed(ada.submits("#!/usr/bin/env -S python3 -B\nimport helper", workdir="project"))
    assert ada.reads(job) == "found\n"
    names = {path.name for path in (home / "project").iterdir()}
    assert names == {".portal", "helper.py", f"o.{job['scheduler_id']}", f"e.{job['scheduler_id']}"}
    assert ada.reads(ada.runs("ls helper.py", workdir_of=job["id"])) == "helper.py\n"


def test_a_retry_that_comes_while_a_dependant_is_being_sent_is_waited_for(ada):
    first = ada.runs("true", array="1-2")
    dependant, begin = ada.submits("true", after=[first["id"]]), attempts._begin

    def retry_first(job, pending):
        monkeypatch.undo()
        ada.goes_on("retry", first, tasks="1", script="sleep 600")
        return begin(job, pending)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(attempts, "_begin", retry_first)
        work()
    work()
    assert "It waits for the job" in ada.sees(dependant)["explanation"]
