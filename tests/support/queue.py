"""A stand-in for Slurm's queue, on this machine, for tests that count what the portal asks and when."""

from collections import defaultdict
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from jobs import tasks
from jobs.models import Job, Script, Task, Watch
from jobs.remote import logbook

OWN = "{id}|{id}|{task}|{state}|{reason}|0|media|0:00|2:00:00|N/A|N/A||/x/.portal/{token}/job.{attempt}\n"
EVERYONES = "{id}|{task}|{state}|{reason}|\n"
PROLOGUE = """
squeue() {{
    local whose=everyone
    [[ $* != *' -u '* ]] || whose=$(sed 's/.* -u \\([^ ]*\\).*/\\1/' <<<"$*")
    echo "squeue $whose" >>{folder}/calls
    cat {folder}/queue.$whose
}}
scontrol() {{ echo scontrol >>{folder}/calls; }}
scancel() {{ echo scancel >>{folder}/calls; }}
timeout() {{ echo "$2" >>{folder}/calls; }}
"""


class Queue:
    def __init__(self, cluster, folder):
        self.cluster, self.folder, self.words = cluster, folder, {}
        self.is_private = False
        cluster.scheduler, cluster.command_prologue = "slurm", PROLOGUE.format(folder=folder)
        cluster.lists_shell_jobs = False
        cluster.save()
        (folder / "calls").touch()

    def add(self, researcher, count=1, tasks=0):
        """Jobs that wait, and have been seen to. Returns the last."""
        registration, first = researcher.registration, Job.objects.count() + 1
        for number in range(first, first + count):
            job = registration.jobs.create(
                user=registration.user,
                cluster=registration.cluster,
                name=f"job {number}",
                scheduler="slurm",
                scheduler_id=str(number),
                state="queued",
                detail="Priority",
                queue_name="media",
                directory=registration.stage_root,
                request={"walltime_seconds": 7200},
                task_counts={"queued": tasks} if tasks else None,
            )
            Script.objects.create(job=job, name="job.sh", content=b"true")
            Task.objects.bulk_create(Task(job=job, index=n, number=n, state="queued") for n in range(tasks))
        now, long_ago = timezone.now(), timezone.now() - timedelta(hours=1)
        times = {"checked_at": now, "next_action_at": now, "acted_at": long_ago, "changed_at": long_ago}
        Watch.objects.get_or_create(registration=registration, defaults=times)
        self._write()
        return job

    def lists(self, state, reason="None", job=None, task=None):
        """From now on, of that task, of that job, or of all."""
        if job is None:
            self.words.clear()
        self.words[job and job.scheduler_id, task] = (state, reason)
        self._write()

    def notes(self, job, what):
        """As its wrapper does."""
        path = Path(logbook.path_of(job.registration.stage_root, job.registration_id))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(f"{job.scheduler_id} - {what} {int(timezone.now().timestamp())}\n")

    def calls(self):
        """Since this was last asked."""
        made = (self.folder / "calls").read_text().splitlines()
        (self.folder / "calls").write_text("")
        return made

    def work(self):
        """Only what is due."""
        tasks.survey_cluster(self.cluster.pk)
        tasks.poll_cluster(self.cluster.pk)

    def _write(self):
        lines = defaultdict(list, everyone=[])
        for job in Job.objects.select_related("registration"):
            for task in range(sum((job.task_counts or {}).values())) or ["N/A"]:
                keys = [(job.scheduler_id, task), (job.scheduler_id, None), (None, None)]
                state, reason = next((self.words[key] for key in keys if key in self.words), ("PENDING", "Priority"))
                values = {"id": job.scheduler_id, "task": task, "state": state, "reason": reason, "token": job.token}
                values["attempt"] = job.attempt_number
                lines[job.registration.login].append(OWN.format(**values))
                if state in ("PENDING", "RUNNING") and not self.is_private:
                    lines["everyone"].append(EVERYONES.format(**values))
        for whose, own in lines.items():
            (self.folder / f"queue.{whose}").write_text("".join(own))
