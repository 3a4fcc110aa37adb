"""Add what a reading has brought to the readouts of a job's runs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.db import transaction

from clusters import patterns
from clusters.transport.shell import printable
from jobs.models import Job, Reader, Readout
from jobs.remote.results import FILES, Cursors, Index, News
from jobs.results import files, lines, series
from jobs.results.rows import TaskRows, names_in
from jobs.results.table import MAX_RESULTS
from jobs.use import samples

POINTS_OF_A_JOB, MOST_POINTS, FEWEST_POINTS = 20_000, 200, 10  # For each name.
AT_A_TIME = 500
USES_ITS_INDEX = re.compile(r"TASK_INDEX|TASK_ID|ARRAY_?I|\{task\}")


def points_for(job: Job) -> int:
    return min(max(POINTS_OF_A_JOB // max(sum((job.task_counts or {}).values()), 1), FEWEST_POINTS), MOST_POINTS)


def keep(job: Job, news: Sequence[News], settled: Sequence[Index], asked_with: Mapping[Index, Cursors]) -> None:
    by_run: defaultdict[Index, list[News]] = defaultdict(list, {index: [] for index in settled})
    for each in news:
        by_run[each.index].append(each)
    collector = _Collector(job)
    if job.is_array and (shared := by_run.pop(None, None)):
        collector.keep_shared(shared)
    indices, is_settled = list(by_run), set(settled)
    for start in range(0, len(indices), AT_A_TIME):  # Short transactions, since SQLite has one writer.
        readouts = _readouts(job, indices[start : start + AT_A_TIME])
        for index, readout in readouts.items():
            # Unless a worker that was frozen past its lease comes with what another has read since.
            if readout.cursors == asked_with.get(index, {}):
                for each in by_run[index]:
                    collector.add(readout, each)
                readout.is_settled = index in is_settled
        _save(job, list(readouts.values()))
    if job.is_array and (news or settled):
        names = sorted(names_in(TaskRows(job.tasks.exclude(results={}), job.sweep_columns)))[:MAX_RESULTS]
        Reader.objects.filter(job=job).update(names=names)


class _Collector:
    def __init__(self, job: Job) -> None:
        self.job, self.most = job, points_for(job)
        self.patterns = [patterns.parse(text) for text in job.result_patterns]
        # Or the 3 of results_3.json may be a seed of another row.
        self.numbers_are_indices = not job.sweep_columns or bool(
            USES_ITS_INDEX.search(printable(bytes(job.script.content)) + str(job.given_options))
        )

    def add(self, readout: Readout, news: News) -> None:
        source, name = news.source, news.path.display_name
        earlier = {} if news.is_from_the_start else readout.cursors.get(source, {})
        readout.cursors[source] = news.cursor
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
                continue
            indices = [*by_task.keys() & set(self.job.tasks.exclude(started_at=None).values_list("index", flat=True))]
            for start in range(0, len(indices), AT_A_TIME):
                readouts = _readouts(self.job, indices[start : start + AT_A_TIME])
                for index, readout in readouts.items():
                    assert index is not None
                    entries = _of_records(by_task[index])
                    readout.series[each.source] = series.extended({}, entries, each.path.display_name, self.most)
                _save(self.job, list(readouts.values()))
        own.save()

    def _entries(self, news: News) -> Iterator[series.Entry]:
        if news.source in FILES and not self.numbers_are_indices:
            raise files.Unreadable("which_number")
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
