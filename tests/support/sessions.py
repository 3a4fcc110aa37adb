"""Sessions on a portal that runs as a process of its own."""

from pathlib import Path
from socket import create_connection
from urllib.parse import urlsplit

import httpx
import yaml
from websockets.sync.client import connect

from tests.support import centre, lab, needs
from tests.support.waiting import until

MIRROR = Path(__file__).with_name("mirror.py").read_text()


def applications(queues):
    """The example's, and two mirrors."""
    found = yaml.safe_load((lab.EXAMPLES / "web/site.yaml").read_bytes())["clusters"][0]["applications"]
    for name, place in {"mirror": "PORT", "on-a-socket": "SOCKET"}.items():
        found.append({"name": name, "web": {"command": f"exec python - $PORTAL_APP_{place} <<'END'\n{MIRROR}END"}})
    # Or JupyterLab would open the tabs of an earlier test.
    setup = {"setup": f"PATH={needs.apps()}:$PATH; export JUPYTERLAB_WORKSPACES_DIR=$PORTAL_APP_DIR/workspaces"}
    return [{"name": "script", "queues": queues}] + [
        {"name": each["name"], "queues": queues, "web": each["web"] | setup} for each in found
    ]


def site(scheduler="centre", **changes):
    needs.lab(scheduler)
    changes = {"stage_root": lab.new_stage_root()} | changes
    if scheduler == "centre":
        return lab.site(**centre.settings(applications=applications(["short", "wide"])) | changes)
    return lab.site(scheduler=scheduler, applications=applications(["pequena"]), **changes)


def launch(api, application, **body):
    body = {"cluster": "gpu", "application": application, "name": application, "walltime_seconds": 900} | body
    answer = api.post("jobs/", json=body)
    assert answer.status_code == 201, answer.text
    return answer.json()


def once_ready(api, job):
    def is_ready():
        seen = api.get(f"jobs/{job['id']}/").json()
        assert seen["web"]["state"] != "ended", (seen, api.get(f"jobs/{job['id']}/output/?stream=stderr").text)
        return seen["web"]["state"] == "ready" and seen

    return until(is_ready, 150, 0.2)


def link(api, job, **body):
    answer = api.post(f"jobs/{job['id']}/open/", json=body)
    assert answer.status_code == 200, answer.text
    return answer.json()["url"]


def stop_all(api):
    for job in api.get("jobs/?state=active").json()["results"]:
        api.post(f"jobs/{job['id']}/cancel/")
    api.post("jobs/reload/")


class Visitor(httpx.Client):
    """At a session's origin. Only browsers take every name under localhost to be loopback."""

    def __init__(self, url, **headers):
        self.parts = urlsplit(url)
        self.origin = f"http://{self.parts.netloc}"
        headers = {"Host": self.parts.netloc} | headers
        super().__init__(base_url=f"http://127.0.0.1:{self.parts.port}", headers=headers, timeout=120)

    @classmethod
    def by_link(cls, url):
        visitor = cls(url)
        assert visitor.follows_the_link().is_redirect
        return visitor

    def follows_the_link(self):
        return self.get(f"{self.parts.path}?{self.parts.query}")

    def connects(self, path="/socket", origin=None, **options):
        headers = {"Cookie": "; ".join(map("=".join, self.cookies.items()))}
        headers |= {name: self.headers[name] for name in ["Authorization"] if name in self.headers}
        sock = create_connection(("127.0.0.1", self.parts.port))
        url = f"ws://{self.parts.netloc}{path}"
        return connect(
            url, sock=sock, origin=origin or self.origin, additional_headers=headers, max_size=None, **options
        )
