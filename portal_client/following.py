"""A job's output as it is written, and how the job ends."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import Self

import click

from portal_client import chains
from portal_client.api import CHUNK, Api, Json
from portal_client.display import say
from portal_client.lookup import shown_id

ENDED = ("completed", "failed", "timeout", "cancelled", "unknown")
STREAMS = ("stdout", "stderr")
TASKS_A_PAGE = 100
SECONDS_FOR_DIAGNOSIS, SECONDS_FOR_SUCCESSOR = 15, 10
INTERRUPTED = 130
TRY_AGAIN = 75  # The exit code of a run whose `continue_until` file is missing.


class Output:
    """One stream of a job or a task. Each byte is printed once, however often the connection breaks."""

    def __init__(self, api: Api, route: str, query: Json) -> None:
        self._api, self._route, self._query = api, f"{route}output/", query
        self._target, self._offset = getattr(sys, query["stream"]).buffer, 0

    @classmethod
    def of(cls, api: Api, job: Json, stream: str, task: int | None) -> Self:
        return cls(api, f"jobs/{job['id']}/", {"stream": stream, "task": task})

    def print_news(self) -> bool:
        before = self._offset
        self._api.persist(self._copy, lambda: self._offset)
        return self._offset != before

    def _copy(self) -> None:
        headers = {"Range": f"bytes={self._offset}-"}
        with self._api.open("GET", self._route, self._query, headers, also=(416,)) as response:
            if response.status != 416:
                for chunk in response.stream(CHUNK):
                    self._target.write(chunk)
                    self._target.flush()
                    self._offset += len(chunk)
                return
        if int(response.headers["Content-Range"].rpartition("/")[2]) < self._offset:
            say("The output has been truncated, so it starts again.")
            self._offset = 0
            self._copy()


def print_output(api: Api, job: Json, streams: Sequence[str], task: int | None) -> None:
    """As far as it goes now. Without `task`, an array's tasks come as they last ran in its chain."""
    runs = [(job, task)]
    if task is None and job["task_counts"]:
        last_runs = chains.last_runs(api, chains.members(api, job))
        runs = [(member, each["index"]) for member, each in last_runs if each["state"] in ("running", *ENDED)]
    for member, index in runs:
        if index != task:
            say(f"==> task {index} <==")
        for stream in streams:
            Output.of(api, member, stream, index).print_news()


