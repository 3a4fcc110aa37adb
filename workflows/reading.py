"""Read what is new of a run from its files, which costs the scheduler nothing."""

from django.db import transaction

from clusters.transport.connection import Connection
from clusters.transport.shell import assignments, command, printable
from jobs.states import State
from workflows import nextflow, snakemake
from workflows.models import Run, StepJob
from workflows.news import START, Change, News

READERS = {"snakemake": snakemake, "nextflow": nextflow}
BYTES_AT_A_TIME = 2**20
LOGS_KEPT, LOG_BYTES, LOG_LINES = 20, 4000, 25
QUEUED_LOOKED_AT = 1000
CHANGING = ["step", "label", "state", "scheduler_id", "log", "output", "log_end"]
EXISTING = 'for n in "${!paths[@]}"; do [[ ! -e ${paths[n]} ]] || echo "$n"; done'
# The step's own log, unless that is empty, as when the scheduler has killed it.
LOG_END = 'for path in "${paths[@]}"; do [[ -f $path && -s $path ]] && { tail -c "$count" -- "$path"; break; }; done'


def read_log(connection: Connection, run: Run) -> bool:
    """Returns whether there is more."""
    tail, head = command("tail", "-c", f"+{run.offset + 1}", "--", run.log), command("head", "-c", BYTES_AT_A_TIME)
    data = connection.run(f"{tail} | {head}", max_output=2 * BYTES_AT_A_TIME).stdout
    is_cut = len(data) == BYTES_AT_A_TIME
    if data := READERS[run.engine].whole_entries(data, is_cut=is_cut):
        _before, start, text = printable(data).rpartition(START)
        _keep(run, READERS[run.engine].parse(text), len(data), starts_anew=bool(start))
    return is_cut


@transaction.atomic
def _keep(run: Run, news: News, size: int, *, starts_anew: bool) -> None:
    """A run starts anew after a requeue, and its jobs' numbers then mean others."""
    planned = list((dict([] if starts_anew else run.planned) | news.planned).items())
    fields = {"offset": run.offset + size, "planned": planned, "total": news.total or run.total}
    if not run.row().filter(offset=run.offset).update(**fields):
        return
    vars(run).update(fields)
    if starts_anew:
        run.step_jobs.all().delete()
    known = run.step_jobs.filter(number__in={change.number for change in news.changes})
    rows, changed = {row.number: row for row in known}, {}
    for change in news.changes:
        row = rows.get(change.number) or StepJob(run=run, number=change.number)
        # A rule with Python code runs in a Snakemake of its own, which reports its error under another number.
        is_foreign = change.state == State.FAILED and (row.step != change.step if row.step else not row.label)
        if not (is_foreign or (change.only_if_new and change.number in rows)):
            rows[row.number] = changed[row.number] = _changed(row, change, run)
    for row in changed.values():
        row.pk = None
    StepJob.objects.bulk_create(
        changed.values(), batch_size=500, update_conflicts=True, unique_fields=["run", "number"], update_fields=CHANGING
    )


def _changed(row: StepJob, change: Change, run: Run) -> StepJob:
    row.state, row.log_end = change.state, None
    row.step, row.label = change.step or row.step, change.label or row.label
    if change.state == State.QUEUED:  # It may be another try.
        row.scheduler_id, row.output = "", None
    if change.log:
        row.log = run.job.directory / change.log
    if change.scheduler_id:
        row.scheduler_id = change.scheduler_id
        row.output = run.job.control_folder / "steps" / f"{change.scheduler_id}.log"
    if change.output:
        row.output = run.job.directory / change.output
    return row


def look_at_jobs(connection: Connection, run: Run) -> None:
    """A job has started once its output exists. Of those that have failed, the first few have their logs kept."""
    queued = list(run.step_jobs.filter(state=State.QUEUED).exclude(output=None)[:QUEUED_LOOKED_AT])
    failed = [row for row in run.step_jobs.filter(state=State.FAILED)[:LOGS_KEPT] if row.log_end is None]
    if not (queued or failed):
        return
    ends = [assignments(paths=[*filter(None, (row.log, row.output))], count=LOG_BYTES) + LOG_END for row in failed]
    existing, *replies = connection.run_all([assignments(paths=[row.output for row in queued]) + EXISTING, *ends])
    started = set(existing.text.split())
    run.step_jobs.filter(pk__in=[row.pk for n, row in enumerate(queued) if str(n) in started]).update(
        state=State.RUNNING
    )
    for row, reply in zip(failed, replies, strict=True):
        run.step_jobs.filter(pk=row.pk).update(log_end="\n".join(reply.text.rstrip().split("\n")[-LOG_LINES:]))
