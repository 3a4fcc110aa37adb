"""Sessions on this machine, through Django's test client."""

from urllib.parse import urlsplit

import yaml
from django.test import Client
from django.utils import timezone

from clusters.site.file import import_site
from jobs import tasks
from jobs.models import Session
from tests.support.researcher import Researcher

# It needs no network namespace, which not every machine allows.
ON_A_SOCKET = """python3 -c '
import os, socket
server = socket.socket(socket.AF_UNIX)
server.bind(os.environ["PORTAL_APP_SOCKET"])
server.listen()
while True:
    with server.accept()[0] as client:
        if client.recv(999) and os.path.exists("kernels"):
            client.sendall(open("kernels", "rb").read())
'"""


def offer(name="app", **web):
    application = {"name": name, "queues": ["pequena", "media"], "web": web or {"command": ON_A_SOCKET}}
    import_site(yaml.safe_dump({"clusters": [{"name": "gpu", "applications": [application]}]}).encode())


def follow_sessions():
    Session.objects.update(next_action_at=timezone.now())
    for cluster in set(Session.objects.values_list("job__cluster", flat=True)):
        tasks.follow_sessions(cluster)


class Launcher(Researcher):
    def launches(self, application="app", **body):
        return self.submits(application=application, **{"walltime_seconds": 600} | body)

    def once_ready(self, job):
        def is_ready(seen):
            assert seen["web"]["state"] != "ended", self.reads(job, stream="stderr")
            follow_sessions()
            return seen["web"]["state"] == "ready"

        return self.waits_until(job, is_ready)

    def link_to(self, job):
        return self.get(f"/jobs/{job['id']}/open/", headers={"Host": "localhost:8000"})["Location"]


class AtOrigin(Client):
    def __init__(self, link, **headers):
        self.link = urlsplit(link)
        super().__init__(headers={"Host": self.link.netloc} | headers)

    def enters(self):
        return self.get(f"{self.link.path}?{self.link.query}")

    def gets_through(self, method="get", **headers):
        """The web server takes it from there."""
        return hasattr(getattr(self, method)("/", headers=headers), "carry")
