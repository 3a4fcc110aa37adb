"""A user of the portal, through its pages and API. The test itself does the workers' part."""

import html
from itertools import zip_longest
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from accounts.models import User
from clusters.models import Cluster, Registration
from clusters.transport.paths import RemotePath
from jobs import tasks
from jobs.models import Job, Reader, Watch
from jobs.states import ENDED, UNSENT
from tests.support import lab
from tests.support.waiting import until

# Ends a local job as its time limit would, without the wait: it backdates its start, and sets off `timeout`'s alarm.
TIME_IS_UP = """{
    echo "started $((EPOCHSECONDS - 86400)) here" |
        tee -a .portal/*/exit${PORTAL_TASK_INDEX:+.$PORTAL_TASK_INDEX} >/dev/null
    kill -ALRM "$(cut -d' ' -f5 /proc/$$/stat)"; sleep 60
}"""


def upload(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def text_of(response):
    return html.unescape(response.content.decode())


def work():
    """One round of what workers do, without waiting for anything to be due."""
    for cluster in Cluster.objects.values_list("pk", flat=True):
        Job.objects.filter(state__in=UNSENT).update(next_action_at=timezone.now())
        tasks.advance_jobs(cluster)
        Watch.objects.update(next_action_at=timezone.now(), news_at=timezone.now())
        tasks.poll_cluster(cluster)


def read_results():
    Reader.objects.exclude(next_action_at=None).update(next_action_at=timezone.now())
    for cluster in Cluster.objects.values_list("pk", flat=True):
        tasks.read_results(cluster)


def side_by_side(*stories):
    """Gives generators a turn each until all have ended, so that their jobs share the time that a scheduler takes.

    A story yields where it would wait. Others may take long meanwhile, so it waits only for states that last.
    """
    for _ in zip_longest(*stories):
        pass


class Researcher(Client):
    def __init__(self, user, cluster):
        super().__init__()
        self.user, self.cluster = user, cluster
        self.force_login(user)

    @classmethod
    def local(cls, login, cluster, home):
        user = User.objects.create_user(login)
        Registration.objects.create(user=user, cluster=cluster, login=login, home=RemotePath(home), groups=[login])
        return cls(user, cluster)

    @classmethod
    def in_lab(cls, login, cluster, install_key=False):
        body = {"cluster": cluster.name, "username": login, "password": lab.password(login), "install_key": install_key}
        answer = Client().post("/api/v1/tokens/", body, "application/json")
        assert answer.status_code == 201, answer.content
        return cls(Registration.objects.get(cluster=cluster, login=login).user, cluster)

    @property
    def registration(self):
        return self.user.registrations.filter(cluster=self.cluster).last()

    def sends(self, script=None, route="jobs/", headers=None, **body):
        body = {"cluster": self.cluster.name, "application": "script", "name": "test"} | body
        body = {name: value for name, value in (body | {"script": script}).items() if value is not None}
        if {"files", "script_file"} & body.keys():
            return self.post(f"/api/v1/{route}", body, headers=headers)
        return self.post(f"/api/v1/{route}", body, "application/json", headers=headers)

    def checks(self, script=None, **body):
        answer = self.sends(script, "jobs/check/", **{"name": None} | body)
        assert answer.status_code == 200, answer.content
        return answer.json()

    def submits(self, script=None, **body):
        answer = self.sends(script, **body)
        assert answer.status_code == 201, answer.content
        return answer.json()

    def sees(self, job):
        return self.get(f"/api/v1/jobs/{job['id']}/").json()

    def waits_for(self, job, *states, seconds=150):
        def arrived():
            work()
            seen = self.sees(job)
            assert seen["state"] in (states or ENDED) or seen["state"] not in ENDED, seen
            return seen["state"] in (states or ENDED) and seen

        return until(arrived, seconds, pause=0.1 if self.cluster.is_local else 0.4)

    def waits_for_all(self, *jobs):
        """Until they have ended. One poll may tell of them all."""
        return [seen if (seen := self.sees(job))["state"] in ENDED else self.waits_for(job) for job in jobs]

    def waits_until(self, job, condition):
        return until(
            lambda: work() or (condition(seen := self.sees(job)) and seen), 150, 0.1 if self.cluster.is_local else 0.4
        )

    def reviewed(self, job):
        """Once it has ended and has been looked at, which a scheduler whose accounting lags will have again."""
        return self.waits_until(job, lambda seen: Job.objects.filter(pk=job["id"], usage__isnull=False).exists())

    def results_of(self, job):
        """Once it has ended, and has been read."""
        self.waits_for(job)
        return until(lambda: read_results() or ((seen := self.sees(job))["results_are_final"] and seen))["results"]

    def table_of(self, job, **query):
        """The rows of its chain, as they stand."""
        read_results()
        answer = self.get(f"/api/v1/jobs/{job['id']}/results/", query)
        assert answer.status_code == 200, answer.content
        return answer.json()["results"]

    def runs(self, script=None, **body):
        return self.waits_for(self.submits(script, **body))

    def asks(self, verb, job, **body):
        url = f"/api/v1/jobs/{job['id']}/{verb}/"
        return self.post(url, body, "application/json") if body else self.post(url)

    def goes_on(self, verb, job, **body):
        answer = self.asks(verb, job, **body)
        assert answer.status_code == 201, answer.content
        return answer.json()

    def reads(self, job, **query):
        answer = self.get(f"/api/v1/jobs/{job['id']}/output/", query)
        assert answer.status_code == 200, answer.content
        return answer.getvalue().decode()

    def tasks_of(self, job):
        rows = self.get(f"/api/v1/jobs/{job['id']}/tasks/").json()["results"]
        return {row["index"]: (row["state"], row["exit_code"]) for row in rows}

    def opens(self, url, **headers):
        answer = self.get(url if isinstance(url, str) else f"/jobs/{url['id']}/", headers=headers, follow=True)
        assert answer.status_code == 200
        return text_of(answer)


def folder_of(job):
    return Path(job["directory"])
