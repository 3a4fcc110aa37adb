"""What a production site logs while Redis or PostgreSQL is away."""

import signal

import httpx

from tests.support import processes
from tests.support.waiting import until

USER = """
from accounts.models import User
from clusters.models import Cluster, Registration
from django.test import Client
user, cluster = User.objects.create_user("ada"), Cluster.objects.create(name="c", host="127.0.0.1", scheduler="slurm")
registration = Registration.objects.create(user=user, cluster=cluster, login="ada")
job = user.jobs.create(cluster=cluster, registration=registration, name="j", scheduler="slurm", state="queued")
from accounts import tokens
print(job.pk, tokens.issue(user, "t")[0])
"""


def test_each_process_logs_an_outage_once_and_its_end_once(tmp_path):
    with processes.postgres() as database, processes.redis(tmp_path) as broker:
        servers = {"PORTAL_DATABASE_URL": database.url, "PORTAL_BROKER_URL": broker.url, "PORTAL_LOG_LEVEL": "warning"}
        with processes.Portal(tmp_path, **servers) as portal:
            portal.gateway()
            web, worker, beat = portal.serve(), portal.start("worker"), portal.start("beat")
            job, token = portal.shell(USER).split()
            until(lambda: portal.shell("from jobs.models import Worker; print(Worker.objects.count())") == "1\n")
            start = {each: len(each.log.read_text()) for each in (web, worker, beat)}

            def all_say(words, *who):
                def said():
                    # A cancel wakes a worker, and needs the database.
                    cancel, headers = f"{portal.url}/api/v1/jobs/{job}/cancel/", {"Authorization": f"Bearer {token}"}
                    for _ in range(1 if "database" in words else 3):
                        httpx.post(cancel, headers=headers, timeout=90)
                    return all(words in each.log.read_text() for each in who)

                until(said, 120, 1)

            broker.kill()
            all_say("The broker does not answer", web, worker, beat)
            broker.start()
            all_say("The broker answers again", web, worker, beat)
            database.popen.send_signal(signal.SIGINT)
            database.popen.wait()
            all_say("The database does not answer", web, worker)
            database.start()
            all_say("The database answers again", web, worker)

            logged = [each.log.read_text()[start[each] :].splitlines() for each in (web, worker, beat)]
            assert [len(lines) for lines in logged] == [4, 4, 2], logged
