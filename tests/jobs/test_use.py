"""What a job uses while it runs. No machine here has a GPU, so a script stands in for nvidia-smi."""

import pytest
from django.core import mail
from hypothesis import given
from hypothesis import strategies as st

from jobs import tasks
from jobs.models import Job, Subscription
from jobs.use import alerts, samples
from tests.support.researcher import folder_of, read_results
from tests.support.waiting import until


def minutes(cpus=16, memory=lambda minute: 100, gpu="", count=12):
    lines = (f"{60 * n} {60 * n * cpus:.2f} {int(1024 * memory(n))} 16 {gpu}" for n in range(1, count + 1))
    return [line.encode() for line in lines]


def found(lines, **request):
    sampled = samples.extended([], lines, {}, 200)[0]
    return [alerts.sentence(each) for each in alerts.find(sampled, 16, request)]


def use_of(user, job):
    read_results()
    return user.get(f"/api/v1/jobs/{job['id']}/curves/").json()["use"]


def test_cpus_memory_and_gpus_are_sampled_while_it_runs_and_kept_after_its_end(ada, home):
    (home / "bin").mkdir()
    (home / "bin/nvidia-smi").write_text("#!/bin/sh\necho 40, 1000; echo 60, 500")
    (home / "bin/nvidia-smi").chmod(0o755)
    with (home / ".bash_profile").open("a") as profile:
        profile.write("PATH=~/bin:$PATH\n")
    # It leaves the wrapper's descendants, as what srun starts does.
    busy = "import os; held = b'x' * 150 * 2**20\nwhile not os.path.exists('go'): pass"
    job = ada.submits(f'setsid -f python3 -c "{busy}"; until [[ -e go ]]; do sleep 0.2; done', gpus=2, memory_mb=900)
    job = ada.waits_for(job, "running")
    try:
        seen = until(
            lambda: next((each for each in use_of(ada, job) if each["memory_mb"] > 150 and each["cpus"]), None)
        )
    finally:
        (folder_of(job) / "go").touch()
    assert seen["memory_mb"] < 200 and (seen["gpu_percent"], seen["gpu_memory_mb"]) == (50, 1500)
    ada.results_of(job)
    assert seen in use_of(ada, job)
    page = ada.opens(f"/jobs/{job['id']}/?tab=usage")
    assert '"label":"Asked for","points":[[0,900]' in page and "GPUs busy" in page


def test_idle_cpus_are_told_of_on_the_page_in_the_list_and_once_by_e_mail_until_it_ends(ada):
    Subscription.objects.create(user=ada.user, address="ada@example.org", on_end=False)
    job = ada.waits_for(ada.submits("pkill -s 0 -x sleep; touch began; read -t 600 <> <(:)", cpus=16), "running")
    until((folder_of(job) / "began").exists)
    use = Job.objects.get().control_folder / "use"
    with open(use, "wb") as file:  # noqa: PTH123
        file.write(b"\n".join(minutes(cpus=1)) + b"\n")
    words = "This job has used 1 of its 16 CPUs for ten minutes."
    for _ in range(2):
        read_results()
        tasks.send_notices()
    assert words in ada.sees(job)["alerts"][0]["message"] and words in ada.opens(job) and words in ada.opens("/jobs/")
    assert [words in each.body for each in mail.outbox] == [True]
    ada.asks("cancel", job)
    assert ada.waits_for(job)["alerts"] == []


def test_no_alert_without_ten_minutes_of_certain_idleness():
    assert not found(minutes(cpus=15, gpu="80 100"))
    assert not found(minutes(cpus=1, count=9))
    steps_of_srun = [f"{60 * n} {50 if n % 2 else 10}.00 1024 16 ".encode() for n in range(1, 20)]
    assert not found(steps_of_srun)
    assert found(minutes(gpu="0 0"), gpus=1) == ["This job has hardly used its GPU for ten minutes."]


def test_memory_that_grows_steadily_is_foreseen_and_memory_that_was_loaded_once_is_not():
    leak = minutes(memory=lambda minute: 1000 + 50 * minute, count=20)
    assert found(leak, memory_mb=5120) == ["At this rate, its memory of 5 GB will run out in about 1 h."]
    assert not found(leak, memory_mb=5120, walltime_seconds=3600)
    assert not found(minutes(memory=lambda minute: min(500 * minute, 4000), count=20), memory_mb=5120)


@given(st.integers(1, 1500), st.integers(0, 1499))
def test_a_long_run_keeps_its_peak_and_its_mean_in_few_samples(count, peak_at):
    lines = minutes(cpus=2, memory=lambda minute: 900 if minute == peak_at % count + 1 else 5, count=count)
    kept, state = [], {}
    for start in range(0, count, 300):
        kept, state = samples.extended(kept, lines[start : start + 300], state, 20)
    assert len(kept) <= 22 + samples.KEPT_WHOLE
    assert (max(each.memory_mb for each in kept), samples.mean(kept, "cpus", 0), kept[-1].seconds) == (
        900,
        2,
        60 * count,
    )


@pytest.mark.parametrize(
    ("asked", "suggested"),
    [
        (
            {"cpus": 8, "memory_mb": 16384, "walltime_seconds": 7200},
            {"cpus": 2, "memory_mb": 1536, "walltime_seconds": 1800},
        ),
        ({"cpus": 2, "memory_mb": 500, "walltime_seconds": 2000}, {"memory_mb": 1536}),
        ({"cpus": 2, "memory_mb": 2000, "walltime_seconds": 2000}, None),
    ],
)
def test_a_request_is_suggested_from_ones_own_earlier_runs_of_the_script(ada, eve, asked, suggested):
    ada.submits("echo same")
    used = {"elapsed_seconds": 1000, "busy_cpus": 1.9, "peak_memory_mb": 900}
    Job.objects.update(state="completed", usage={name: [value, "scheduler"] for name, value in used.items()})
    assert ada.checks("echo same", **asked)["suggestion"] == (suggested and {"runs": 1, "request": suggested})
    assert ada.checks("echo other", **asked)["suggestion"] is eve.checks("echo same", **asked)["suggestion"] is None
