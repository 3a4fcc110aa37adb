import json
from pathlib import Path

import pytest

from jobs.models import Job, Upload
from tests.support.forms import values_of
from tests.support.researcher import upload, work
from tests.support.waiting import until

URL = "/api/v1/pipelines/"


def step(script, **values):
    return {"application": "script", "script": script} | values


def sends(user, steps, route="", headers=None, **body):
    body = {"cluster": "gpu", "name": "My study"} | body
    if any(name == "files" or "." in name for name in body):
        return user.post(URL + route, body | {"steps": json.dumps(steps)}, headers=headers)
    return user.post(URL + route, body | {"steps": steps}, "application/json", headers=headers)


def ended(user, pipeline):
    def seen():
        work()
        now = user.get(f"{URL}{pipeline['id']}/").json()
        return now["state"] in ("completed", "failed", "cancelled") and now

    return until(seen)


def states(pipeline):
    return {each["name"]: each["state"] for each in pipeline["steps"]}


def ran(pipeline):
    return (Path(pipeline["directory"]) / "ran").read_text().split()


def test_steps_share_a_folder_fan_out_and_wait_for_one_another(ada):
    steps = {
        "summary": step("cat out.* note >ran", after=["train", "aside"]),
        "train": {"application": "script", "after": ["prepare"], "arguments": ["{rate}"]},
        "prepare": step("tr a-z A-Z <input >data"),
        "aside": step("cp input note"),
    }
    files = {
        "files": [upload("input", "abc\n")],
        "train.script_file": upload("train.sh", 'echo "$1$(<data)" >out.$1'),
        "train.sweep_file": upload("rates.csv", "rate\n1\n2"),
    }
    answer = sends(ada, steps, headers={"Idempotency-Key": "k"}, **files)
    assert answer.status_code == 201, answer.content
    assert sends(ada, steps, headers={"Idempotency-Key": "k"}).json()["id"] == answer.json()["id"]
    pipeline = ended(ada, answer.json())
    assert (pipeline["state"], ran(pipeline), Job.objects.count()) == ("completed", ["1ABC", "2ABC", "abc"], 4)
    assert Path(pipeline["directory"]).name == "My_study"
    page = ada.opens(f"/pipelines/{pipeline['id']}/")
    assert page.count('class="edge"') == 3 and "Completed · 2/2" in " ".join(page.split())
    assert f"/pipelines/{pipeline['id']}/" in ada.opens({"id": pipeline["steps"][0]["job"]})


def test_resuming_keeps_finished_steps_and_rows_and_runs_each_later_step_once(ada):
    steps = {
        "a": step("echo a >>ran"),
        "b": step("exit 1", after=["a"]),
        "c": step("echo c$n >>ran; [[ $n == 1 || -e mended ]]", after=["a"], sweep="n\n1\n2"),
        "d": step("echo d >>ran", after=["b", "c"]),
    }
    pipeline = ended(ada, sends(ada, steps).json())
    assert states(pipeline) == {"a": "completed", "b": "failed", "c": "failed", "d": "cancelled"}
    resume = f"{URL}{pipeline['id']}/resume/"
    assert ada.post(resume, {"steps": {"a": {"cpus": 2}}}, "application/json").status_code == 409
    (Path(pipeline["directory"]) / "mended").touch()
    answer = ada.post(resume, {"steps": {"b": {"script": "echo b >>ran"}}}, "application/json")
    assert answer.status_code == 202, answer.content
    assert ada.post(resume).status_code == 409
    assert ended(ada, pipeline)["state"] == "completed"
    assert sorted(ran(pipeline)) == ["a", "b", "c1", "c2", "c2", "d"] and ran(pipeline)[-1] == "d"


def test_retrying_a_row_of_a_step_brings_back_the_steps_after_it(ada):
    steps = {"train": step("[[ $n == 1 || $MORE ]]", sweep="n\n1\n2"), "sum": step("echo sum >>ran", after=["train"])}
    pipeline = ended(ada, sends(ada, steps).json())
    ada.goes_on("retry", {"id": pipeline["steps"][0]["job"]}, environment={"MORE": "yes"})
    assert (ended(ada, pipeline)["state"], ran(pipeline)) == ("completed", ["sum"])


