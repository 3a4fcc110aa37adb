"""Add what a reading has brought to the readouts of a job's runs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from django.db import transaction

from clusters import patterns
from clusters.transport.shell import printable
from jobs.models import Job, Reader, Readout
from jobs.news import tell
from jobs.remote.results import FILES, Cursors, Index, News
from jobs.results import files, lines, ownership, series
from jobs.results.rows import TaskRows, names_in
from jobs.results.table import MAX_RESULTS
from jobs.states import State
from jobs.use import samples

POINTS_OF_A_JOB, MOST_POINTS, FEWEST_POINTS = 20_000, 200, 10  # For each name.
AT_A_TIME = 500
NUMBERED = "numbered"  # Among the remarks on a whole array.


def points_for(job: Job) -> int:
    return min(max(POINTS_OF_A_JOB // max(sum((job.task_counts or {}).values()), 1), FEWEST_POINTS), MOST_POINTS)


def keep(job: Job, news: Sequence[News], settled: Collection[Index], asked_with: Mapping[Index, Cursors]) -> None:
    by_run: defaultdict[Index, list[News]] = defaultdict(list, {index: [] for index in settled})
    collector = _Collector(job)
    for each in news:
        if each.fault != "unasked":
            by_run[each.index].append(each)
    if job.is_array:
        collector.look_for_strays([each for each in news if each.fault == "unasked"])
    if job.is_array and (shared := by_run.pop(None, None)):
        collector.keep_shared(shared)
    indices = list(by_run)
    for start in range(0, len(indices), AT_A_TIME):  # Short transactions, since SQLite has one writer.
        readouts = _readouts(job, indices[start : start + AT_A_TIME])
        for index, readout in readouts.items():
            # Unless a worker that was frozen past its lease comes with what another has read since.
            if readout.cursors == asked_with.get(index, {}):
                for each in by_run[index]:
                    collector.add(readout, each)
                readout.is_settled = index in settled
        _save(job, list(readouts.values()))
    if job.is_array and (news or settled):
        names = sorted(names_in(TaskRows(job.tasks.exclude(results={}), job.sweep_columns, {})))[:MAX_RESULTS]
        Reader.objects.filter(job=job).update(names=names)


class _Collector:
    def __init__(self, job: Job) -> None:
        self.job, self.most = job, points_for(job)
        self.patterns = [patterns.parse(text) for text in job.result_patterns]

    @cached_property
    def numbers_are_indices(self) -> bool:
        has_strays = self.job.readouts.filter(task=None, remarks__has_key=NUMBERED).exists()
        return not has_strays and ownership.numbers_files_by_index(self.job)

    def add(self, readout: Readout, news: News) -> None:
        source, name = news.source, news.path.display_name
        earlier = {} if news.is_from_the_start else readout.cursors.get(source, {})
        # The path is for those whom the job is shared with, who cannot read the wrapper's notes.
        readout.cursors[source] = news.cursor | {"path": news.path.ref}
        readout.remarks.pop(source, None)
        if source == "use":
            so_far = [] if news.is_from_the_start else samples.stored(readout.samples)
            readout.samples, state = samples.extended(so_far, (text for _at, text in news.lines), earlier, self.most)
            readout.cursors[source] = news.cursor | state
            return
        try:
            entries = list(self._entries(news))
        except files.Unreadable as error:
            readout.remarks[source], entries = {"code": error.code, "file": name}, []
        kept = {} if news.is_from_the_start else readout.series.get(source, {})
        readout.series[source] = series.extended(kept, entries, name, self.most)

    def keep_shared(self, news: Sequence[News]) -> None:
        """Of files that belong to the whole array."""
        own = _readouts(self.job, [None])[None]
        rows = {index: row or () for index, row in self.job.first.tasks.values_list("index", "values")}
        for each in news:
            own.cursors[each.source] = each.cursor
            own.remarks.pop(each.source, None)
            try:
                by_task = files.by_task(_records(each), self.job.sweep_columns, rows)
            except files.Unreadable as error:
                own.remarks[each.source] = {"code": error.code, "file": each.path.display_name}
                if error.code == "whose":
                    self._forget([each.source], are_shared=True)
                continue
            # Until it has completed, a retried task's row may be the one of its earlier run.
            is_retry = self.job.previous_id and not self.job.is_continuation
            tasks = (
                self.job.tasks.filter(state=State.COMPLETED) if is_retry else self.job.tasks.exclude(started_at=None)
            )
            indices = [*by_task.keys() & set(tasks.values_list("index", flat=True))]
            for start in range(0, len(indices), AT_A_TIME):
                readouts = _readouts(self.job, indices[start : start + AT_A_TIME])
                for index, readout in readouts.items():
                    assert index is not None
                    entries = _of_records(by_task[index])
                    readout.series[each.source] = series.extended({}, entries, each.path.display_name, self.most)
                _save(self.job, list(readouts.values()))
        own.save()

    def look_for_strays(self, files_of_others: Sequence[News]) -> None:
        """A file whose number is no task's shows that the others' numbers are not their tasks' either."""
        indices = set(self.job.first.tasks.values_list("index", flat=True)) if files_of_others else set()
        stray = next((each for each in files_of_others if each.index not in indices), None)
        if stray and NUMBERED not in (own := _readouts(self.job, [None])[None]).remarks:
            own.remarks[NUMBERED] = {"code": "which_number", "file": stray.path.display_name}
            self._forget(FILES, are_shared=False)
            own.save()

    def _forget(self, sources: Sequence[str], *, are_shared: bool) -> None:
        """Only a file of a task's own has a cursor in its readout."""
        for source in sources:
            found = self.job.readouts.filter(series__has_key=source).select_related("task")
            readouts = list(
                found.exclude(cursors__has_key=source) if are_shared else found.filter(cursors__has_key=source)
            )
            for readout in readouts:
                del readout.series[source]
            _save(self.job, readouts)

    def _entries(self, news: News) -> Iterator[series.Entry]:
        if news.source in FILES and self.job.is_array and not self.numbers_are_indices:
            raise files.Unreadable("which_number")
        if (
            news.source in FILES
            and not (self.job.is_array or news.fault)
            and (doubt := ownership.doubt_about(self.job, news.written_at))
        ):
            raise files.Unreadable(doubt)
        if news.source in FILES or news.fault:
            yield from _of_records(_records(news))
            return
        for at, data in news.lines:
            text = printable(data)
            yield series.Entry(at, at, text, lines.values_in(text, self.patterns))


