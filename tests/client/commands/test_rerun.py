import json


def submitted(alice, *arguments, status=0):
    return json.loads(alice("submit", "--wait", "--json", *arguments, status=status).stdout)


def test_a_retry_is_made_once_and_any_job_of_a_chain_speaks_for_all_of_it(alice, site, wire):
    mended = "#!/bin/sh\necho score=${n}0 $KEPT$NEW\n"
    alice.write({"rows.sh": "#!/bin/sh\necho score=$n; [ $n = 1 ]", "mended.sh": mended, "rows.csv": "n\n1\n2\n3\n"})
    first = submitted(alice, "rows.sh", "--sweep", "rows.csv", "--env", "KEPT=a", "--tag", "Rows", status=1)["id"]
    wire.loses_reply_to = f"POST /api/v1/jobs/{first}/retry/".encode()
    retried = alice("retry", first, "--tasks", 2, "--script", "mended.sh", "--env", "NEW=b", "--wait")
    assert (retried.stdout, wire.sent.count(b"/retry/ ")) == ("score=20 ab\n", 2)
    (row,) = alice("jobs", "--tag", "rows").stdout.splitlines()[1:]
    assert "failed (2/3 completed)" in row

    assert "as they last ran: 2 completed, 1 failed." in retried.stderr
    assert sorted(alice("logs", "-f", first, status=1).stdout.splitlines()) == ["score=1", "score=20 ab", "score=3"]

    assert alice("retry", first, "--wait").stdout == "score=30 a\n"  # The newest script, and the variables of `first`.
    assert "Nothing of this job has failed" in alice("retry", first, status=1).stderr
    jobs = site.alice.get("jobs/", params={"tag": "rows"}).json()["results"]
    assert [job["request"]["array_indices"] for job in jobs] == [[3], [2], [1, 2, 3]]
    assert alice("logs", jobs[0]["id"], "--task", 1).stdout == "score=1\n"
    for named in (first, jobs[0]["id"]):
        assert alice("logs", named).stdout == alice("logs", "-f", named).stdout == "score=1\nscore=20 ab\nscore=30 a\n"
        explained = alice("jobs", named).stdout
        assert "completed (3/3 completed)" in explained and "failed" not in explained.lower()

    said = alice("get", jobs[0]["id"], "out", "--only", "*.sh", "--only", "*.csv").stderr
    fetched = {file.name: file.read_text() for file in (alice.folder / "out").iterdir()}
    assert fetched.pop(f"rows.{jobs[0]['scheduler_id']}.sh") == mended and "is another file" in said
    assert fetched.pop("sweep.csv") == "n\n1\n2\n3\n" and "[ $n = 1 ]" in fetched.pop("rows.sh") and not fetched
    alice("remove", jobs[1]["id"], "--with-folder")
    assert "No jobs" in alice("jobs", "--tag", "rows").stderr


def test_waiting_follows_continuations_and_remembers_a_task_that_failed_on_the_way(alice):
    script = "#!/bin/sh\n[ $1 = 1 ] && exit 9\necho x >>ran; wc -l <ran; [ $(wc -l <ran) = 2 ] || exit 85"
    alice.write({"long.sh": script})
    options = ("--array", "1-2", "--continue-on", 85, "--continuations", 5, "--wait")
    assert alice("submit", "long.sh", *options, "--", "{task}", status=9).stdout == "1\n2\n"


def test_a_job_is_continued_in_its_folder_run_again_in_a_new_one_and_compared(alice):
    script = '#!/bin/sh\necho x >>ran; echo "runs=$(wc -l <ran)"; echo "E is -1.5"\n'
    alice.write({"count.sh": script, "other.sh": f"{script}echo more\n"})
    first = submitted(alice, "count.sh", "--note", "first try", "--tag", "old")["id"]
    assert alice("continue", first, "--wait").stdout.startswith("runs=2\n")
    other = json.loads(alice("again", first, "--script", "other.sh", "--mem", "70M", "--wait", "--json").stdout)["id"]

    (row,) = json.loads(alice("results", first, "--pattern", "E is {energy}", "--json").stdout)
    assert (row["runs"], row["energy"]) == (2, -1.5)
    header, *lines = alice("results", first, other).stdout.splitlines()
    assert header.startswith("job,state,") and "memory_mb" in header and len(lines) == 2
    assert "\n+echo more\n" in alice("results", first, other, "--diff").stdout
    assert alice("results", other, "--use").stdout.startswith("seconds,cpus,memory_mb,")
    assert "Did you mean “runs”?" in alice("results", other, "--curves", "run", status=1).stderr

    assert alice("tag", first, "Paper", "--remove", "old").stdout == "paper\n"
    assert "Results: energy = -1.5, runs = 1\nTags: paper\nNote: first try" in alice("jobs", first).stdout


def test_a_template_is_saved_used_with_changes_and_deleted(alice):
    alice.write({"say.sh": '#!/bin/sh\necho "$@" $A$B $(cat in)', "in": "input"})
    options = ("--env", "A=1", "--env", "B=2", "--time", "5m", "--save-as", "Say it", "--check")
    assert "does not keep inputs" in alice("submit", "say.sh", "in", *options, "--", "old").stderr
    assert alice("templates").stdout.splitlines()[1].endswith("say.sh    --time 0:05:00")
    assert alice("submit", "--template", "Say it", "in", "--env", "B=3", "-w", "--", "new").stdout == "new 13 input\n"
    assert "Did you mean “Say it”?" in alice("submit", "--template", "say", status=1).stderr
    alice("templates", "--delete", "Say it")
    assert alice("templates", "--json").stdout == "[]\n"


def test_a_waiting_job_is_held_and_cannot_be_removed_until_it_is_cancelled(alice):
    alice.write({"later.sh": "#!/bin/sh\n#SBATCH --begin=now+1hour\ntrue"})
    job = alice("submit", "later.sh").stdout.strip()
    alice("hold", job)
    assert json.loads(alice("jobs", job, "--json").stdout)[0]["state"] == "held"
    assert "Cancel it first" in alice("remove", job, status=1).stderr
    alice("cancel", job)