class Follower:
    def __init__(self, api: Api, job: Json, streams: Sequence[str], *, whole_chain: bool = False) -> None:
        """With `whole_chain`, it goes from an array through all later jobs of its chain, each task as it last runs."""
        self.job, self._api, self._streams, self._whole_chain = job, api, streams, whole_chain
        self._began, self._told = time.monotonic(), ""
        self._latest: dict[int, Json] = {}  # The tasks of the page that was last read, by index.

    def follow(self, task: int | None = None) -> int:
        """Returns the exit status that stands for the job's end, or the task's."""
        self._api.outlasts_outages = True
        try:
            if task is not None:
                return self._follow_one_task(task)
            status = 0
            while True:
                self._follow_job()
                self.job = once_reviewed(self._api, self.job)
                successor = self._successor()
                if self._whole_chain:
                    successor = self._next_member()
                if not (self._whole_chain and successor):
                    report(self.job)
                if not successor:
                    if chains.shares_tasks(self.job):
                        say(chains.summary(self.job))
                    return status or exit_status(self.job)
                # A task that has failed for good is not among those that go on.
                left = (task for task in self._own_tasks() if not task["is_replaced"])
                status = status or next(filter(None, map(exit_status, left)), 0)
                if not self._whole_chain:
                    say("Following the job that continues it.")
                self.job = successor
        except KeyboardInterrupt:
            name = self.job["id"]
            click.echo(err=True)
            say(f"The job goes on. Follow it:  hpcportal logs -f {name}")
            say(f"Or cancel it:                hpcportal cancel {name}")
            raise click.exceptions.Exit(INTERRUPTED) from None

    def _follow_job(self) -> None:
        # An array's tasks come one after the other, so that the lines of two never mix.
        if self.job["task_counts"] and self._streams:
            for page, task in self._tasks():
                if self.job["state"] in ENDED and not self.job["scheduler_id"]:
                    break
                if self._whole_chain and task["is_replaced"]:
                    continue
                say(f"==> task {task['index']} <==")
                self._follow_run(task, self._streams, page)
        self._follow_run(self.job, () if self.job["task_counts"] else self._streams)

    def _follow_one_task(self, index: int) -> int:
        for page, task in self._tasks():
            if task["index"] == index:
                ended = self._follow_run(task, self._streams, page)
                say(f"Task {index}: {ended['state']}.")
                return exit_status(ended)
        raise click.BadParameter(f"the job has no task {index}.", param_hint="--task")

    def _follow_run(self, run: Json, streams: Sequence[str], page: int = 0) -> Json:
        """`run` is the job, or a task on that page. Its state is read before its output, so the end is never missed."""
        outputs = [Output.of(self._api, self.job, stream, run.get("index")) for stream in streams]
        quiet_since = time.monotonic()
        while True:
            self._tell_why_it_waits()
            has_news = [output.print_news() for output in outputs if self.job["scheduler_id"]]
            if run["state"] in ENDED:
                return run
            if self.job["state"] in ENDED:
                return self.job
            quiet_since = time.monotonic() if any(has_news) else quiet_since
            time.sleep(min(0.4 + (time.monotonic() - quiet_since) / 10, 10))
            self.job = self._api.get(f"jobs/{self.job['id']}/")
            if page:
                self._page(page)
            run = self._latest[run["index"]] if page else self.job

    def _tasks(self) -> Iterator[tuple[int, Json]]:
        for number in count(1):
            page = self._page(number)
            yield from ((number, self._latest[task["index"]]) for task in page["results"])
            if not page["next"]:
                return

    def _page(self, number: int) -> Json:
        page: Json = self._api.get(f"jobs/{self.job['id']}/tasks/", page=number, page_size=TASKS_A_PAGE)
        self._latest = {task["index"]: task for task in page["results"]}
        return page

    def _tell_why_it_waits(self) -> None:
        if self.job["state"] in ("running", *ENDED) or time.monotonic() - self._began < 3:
            return
        reason = (self.job["waiting"] or {}).get("message") or self.job["explanation"]
        if reason != self._told:
            say(reason)
            self._told = reason

    def _own_tasks(self) -> Iterable[Json]:
        return self._api.each(f"jobs/{self.job['id']}/tasks/") if self.job["task_counts"] else ()

    def _successor(self) -> Json | None:
        """The job that continues this one, or that has taken its place in the queue."""
        is_replaced = self.job["state"] == "cancelled" and not self.job["started_at"] and self.job["follow_ups"]
        if not (is_replaced or (self.job["continuations"] and self._has_more_to_do())):
            return None
        for second in count():
            if self.job["follow_ups"]:
                return dict(self._api.get(f"jobs/{self.job['follow_ups'][0]}/"))
            if not self.job["continuations"] or (second >= SECONDS_FOR_SUCCESSOR and not self.job["is_in_review"]):
                break
            time.sleep(1)
            self.job = self._api.get(f"jobs/{self.job['id']}/")
        return None

    def _next_member(self) -> Json | None:
        pairs = pairwise(chains.members(self._api, self.job))
        return next((later for each, later in pairs if each["id"] == self.job["id"]), None)

    def _has_more_to_do(self) -> bool:
        code = self.job["continue_on"] or (self.job["continue_until"] and TRY_AGAIN)
        runs = self._own_tasks() if self.job["task_counts"] else [self.job]
        return any(run["state"] == "timeout" or (code and run["exit_code"] == code) for run in runs)


def once_reviewed(api: Api, job: Json) -> Json:
    """With its diagnosis, if it has just ended badly."""
    deadline = time.monotonic() + SECONDS_FOR_DIAGNOSIS
    while job["state"] != "completed" and job["is_in_review"] and time.monotonic() < deadline:
        time.sleep(0.3)
        job = api.get(f"jobs/{job['id']}/")
    return job


def report(job: Json) -> None:
    say(f"Job {shown_id(job)}: {job['explanation']}")
    for line in aftermath(job):
        say(line)


def aftermath(job: Json) -> Iterator[str]:
    if job["diagnosis"]:
        yield diagnosed(job["diagnosis"])
    for other in job["follow_ups"]:
        yield f"It goes on as job {other}."


def diagnosed(diagnosis: Json) -> str:
    task = "" if diagnosis["task"] is None else f"Task {diagnosis['task']}: "
    return f"{task}{diagnosis['message']} {diagnosis['advice']}".strip()


def exit_status(run: Json) -> int:
    """Never 0 unless it completed: a script may exit 0 on being told of its time limit."""
    if run["state"] == "completed":
        return 0
    return int(run["exit_code"]) if 0 < (run["exit_code"] or 0) < 256 else 1
