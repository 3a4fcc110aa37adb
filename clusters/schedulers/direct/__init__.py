"""No scheduler: a job starts at once, as a detached process under its wall time. Its id is its process id.

An array's process is xargs. In the folder where that runs, a file stands for each task that has not ended.
"""

import re
from collections.abc import Sequence

from clusters.schedulers.base import Feature, Scheduler
from clusters.schedulers.status import JobRef, NoAnswer, NodeInfo, Overview, QueueInfo, Record, State
from clusters.schedulers.submission import Accepted, JobSpec, Refused, Unsure, find_mark
from clusters.transport.shell import Reply, Word, command, quote

GRACE_SECONDS = 10
TASKS_AT_A_TIME = 4
# Its arguments are a command, and then the task's number.
TASK = """export DIRECT_JOB_ID=$PPID DIRECT_TASK=${!#}
: >"$DIRECT_TASK.on"; "${@:1:$#-1}"; rm -f "$DIRECT_TASK"{,.on}"""


class Direct(Scheduler):
    title = "Direct"
    features = frozenset({Feature.ARRAYS})
    job_id_word, task_number_word = "${DIRECT_JOB_ID:-$PPID}", "$DIRECT_TASK"
    has_compute_nodes = False

    def submit_command(self, spec: JobSpec) -> str:
        limit = spec.request.walltime_seconds or 0
        words: list[Word] = ["timeout", "-k", GRACE_SECONDS, limit, "bash", spec.wrapper]
        lines = ["hash setsid timeout || exit 127"]
        if array := spec.request.array:
            tasks = spec.wrapper.parent / f"tasks.{spec.attempt}"
            lines.append(
                f"mkdir {quote(tasks)} && cd {quote(tasks)} && {command('echo', *array.indices)} >.all || exit 127"
            )
            lines.append("xargs -a .all touch")
            words = [
                "xargs",
                "-a",
                ".all",
                "-n1",
                "-P",
                array.throttle or TASKS_AT_A_TIME,
                "bash",
                "-c",
                TASK,
                "-",
                *words,
            ]
        return "\n".join([*lines, f"{command('setsid', *words)} </dev/null >>{quote(spec.log)} 2>&1 &", "echo $!"])

    def parse_submit(self, reply: Reply) -> Accepted | Refused | Unsure:
        if found := re.fullmatch(r"([0-9]+)\n", reply.text):
            return Accepted(found[1])
        return Refused(reply.error) if reply.exit_code == 127 else Unsure(reply.error)

    def node_command(self, job: JobRef, node: str, *, with_terminal: bool = False) -> str:
        return "env"

    def status_commands(self, login: str, jobs: Sequence[JobRef]) -> list[str]:
        files = [f"/proc/{job.job_id}/cmdline" for job in jobs if job.job_id]
        search = command("grep", "-aHos", r"\.portal/[0-9a-f]*/job\.[0-9]*", "/dev/null", *files)
        folders = [f"/proc/{job.job_id}/cwd/" for job in jobs if job.job_id and job.is_array]
        tasks = f"{command('find', *folders)} -maxdepth 1 2>/dev/null" if folders else ":"
        return [f"{tasks}; {search}; test -e /proc/self/cmdline"]

    def parse_status(self, replies: Sequence[Reply], jobs: Sequence[JobRef]) -> list[Record]:
        if not replies[0].ok:
            raise NoAnswer(replies[0].error)
        found = re.findall(r"^/proc/([0-9]+)/cmdline:(.*)$", replies[0].text, re.MULTILINE)
        marks, arrays = {pid: find_mark(words) for pid, words in found}, {job.job_id for job in jobs if job.is_array}
        tasks = set(re.findall(r"^/proc/([0-9]+)/cwd/([0-9]{1,9})(\.on|)$", replies[0].text, re.MULTILINE))
        return [Record(pid, State.RUNNING, mark=mark) for pid, mark in marks.items() if pid not in arrays] + [
            Record(
                pid, State.RUNNING if (pid, n, ".on") in tasks else State.QUEUED, task_number=int(n), mark=marks[pid]
            )
            for pid, n, suffix in tasks
            if pid in marks and not suffix
        ]

    def cancel_command(self, job: JobRef) -> str:
        # `timeout` passes the signal to the job's process group, and kills what is left after the grace period.
        kill = command("kill", "-TERM", job.job_id or "")
        tasks = command("pkill", "-s", job.job_id or "", "-x", "timeout")
        return f"{kill} && {{ {tasks}; true; }}" if job.is_array else kill

    def record_command(self, job: JobRef) -> str:
        return command("ps", "--forest", "-o", "pid,etime,time,rss,args", "--sid", job.job_id or "")

    def version_command(self) -> str:
        return "hash setsid timeout && uname -sr"

    def parse_version(self, reply: Reply) -> str | None:
        return reply.text.strip() if reply.ok else None

    def overview_commands(self) -> list[str]:
        return ["echo $HOSTNAME $(nproc) $(</proc/loadavg)"]

    def parse_overview(self, replies: Sequence[Reply]) -> Overview:
        found = re.match(r"(\S+) ([0-9]{1,9}) ([0-9]{1,9}\.[0-9]+)", replies[0].text)
        if not found:
            raise NoAnswer(replies[0].error)
        cpus = int(found[2])
        node = NodeInfo(found[1], True, cpus, min(cpus, round(float(found[3]))))
        return Overview([QueueInfo("default", is_default=True, free_cpus=node.free_cpus)], [node])

    def whole_queue_command(self) -> str:
        return 'ps -o pid,etime,time,rss,args -u "$(id -u)"'
