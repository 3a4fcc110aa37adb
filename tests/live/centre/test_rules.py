"""What the centre allows: its partitions, submit plug-in, QOS, allocation and modules."""

import shutil

from click.testing import CliRunner
from django.urls import reverse

from clusters.models import Cluster
from jobs.models import Job
from portal.cli import main
from tests.support import centre, lab
from tests.support.researcher import Researcher, folder_of


def why_it_waits(user, job, reason):
    return user.waits_until(job, lambda seen: (seen["waiting"] or {}).get("reason") == reason)["waiting"]


def foreseen(user, options):
    """What a dry run says of a job that Slurm would take, and not start."""
    check = user.checks(f"#!/bin/sh\n#SBATCH -t 5 {options}\ntrue", dry_run=True)
    assert (check["ok"], check["expected_start"], check["findings"][-1]["code"]) == (True, None, "scheduler_holds")
    return check["findings"][-1]["message"]


def test_queues_are_found_from_the_host_alone_and_a_hidden_one_is_only_for_its_group(lab_cluster, monkeypatch):
    monkeypatch.setattr("portal.cli.cluster.load_django", lambda: None)
    words = f"cluster add gpu --host {lab.HOST} --port {centre.PORT} --user {lab.ALICE} --accept-host-key"
    done = CliRunner().invoke(main, f"{words} --password-stdin", lab.password(lab.ALICE), catch_exceptions=False)
    assert "Slurm 24.11" in done.output
    cluster = Cluster.objects.get()
    assert set(cluster.queues.values_list("name", "max_walltime_seconds", "max_cpus", "max_gpus", "groups")) == {
        ("short", 3600, 96, 4, ""),
        ("wide", 48 * 3600, 96, 4, ""),
        ("gpu", 24 * 3600, 32, 4, ""),
        ("secret", 3600, 96, 4, "physics"),
    }

    alice, bob = (Researcher.in_lab(login, cluster) for login in (lab.ALICE, lab.BOB))
    assert alice.registration.accounts == ["research", "trial"]
    assert "physics" in alice.sends("true", queue="secret").json()["queue"][0]
    shutil.rmtree(folder_of(bob.waits_for(bob.submits("true", queue="secret"), "completed")))


def test_more_than_the_nodes_have_is_refused(alice):
    for directive, why in (("--mem=100G", "of memory per node"), ("-N 5", "up to 3 nodes"), ("-n 99", "up to 96 CPUs")):
        assert why in alice.checks(f"#!/bin/sh\n#SBATCH {directive}")["findings"][0]["message"]
    assert "33 CPUs on one node, and those of short have at most 32" in alice.sends("true", cpus=33).json()["cpus"][0]
    assert "indices up to 100, not 101" in alice.sends("true", array="101").json()["array"][0]
    assert "It would fit in: wide, gpu." in alice.sends("true", walltime_seconds=7200).json()["walltime_seconds"][0]


def test_the_plug_in_or_a_qos_may_overrule_the_queue_and_the_job_shows_what_it_got(alice):
    jobs = [
        alice.submits("true", name="routed"),
        alice.submits("true", name="routed", walltime_seconds=7200),
        alice.submits("echo $CUDA_VISIBLE_DEVICES", queue="short", gpus=2),
        alice.submits("#SBATCH --qos=long -p short -t 3:00:00\ntrue"),
    ]
    granted = [alice.waits_for(job, "completed")["request"] for job in jobs]
    assert [(each["queue"], each["walltime_seconds"]) for each in granted] == [
        ("wide", 1800),
        ("wide", 7200),
        ("gpu", 1800),
        ("short", 10800),
    ]
    assert Job.objects.get(pk=jobs[0]["id"]).queue_name == "wide"
    assert len(alice.reads(jobs[2]).split(",")) == 2


def test_a_refusal_by_the_plug_in_or_a_qos_is_final_whatever_its_words(alice):
    assert "try again next month" in alice.checks("true", name="unlucky", dry_run=True)["findings"][-1]["message"]
    unlucky, too_large = alice.runs("true", name="unlucky"), alice.runs("#SBATCH --qos=strict -c 3\ntrue")
    assert unlucky["explanation"].startswith("The scheduler refused it: Your allocation is temporarily used up")
    assert "try again next month. " in unlucky["explanation"]
    why = "It asks for more CPUs than a job may have. (QOSMaxCpuPerJobLimit)"
    assert too_large["explanation"] == f"The scheduler refused it: {why}"
    assert alice.checks("#SBATCH --qos=strict -c 3\ntrue", dry_run=True)["findings"][-1]["message"].endswith(why)
    assert [job.attempts.count() for job in Job.objects.all()] == [1, 1]


def test_a_qos_limit_is_explained_and_says_whether_waiting_will_help(alice):
    assert foreseen(alice, "--qos=debug -c 3").endswith("more CPUs than a job may have. (QOSMaxCpuPerJobLimit)")
    assert "more time" in foreseen(alice, "--qos=debug -t 11")
    form = {"script": "#!/bin/sh\n#SBATCH --qos=debug -t 11\ntrue"}
    assert "a limit would keep it waiting" in alice.post(reverse("dry-run", args=["gpu", "script"]), form).text
    assert alice.checks("#SBATCH --qos=debug -c 2 -t 10\ntrue", dry_run=True)["expected_start"]
    too_large = alice.submits("#SBATCH --qos=debug -c 3\ntrue")
    waiting = why_it_waits(alice, too_large, "QOSMaxCpuPerJobLimit")
    assert not waiting["will_start"] and "more CPUs than a job may have" in waiting["message"]

    alice.waits_for(alice.submits("#SBATCH --qos=debug\nsleep 600"), "running")
    assert "more jobs at once" in foreseen(alice, "--qos=debug -t 10")
    waiting = why_it_waits(alice, alice.submits("#SBATCH --qos=debug\ntrue"), "QOSMaxJobsPerUserLimit")
    assert waiting["will_start"] and "You are running as many jobs as you may" in waiting["message"]


def test_a_job_waits_once_the_allocation_has_run_out_and_starts_when_it_is_renewed(alice):
    centre.renew_allocation(lab.ALICE)
    whole_allocation = {"account": "trial", "cpus": 30, "walltime_seconds": 60}
    assert alice.runs("sleep 2", **whole_allocation)["state"] == "completed"  # One of the 30 CPU minutes.
    job = alice.submits("true", **whole_allocation)
    why_it_waits(alice, job, "AssocGrpCPUMinutesLimit")
    assert "Too little is left of the computing time" in alice.opens(job)
    centre.renew_allocation(lab.ALICE)
    alice.waits_for(job, "completed")


def test_a_module_deep_in_the_hierarchy_is_listed_and_the_user_is_told_what_to_load_first(bob):
    job = bob.submits("#!/bin/bash\nmodule load ranks\nranks")
    assert "ranks/1.0" in bob.opens("/api/v1/clusters/gpu/modules/?search=ranks")
    (finding,) = bob.checks("#!/bin/bash\nmodule load ranks", dry_run=True)["findings"]
    assert finding["message"].endswith("module load gcc/14 openmpi/5.0")
    assert "“ranks” needs another one" in bob.reviewed(job)["diagnosis"]["message"]
