import json

from tests.support.waiting import until

PIPELINE = """
inputs: [lib/]
steps:
  first: {script: first.py}
  second: {script: second.sh, after: first, arguments: old}
"""


def test_a_pipeline_is_checked_submitted_once_and_resumed_with_what_its_file_says_now(alice, site, wire):
    scripts = {"p/first.py": "print(open('lib/word').read(), file=open('ran', 'a'))", "p/second.sh": "exit 4"}
    alice.write(scripts | {"p/mend.yaml": PIPELINE, "p/lib/word": "first", "p/.gitignore": "lib"})
    assert "\n  second: application script, " in alice("submit", "p/mend.yaml", "--check").stdout
    assert "does not take --cpus" in alice("submit", "p/mend.yaml", "--cpus", 2, status=2).stderr
    wire.loses_reply_to = b"POST /api/v1/pipelines/ "
    assert "second: Failed with exit code 4" in alice("submit", "p/mend.yaml", "--wait", status=1).stdout
    (pipeline,) = [each for each in json.loads(alice("pipelines", "--json").stdout) if each["name"] == "mend"]

    alice.write({"p/second.sh": "echo $1 >>ran", "p/mend.yaml": PIPELINE.replace("old", "new, memory: 80M")})
    job = json.loads(alice("resume", "mend", "p/mend.yaml", "--wait", "--json").stdout)["steps"][1]["job"]
    assert site.alice.get(f"jobs/{job}/").json()["request"]["memory_mb"] == 80
    assert "lib/" in alice("ls", pipeline["id"]).stdout
    alice("get", pipeline["id"])
    assert (alice.folder / "mend/ran").read_text() == "first\nnew\n"
    alice("remove", "mend")
    assert pipeline["id"] not in alice("pipelines").stdout


def test_a_refused_step_is_named_and_a_pipeline_is_cancelled_whole(alice):
    steps = "steps:\n  a: {script: a.sh, hold: yes}\n  b: {script: a.sh, after: a, %s}"
    alice.write({"a.sh": "true", "bad.yml": steps % "queue: pequena, time: 9d", "held.yml": steps % "tag: x"})
    assert "Error: Step b: " in alice("submit", "bad.yml", status=1).stderr
    pipeline = alice("submit", "held.yml").stdout.strip()
    alice("cancel", pipeline)
    ended = json.loads(alice("pipelines", pipeline, "--wait", "--json", status=1).stdout)
    assert [step["state"] for step in ended["steps"]] == ["cancelled", "cancelled"]


def test_a_step_that_ran_on_older_results_is_shown_as_outdated(alice, there):
    steps = "steps:\n  a: {script: a.sh, array: 1}\n  b: {script: b.sh, after: a}"
    alice.write({"a.sh": "true", "b.sh": "until [ -e go ]; do sleep 0.1; done", "old.yml": steps, "go": ""})
    first = json.loads(alice("submit", "old.yml", "--workdir", there, "--json").stdout)["steps"][0]["job"]
    until(lambda: json.loads(alice("jobs", "--reload", "--limit", 1, "--json").stdout)[0]["state"] == "running")
    assert "--without-dependants" in alice("retry", first, "--tasks", 1, status=1).stderr
    alice("retry", first, "--tasks", 1, "--without-dependants")
    alice("put", "go", there)
    assert "completed, outdated" in alice("pipelines", "old", "--wait").stdout
    assert "Resumed old: b." in alice("resume", "old", "--wait").stderr
