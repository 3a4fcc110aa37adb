"""Jobs really run, and the cluster's own awk reads their files."""

import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from django.db.models import F

from clusters.models import Application
from jobs.models import Job, Reader
from jobs.remote import results as remote
from jobs.results import reading
from tests.jobs.results.test_lines import NO_RESULTS, PRINTED
from tests.support.researcher import folder_of, read_results, upload
from tests.support.waiting import until

WAIT = "until [[ -e go ]]; do sleep 0.05; done"


def curves(user, job, **query):
    return user.get(f"/api/v1/jobs/{job['id']}/curves/", query).json()["curves"]


def comes_to(user, job, results):
    return until(lambda: read_results() or user.sees(job)["results"] == results)


def test_what_a_job_prints_or_leaves_becomes_its_results_and_its_page_says_from_where(ada):
    job = ada.submits(
        """for n in 1 2 3; do echo "epoch=$n loss=0.$((9 - n))"; done; echo 'speed: 12' >&2; echo score=1
        echo '{"score": 2}' >results.json; printf 'size,cost\\n1,5\\n2,6' >results.csv; printf 'last=4'"""
    )
    assert ada.results_of(job) == {"epoch": 3, "loss": 0.6, "speed": 12, "score": 2, "size": 2, "cost": 6, "last": 4}
    loss = curves(ada, job)["loss"]
    assert (loss["counter"], loss["points"]) == ("epoch", [[1, 0.8], [2, 0.7], [3, 0.6]])
    page = ada.opens(f"/jobs/{job['id']}/?tab=results")
    assert f"o.{ada.sees(job)['scheduler_id']}, line 3" in page and "epoch=3 loss=0.6" in page
    assert "results.json" in page and "results.csv, line 3" in page


def test_the_cluster_holds_back_no_line_that_the_portal_would_read(ada):
    lines = [*PRINTED, *NO_RESULTS]
    table = "n\n" + "\n".join(map(str, range(1, len(lines) + 1)))
    job = ada.submits('sed -n "${n}p" lines', sweep=table, files=[upload("lines", "\n".join(lines))])
    ada.results_of(job)
    tasks = ada.get(f"/api/v1/jobs/{job['id']}/tasks/").json()["results"]
    assert [task["results"] for task in tasks] == [PRINTED.get(line, {}) for line in lines]


def test_a_running_job_is_read_from_where_it_stopped_and_half_a_line_waits(ada):
    job = ada.waits_for(ada.submits(f"echo loss=0.9; printf loss=0.1; {WAIT}; echo 25; sleep 600"), "running")
    comes_to(ada, job, {"loss": 0.9})
    with (folder_of(job) / f"o.{job['scheduler_id']}").open("r+") as output:
        output.write("else")  # Which only a reading from the start would see.
    (folder_of(job) / "go").touch()
    comes_to(ada, job, {"loss": 0.125})
    assert not ada.sees(job)["results_are_final"]


def test_a_long_log_comes_in_bounded_pieces_and_a_rare_name_is_not_lost_among_the_common(ada, monkeypatch):
    monkeypatch.setattr(remote, "BYTES_READ", 2**20)
    script = """seq 200000 | awk '{ print "step=" $1 " loss=" 1 / $1 } $1 == 77777 { print "Test accuracy: 0.5" }'"""
    job = ada.runs(script)
    reader = Reader.objects.get(job=job["id"])
    assert reading.read(reader) < reading.LATER
    assert 1 < ada.sees(job)["results"]["step"] < 50_000
    assert "are still to be read" in ada.opens(f"/jobs/{job['id']}/?tab=results")
    assert ada.results_of(job) == {"step": 200_000, "loss": 5e-06, "Test accuracy": 0.5}
    steps = [x for x, _y in curves(ada, job)["loss"]["points"]]
    assert 100 <= len(steps) <= 202 and steps[0] == 1
    assert max(b - a for a, b in zip(steps, steps[1:], strict=False)) < 4000  # noqa: RUF007


