"""The jobs that an engine has left in the queue. They are known by their names, since ids come round again."""

from itertools import islice

from clusters.access import calls
from clusters.presets import engines
from clusters.schedulers.status import JobRef, NoAnswer
from clusters.transport.connection import Connection
from jobs.models import Job
from jobs.polling import polls

AT_A_TIME = 200


def find(connection: Connection, job: Job) -> list[JobRef]:
    adapter, login = job.adapter, job.registration.login
    records = polls.ask_scheduler(connection, job.registration, [])
    others = {
        each.job_id: JobRef(each.job_id, "", 0, each.task_number is not None)
        for each in records
        if each.state.is_active and not each.mark
    }
    found, refs = [], iter(others.values())
    while some := list(islice(refs, AT_A_TIME)):
        replies = calls.ask(connection, job.registration, adapter.describe_commands(login, some))
        if not (descriptions := adapter.parse_descriptions(replies)) and not replies[0].ok:
            raise NoAnswer(replies[0].error)
        for each in descriptions:
            if each.job_id in others and engines.run_of(each.name) == job.token:
                found.append(others[each.job_id])
    return found


def cancel(connection: Connection, job: Job, found: list[JobRef]) -> None:
    connection.run_all([job.adapter.cancel_command(ref) for ref in found], timeout=45 + len(found))