def _records(news: News) -> list[files.Record]:
    if news.fault:
        raise files.Unreadable(news.fault)
    return files.read(news.source, b"\n".join(text for _at, text in news.lines))


def _of_records(records: Sequence[files.Record]) -> list[series.Entry]:
    return [series.Entry(at, record.line, "", record.values) for at, record in enumerate(records, 1)]


def _readouts(job: Job, indices: Sequence[Index]) -> dict[Index, Readout]:
    if list(indices) == [None]:
        return {None: job.readouts.filter(task=None).first() or Readout(job=job)}
    tasks = job.tasks.filter(index__in=[index for index in indices if index is not None]).select_related("readout")
    return {task.index: getattr(task, "readout", None) or Readout(job=job, task=task) for task in tasks}


def _save(job: Job, readouts: Sequence[Readout]) -> None:
    runs: list[Any] = []
    had_results = bool(job.results)
    if job.previous and job.is_continuation:
        earlier = _readouts(job.previous, [each.task.index if each.task else None for each in readouts])
        for readout in readouts:
            before = earlier.get(readout.task.index if readout.task else None)
            readout.series[series.EARLIER] = series.carried_over(before.series if before else {}, points_for(job))
    for readout in readouts:
        run, values = readout.task or job, series.last_values(readout.series)
        if run.results != values:
            run.results = values
            runs.append(run)
    with transaction.atomic():
        for readout in readouts:
            readout.save()
        for run in runs:
            type(run).objects.filter(pk=run.pk).update(results=run.results)
        if job.results and not had_results:  # From here on, a pipeline's page asks by the clock.
            tell(job)