def test_bytes_bars_colours_endless_lines_and_endless_names_hide_no_result(ada, monkeypatch):
    monkeypatch.setattr(remote, "BYTES_READ", 2**20)
    script = r"""printf 'a=1\r\n\0\377\n\033[1mb\033[0m: \033[32m2\033[0m\nc=7\rc=3\n'
    head -c 3000000 /dev/zero | tr '\0' x; printf '\nd=4\n'; printf 'e=%05000d\n' 5; mkfifo results.csv"""
    assert ada.results_of(ada.submits(script)) == {"a": 1, "b": 2, "c": 3, "d": 4}
    many = ada.results_of(ada.submits("seq -f 'sample_%g: 1' 1000; echo total=9"))
    assert len(many) == 100 and many["total"] == 9


def test_patterns_come_from_the_application_or_the_user_and_a_new_one_reads_the_log_again(ada):
    Application.objects.filter(name="script").update(result_patterns="FINAL ENERGY {energy}")
    job = ada.submits("echo FINAL ENERGY -76.3; echo took 5 steps; echo gap is 2", result_patterns=["took {steps}"])
    assert ada.results_of(job) == {"energy": -76.3, "steps": 5}
    answer = ada.post(f"/jobs/{job['id']}/labels/", {"result_patterns": "gap is (.*)"})
    assert "is no pattern" in answer.text and "gap is (.*)</textarea>" in answer.text
    ada.post(f"/jobs/{job['id']}/labels/", {"result_patterns": "FINAL ENERGY {energy}\r\n\r\ngap  is {gap}"})
    assert ada.results_of(job) == {"energy": -76.3, "gap": 2}
    shutil.rmtree(folder_of(ada.sees(job)))
    ada.patch(f"/api/v1/jobs/{job['id']}/", {"result_patterns": []}, "application/json")
    assert ada.results_of(job) == {"energy": -76.3, "gap": 2}


def test_a_job_gets_no_results_of_the_jobs_before_or_after_it_in_its_folder(ada, home):
    (home / "it's here").mkdir()
    jobs = [
        ada.runs(script, workdir="it's here")
        for script in ("""echo '{"a": 1}' >results.json""", "echo b=2", """echo '{"c": 3}' >results.json""")
    ]
    assert [ada.results_of(job) for job in jobs] == [{}, {"b": 2}, {"c": 3}]


def test_each_task_has_its_own_files_or_its_row_of_a_shared_one(ada):
    script = """[[ $rate == 0.1 ]] && echo rate,shared >results.csv; echo "$rate,${rate}5" >>results.csv
    echo "{\\"own\\": $rate}" >results.$PORTAL_TASK_INDEX.json; echo '{"whose": 1}' >results.json"""
    job = ada.submits(script, sweep="rate\n0.1\n0.2", array="1-2%1")
    assert ada.results_of(job) == {}
    assert [(row["own"], row["shared"]) for row in ada.table_of(job)] == [(0.1, 0.15), (0.2, 0.25)]
    assert "results.json does not say which task" in ada.opens(job)


@pytest.mark.parametrize(
    ("number", "seeds"),
    [("results_$seed", "2\n1"), ("results_$((PORTAL_TASK_INDEX-1))", "5\n6"), ("results_$s", "1\n0")],
)
def test_a_file_that_is_numbered_in_another_way_is_not_given_to_the_task_of_that_number(ada, number, seeds):
    job = ada.submits(f"""echo $PORTAL_TASK_INDEX; s=$seed; echo '{{"x": 1}}' >{number}.json""", sweep=f"seed\n{seeds}")
    ada.results_of(job)
    assert all("x" not in row for row in ada.table_of(job))
    assert "may not be that of its task" in ada.opens(job)