def test_a_cancelled_pipeline_can_be_resumed_and_an_ended_one_removed(ada, eve):
    pipeline = sends(ada, {"a": step("echo a >>ran"), "b": step("echo b >>ran", after=["a"])}).json()
    own = f"{URL}{pipeline['id']}/"
    assert {eve.get(own).status_code, eve.post(own + "cancel/").status_code, eve.get(own[7:]).status_code} == {404}
    assert ada.delete(own).status_code == 409
    assert set(states(ada.post(own + "cancel/").json()).values()) == {"cancelled"}
    ada.post(f"/pipelines/{pipeline['id']}/resume/")
    assert ran(ended(ada, pipeline)) == ["a", "b"]
    assert ada.delete(own).status_code == 204
    assert ada.get(URL).json()["count"] == ada.get("/api/v1/jobs/").json()["count"] == 0


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (step("true", after=["c"]), "There is no step “c”"),
        (step("true", after=["b"]), "wait for one another"),
        (step("true", queue="pequena", walltime_seconds=10**6), "allows a wall time"),
        (step("true", memroy=1), "no such field"),
        (step("true", workdir="x"), "A step cannot have this"),
        ({"template": "none"}, "no template"),
    ],
)
def test_if_one_step_is_refused_none_is_submitted(ada, second, words):
    answer = sends(ada, {"a": step("true"), "b": second}, files=[upload("input", "x")])
    assert words in str(answer.json()["steps"]["b"])
    assert not (Job.objects.exists() or Upload.objects.exists() or ada.user.pipelines.exists())


def test_a_cap_that_the_last_step_meets_undoes_the_first(ada, cluster):
    cluster.queues.update(max_jobs_per_user=1)
    answer = sends(ada, {"a": step("true"), "b": step("true")}, files=[upload("input", "x")])
    assert "allows each user 1" in answer.json()["steps"]["b"][0]
    assert not (Job.objects.exists() or Upload.objects.exists() or ada.user.pipelines.exists())


def test_a_page_makes_one_from_a_past_job_a_template_and_a_new_script(ada, cluster):
    past = ada.runs("cat input >>ran", name="first try", files=[upload("input", "past\n")])
    template = ada.sends('echo "saved$n" >>ran', "templates/", title="Train").json()
    page = ada.post("/jobs/act/", {"action": "pipeline", "jobs": [past["id"]]}, follow=True)
    typed = [
        {"name": "train", "source": f"template:{template['id']}", "sweep": "n\r\n1"},
        {"name": "sum", "source": f"new:{cluster.applications.get(name='script').pk}", "script": "cat new >>ran"},
        {},
    ]
    form = values_of(page, "pipeline") | {"new_files": upload("new", "new\n")}
    for number, values in enumerate(typed, 1):
        form = values_of(ada.post("/pipelines/new/", form | {"add": ""}), "pipeline")
        form |= {f"steps-{number}-{name}": value for name, value in values.items()}
    assert "This field is required" in ada.post("/pipelines/new/", form).text
    url = ada.post("/pipelines/new/", form | {"name": "study"}).url
    assert ada.post("/pipelines/new/", form | {"name": "study"}).url == url
    pipeline = ended(ada, {"id": url.split("/")[2]})
    assert ran(pipeline) == ["past", "saved1", "new"]

    form = values_of(ada.get("/pipelines/new/", {"pipeline": pipeline["id"]}), "pipeline")
    again = ended(ada, {"id": ada.post("/pipelines/new/", form).url.split("/")[2]})
    assert ran(again) == ran(pipeline) and again["directory"] != pipeline["directory"]


def test_resuming_keeps_the_order_and_runs_each_row_as_it_last_ran(ada):
    steps = {
        "c": step("echo c$n$1 >>ran; [[ -e mended ]]", sweep="n\n1\n2", array="1-2%1", arguments=["big"]),
        "d": step("echo d >>ran", after=["c"]),
        "f": step("echo f >>ran", after_any=["d"]),
    }
    pipeline = ended(ada, sends(ada, steps).json())
    ada.goes_on("retry", {"id": pipeline["steps"][0]["job"]}, tasks="1", arguments=["small"])
    folder = Path(ended(ada, pipeline)["directory"])
    (folder / "ran").unlink()
    (folder / "mended").touch()
    assert ada.post(f"{URL}{pipeline['id']}/resume/").status_code == 202
    order = ran(ended(ada, pipeline))
    assert (sorted(order[:2]), order[2:]) == (["c1small", "c2big"], ["d", "f"])


def test_a_step_that_has_used_older_results_is_never_passed_off_as_up_to_date(ada):
    steps = {
        "a": step("true", array="1"),
        "b": step("until [[ -e go ]]; do sleep 0.05; done; echo b >>ran", after=["a"]),
    }
    pipeline = sends(ada, steps).json()
    first, second = ({"id": each["job"]} for each in pipeline["steps"])
    folder = Path(ada.waits_for(second, "running")["directory"])
    assert ada.asks("retry", first, tasks="1").json()["code"] == "dependant_runs"
    ada.goes_on("retry", first, tasks="1", with_dependants=False)
    (folder / "go").touch()
    assert [each["is_outdated"] for each in ended(ada, pipeline)["steps"]] == [False, True]
    ada.post(f"{URL}{pipeline['id']}/resume/")
    pipeline = ended(ada, pipeline)
    assert (ran(pipeline), pipeline["steps"][1]["is_outdated"]) == (["b", "b"], False)
