import json

import yaml

from tests.support.launching import ON_A_SOCKET
from tests.support.sessions import Visitor

APPLICATIONS = [
    {"name": "app", "queues": ["pequena"], "max_walltime": "30m", "web": {"command": f"pwd; {ON_A_SOCKET}"}},
    {"name": "jupyterlab", "queues": ["pequena"], "web": {"preset": "jupyterlab"}},
]


def test_launch_waits_and_prints_a_link_or_says_why_there_is_none(alice, site, there):
    site.run("site", "import", "-", stdin=yaml.safe_dump({"clusters": [{"name": "gpu", "applications": APPLICATIONS}]}))
    try:
        launched = json.loads(alice("launch", "app", "--folder", there, "--json").stdout)
        job = launched["job"]
        assert job["request"]["walltime_seconds"] == 1800 and Visitor(launched["url"]).follows_the_link().is_redirect
        assert Visitor(alice("open", job["scheduler_id"]).stdout.strip()).follows_the_link().is_redirect
        assert alice("logs", job["id"]).stdout == f"{there}\n"
        alice("cancel", job["id"])
        assert "You cancelled it" in alice("open", job["id"], status=1).stderr

        assert "with --install" in alice("launch", "jupyterlab", status=1).stderr
        assert "Choose among: app, jupyterlab" in alice("launch", "script", status=1).stderr
        assert "hpcportal launch app" in alice("submit", "-a", "app", status=1).stderr
    finally:
        site.shell("from clusters.models import Application; Application.objects.web().delete()")