def test_a_later_steps_table_is_not_a_sweeps_nor_a_killed_jobs(ada):
    sweep = ada.runs("echo loss=0.$n", sweep="n\n1\n2")
    killed = ada.runs("true", workdir_of=sweep["id"])
    Job.objects.filter(pk=killed["id"]).update(ended_at=F("ended_at") - timedelta(seconds=5))
    notes = Job.objects.get(pk=killed["id"]).control_folder / "exit"
    Path(notes).write_text(Path(notes).read_text().partition("\nexit ")[0] + "\n")
    ada.runs(r"printf 'n,loss\n1,77\n2,88' >results.csv", workdir_of=sweep["id"])
    assert ada.results_of(killed) == {}
    assert [row["loss"] for row in ada.table_of(sweep)] == [0.1, 0.2]


def test_a_job_that_prints_its_numbers_does_not_get_the_file_of_one_beside_it(ada, home):
    printing = ada.waits_for(ada.submits(f"echo accuracy=0.5; {WAIT}", workdir="."), "running")
    writing = ada.submits("""echo '{"accuracy": 0.9}' >results.json""", workdir=".")
    assert ada.results_of(writing) == {"accuracy": 0.9}
    (home / "go").touch()
    assert ada.results_of(printing) == {"accuracy": 0.5}


def test_a_traceback_gives_no_results_and_each_stream_keeps_its_own_last_value(ada):
    script = (
        "#!/usr/bin/env python3\nimport sys\nprint('loss=2')\nprint('loss=1', file=sys.stderr)\naccuracy = 100; 1 / 0"
    )
    assert ada.results_of(ada.submits(script)) == {"loss": 2, "loss (stderr)": 1}


def test_a_continued_job_keeps_its_earlier_results_and_goes_on_with_its_curves(ada):
    script = """[[ -e once ]] && echo epoch=3 loss=0.1 && exit
    touch once; echo epoch=1 loss=0.3 best=8; echo epoch=2 loss=0.2; exit 85"""
    first = ada.submits(script, continue_on=85, continuations=1)
    later = {"id": ada.reviewed(first)["follow_ups"][0]}
    ada.results_of(first)
    assert ada.results_of(later) == {"epoch": 3, "loss": 0.1, "best": 8}
    assert curves(ada, later)["loss"]["points"] == [[1, 0.3], [2, 0.2], [3, 0.1]]
    assert [(row["state"], row["loss"]) for row in ada.table_of(first)] == [("completed", 0.1)]


def test_a_whole_array_is_read_in_one_round_trip_and_then_left_alone(ada, monkeypatch):
    job = ada.runs("echo n=$PORTAL_TASK_INDEX", array="1-12")
    asked, command = [], remote.read_command
    monkeypatch.setattr(remote, "read_command", lambda *args: asked.append(len(args[1])) or command(*args))
    monkeypatch.setattr(reading, "SETTLES_IN", reading.SETTLES_IN * 0)
    assert [row["n"] for row in ada.table_of(job)] == list(range(1, 13))
    Reader.objects.update(next_action_at=Job.objects.get().created_at)
    read_results()
    assert asked == [12]
    assert Reader.objects.get().next_action_at is None


def test_its_page_shows_the_pictures_that_it_has_made_and_no_others(ada):
    job = ada.runs("sleep 0.05; mkdir plots; echo x >plots/a\\ b.PNG", files=[upload("input.png", "x")])
    ada.runs("sleep 0.05; echo x >later.png", workdir_of=job["id"])
    assert [each["name"] for each in ada.get(f"/api/v1/jobs/{job['id']}/pictures/").json()] == ["plots/a b.PNG"]
    assert "a%20b.PNG&version=" in ada.opens(f"/jobs/{job['id']}/pictures/")


@pytest.mark.full
@pytest.mark.parametrize("program", ["gawk", "mawk"])
def test_either_awk_will_do(ada, home, program):
    (home / "bin").mkdir()
    (home / "bin/awk").symlink_to(shutil.which(program))
    (home / ".bash_profile").write_text(f"export PATH='{home}/bin:{os.environ['PATH']}'\n")
    job = ada.submits("""seq -f 'n=%g' 999; echo '{"m": 1}' >results.$PORTAL_TASK_INDEX.json""", array="1-2")
    ada.results_of(job)
    assert [(row["n"], row["m"]) for row in ada.table_of(job)] == [(999, 1)] * 2
