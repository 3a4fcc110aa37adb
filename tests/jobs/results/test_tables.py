import html
import json
import re

import pytest

TABLE = "rate,how,score\n1e-2,adam,0.5\n0.001,=sgd,0.9\n10,adam,nan\n2,sgd,"
SCRIPT = 'echo rate=$rate; for n in 1 2; do echo "step=$n loss=$n"; done; echo accuracy=$score; [[ $score ]]'


@pytest.fixture
def sweep(ada):
    job = ada.submits(SCRIPT, sweep=TABLE, name="sweep")
    ada.results_of(job)
    return job


def charts(page):
    return [json.loads(html.unescape(each)) for each in re.findall(r'data-chart="([^"]*)"', page.text)]


def test_a_sweep_is_one_table_to_sort_filter_plot_and_export(ada, sweep):
    def tasks(**query):
        return [row["task"] for row in ada.table_of(sweep, **query)]

    first = ada.table_of(sweep)[0]
    assert first.keys() == {
        "task",
        "state",
        "exit_code",
        "run_seconds",
        "rate",
        "how",
        "score",
        "accuracy",
        "loss",
        "step",
    }
    assert (tasks(sort="-accuracy"), tasks(sort="accuracy"), tasks(sort="RATE")) == (
        [2, 1, 3, 4],
        [1, 2, 3, 4],
        [2, 1, 4, 3],
    )
    assert tasks(where="accuracy > 0.4, how = ADAM") == tasks(where="rate=0.01") == [1]
    assert tasks(where="state=failed") == tasks(where="failed") == [4]
    for where, words in {"accuracy > 0,9": "is not a number", "acuracy > 1": "There is no column"}.items():
        assert words in ada.get(f"/api/v1/jobs/{sweep['id']}/results/", {"where": where}).json()["detail"]
        assert words in ada.get(f"/jobs/{sweep['id']}/", {"where": where}).text

    curves, dots = charts(ada.get(f"/jobs/{sweep['id']}/", {"x": "rate", "y": "accuracy"}))
    assert (curves["x"], len(curves["lines"]), curves["lines"][0]["points"]) == ("step", 4, [[1, 1], [2, 2]])
    assert dots["lines"][0]["points"] == [[0.01, 0.5, "1"], [0.001, 0.9, "2"]]

    lines = ada.get(f"/jobs/{sweep['id']}/results.csv", {"sort": "-accuracy"}).content.decode("utf-8-sig").splitlines()
    assert lines[0] == "task,state,exit_code,run_seconds,rate,how,score,accuracy,loss,step"
    assert [line.split(",", 4)[4] for line in lines[1:]] == [
        "0.001,'=sgd,0.9,0.9,2,2",
        "1e-2,adam,0.5,0.5,2,2",
        "10,adam,nan,NaN,2,2",
        "2,sgd,,,2,2",
    ]


def test_ticked_jobs_are_compared_with_what_differs_in_their_requests_and_scripts(ada, eve):
    small = ada.submits("echo a\necho score=1", memory_mb=100, environment={"MODE": "x", "SAME": "y"}, name="small")
    large = ada.submits("echo a\necho score=2 '<b>'", memory_mb=200, environment={"SAME": "y"}, name="large")
    assert [ada.results_of(job) for job in (small, large)] == [{"score": 1}, {"score": 2}]
    rows = ada.table_of(small, beside=large["id"])
    assert [(row["memory_mb"], row.get("MODE"), row["score"]) for row in rows] == [(100, "x", 1), (200, None, 2)]
    assert not {"SAME", "queue"} & rows[0].keys()
    page = ada.post("/jobs/act/", {"action": "compare", "jobs": [small["id"], large["id"]]}, follow=True).text
    assert "<del>-echo score=1</del>" in page and "<ins>+echo score=2 &#x27;&lt;b&gt;&#x27;</ins>" in page
    own = eve.submits("true")
    assert eve.get(f"/api/v1/jobs/{own['id']}/results/", {"beside": small["id"]}).status_code == 404
    assert small["id"] + "/" not in eve.get("/jobs/compare/", {"jobs": [own["id"], small["id"]]}).text


def test_jobs_are_found_by_their_tags_and_notes(ada):
    tagged, noted = ada.submits("true", tags=["Paper, Fig 2"], name="tagged"), ada.submits("true", name="noted")
    ada.post(f"/jobs/{noted['id']}/labels/", {"tags": "draft", "note": "Uses the <new> mesh"})
    assert tagged["tags"] == ["fig 2", "paper"]

    def found(**query):
        return [job["name"] for job in ada.get("/api/v1/jobs/", query).json()["results"]]

    assert (found(tag="PAPER"), found(text="mesh"), found(text="draft"), found(tag="pap")) == (
        ["tagged"],
        ["noted"],
        ["noted"],
        [],
    )
    assert "Uses the &lt;new&gt; mesh" in ada.get("/jobs/?tag=draft").text
    changed = ada.patch(f"/api/v1/jobs/{noted['id']}/", {"tags": []}, "application/json").json()
    assert (changed["tags"], changed["note"]) == ([], "Uses the <new> mesh")
