"""The portal and its servers as real processes, on loopback."""

import copy
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import httpx
import yaml

from tests.support import lab, needs
from tests.support.waiting import free_port, listens, until

HPCPORTAL = Path(sys.executable).with_name("hpcportal")
WITH_A_PRELUDE = "from portal.cli import main, startup\nstartup.load_django()\n{}\nmain()"


class Process:
    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], log, options
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **self.options
            )

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.popen.wait()

    def wait_until(self, condition):
        def ready():
            assert self.popen.poll() is None, self.log.read_text()
            return condition()

        return until(ready, pause=0.05)


class Portal:
    """One installation: a data folder, its settings, and whichever of its processes a test starts."""

    def __init__(self, folder, command=HPCPORTAL, prelude="", **settings):
        """`prelude` is Python that the processes which keep running run first, to shorten a wait."""
        self.folder, self.command, self.port, self.processes = folder, command, free_port(), []
        self.prelude = prelude
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PORTAL_", "DJANGO_"))}
        self.environment = inherited | {"PORTAL_DATA_DIR": str(folder / "data")} | settings

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.kill()

    @property
    def _is_special(self):
        return "PORTAL_DATABASE_URL" in self.environment or self.command != HPCPORTAL

    def logs(self):
        return "".join(process.log.read_text() for process in self.processes)

    def run(self, *arguments, stdin="", check=True):
        command = [self.command, *map(str, arguments)]
        done = subprocess.run(
            command, input=stdin, env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def import_site(self, document):
        data = Path(self.environment["PORTAL_DATA_DIR"])
        if data.exists() or self._is_special:
            self.run("site", "import", "-", stdin=yaml.safe_dump(document))
        else:
            _copy_a_new_site(document, data)

    def start(self, *arguments):
        log = self.folder / f"{arguments[0]}-{len(self.processes)}.log"
        command = [sys.executable, "-c", WITH_A_PRELUDE.format(self.prelude)] if self.prelude else [self.command]
        self.processes.append(Process([*command, *arguments], log, env=self.environment, cwd=self.folder))
        return self.processes[-1]

    def serve(self, verb="serve", migrates=False):
        """Unless it `migrates`, a new embedded portal gets a copy of an empty database, which is quicker."""
        data = Path(self.environment["PORTAL_DATA_DIR"], "demo" if verb == "demo" else "")
        if not (migrates or data.exists() or self._is_special):
            shutil.copytree(_new_site("").name, data)
        process = self.start(verb, "--port", self.port)
        process.wait_until(lambda: listens(self.port) and httpx.get(f"{self.url}/healthz", timeout=30).is_success)
        return process

    def gateway(self, *arguments):
        process = self.start("gateway", *arguments)
        process.wait_until(lambda: "gateway is running" in process.log.read_text())
        return process

    def shell(self, code):
        return self.run("manage", "shell", "--verbosity=0", "--command", code).stdout

    def printed_link(self):
        return until(lambda: re.search(r"^    (http\S+)$", self.logs(), re.MULTILINE))[1]

    def api(self, login, cluster="gpu", headers=None, **extra):
        body = {"cluster": cluster, "username": login, "password": lab.password(login), "install_key": False} | extra
        answer = httpx.post(f"{self.url}/api/v1/tokens/", json=body, headers=headers, timeout=60)
        assert answer.status_code == 201, answer.text
        headers = {"Authorization": f"Bearer {answer.json()['token']}"} | (headers or {})
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=60)


def _copy_a_new_site(document, data):
    """Making a database and importing into it takes seconds, so tests whose sites differ little share the work."""
    document = copy.deepcopy(document)
    own = {
        (cluster["name"], key): cluster.pop(key)
        for cluster in document["clusters"]
        for key in ("stage_root", "port", "command_prologue", "lists_shell_jobs")
        if key in cluster
    }
    shutil.copytree(_new_site(yaml.safe_dump(document)).name, data)
    with closing(sqlite3.connect(data / "db.sqlite3")) as database, database:
        for (name, column), value in own.items():
            database.execute(f"UPDATE clusters_cluster SET {column} = ? WHERE name = ?", (value, name))


@cache
def _new_site(site_file):
    folder = tempfile.TemporaryDirectory(prefix="hpcportal-site-")
    portal = Portal(Path(folder.name), PORTAL_DATA_DIR=folder.name)
    if site_file:
        shutil.copytree(_new_site("").name, folder.name, dirs_exist_ok=True)
        portal.run("site", "import", "-", stdin=site_file)
    else:
        portal.run("site", "export")
    return folder


@contextmanager
def postgres():
    programs, port = needs.postgres_bin(), free_port()
    # PostgreSQL refuses to run as root.
    owner = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="hpcportal-postgres-") as folder:
        if owner:
            shutil.chown(folder, **owner)
        data = Path(folder, "data")
        initdb = [
            programs / "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=portal",
            "--encoding=UTF8",
            "--no-locale",
            data,
        ]
        subprocess.run(initdb, cwd=folder, check=True, capture_output=True, **owner)
        command = [programs / "postgres", "-D", data, "-k", folder, "-h", "127.0.0.1", "-p", port, "-c", "fsync=off"]
        server = Process([*command, "-c", "max_connections=200"], Path(folder, "log"), cwd=folder, **owner)
        server.url = f"postgres://portal@127.0.0.1:{port}/postgres"
        server.is_ready = lambda: subprocess.run([programs / "pg_isready", "-q", "-d", server.url]).returncode == 0
        try:
            server.wait_until(server.is_ready)
            yield server
        finally:
            server.popen.send_signal(signal.SIGQUIT)
            server.popen.wait()


@contextmanager
def redis(folder):
    port = free_port()
    server = Process(
        [needs.redis(), "--bind", "127.0.0.1", "--port", port, "--save", ""], folder / "redis.log", cwd=folder
    )
    server.url = f"redis://127.0.0.1:{port}/0"
    try:
        server.wait_until(lambda: listens(port))
        yield server
    finally:
        server.kill()
