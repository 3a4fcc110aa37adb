"""The example site on this machine: the local transport, the direct scheduler, sample jobs and a study."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from accounts.models import User
from clusters.models import Cluster, Registration
from clusters.site.file import import_site
from clusters.transport.paths import RemotePath
from clusters.transport.shell import quote
from jobs.planning.submission import Submission
from jobs.sweeps.sweep import read_sweep
from pipelines import creation
from pipelines.creation import Draft

HERE = Path(__file__).parent
USERNAME = "demo"
JUPYTERLAB = b"""
clusters:
  - name: %s
    applications:
      - name: jupyterlab
        description: Notebooks, on this machine.
        queues: [pequena, media]
        web: {preset: jupyterlab, idle_timeout: 1h}
"""


def set_up() -> str:
    """Returns the link that signs in. What the user has changed in an earlier run stays."""
    home = settings.LOCAL_HOME
    assert home
    if not home.exists():
        shutil.copytree(HERE / "home", home, ignore=shutil.ignore_patterns("__pycache__"))
    # /etc/profile resets PATH, and this may be the only Python on the machine.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    (home / ".bash_profile").write_text(f"export PATH={quote(path)}\n")

    cluster = Cluster.objects.filter(is_local=True).first()
    is_new = cluster is None
    if cluster is None:
        cluster = import_site((HERE / "site.yaml").read_bytes())[0]
        cluster.is_local, cluster.scheduler, cluster.host, cluster.stage_root = True, "direct", "localhost", "~/stage"
        cluster.save()
    if not cluster.applications.web().exists():
        import_site(JUPYTERLAB % cluster.name.encode())
    user = User.objects.filter(username=USERNAME).first() or User.objects.create_superuser(USERNAME)
    Registration.objects.update_or_create(
        user=user, cluster=cluster, login=USERNAME, defaults={"home": RemotePath(home)}
    )
    if is_new:
        _start_study(user, cluster)
    return reverse("demo", args=[_secret()])


def _start_study(user: User, cluster: Cluster) -> None:
    def step(name: str, *after: str, **values: Any) -> Draft:
        script = (HERE / f"home/study/{name}.py").read_text()
        application = cluster.applications.get(name="script")
        return Draft(
            name, Submission(user, application, script_text=script, script_text_name=f"{name}.py", **values), after
        )

    rates = read_sweep((HERE / "home/study/rates.csv").read_text(), "", "")
    steps = [step("prepare"), step("train", "prepare", sweep=rates), step("summary", "train")]
    creation.create(user, "study", steps, creation.Folder())


@login_not_required
def sign_in(request: HttpRequest, secret: str) -> HttpResponse:
    if not constant_time_compare(secret, _secret()):
        raise Http404
    auth.login(request, User.objects.get(username=USERNAME))
    return redirect("home")


def _secret() -> str:
    return salted_hmac("demo", USERNAME, algorithm="sha256").hexdigest()[:32]
