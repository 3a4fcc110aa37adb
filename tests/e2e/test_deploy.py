"""The systemd unit and the image, as far as they can be tried with neither systemd running nor a Docker engine."""

import getpass
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.docs.manual import ROOT, text_of
from tests.support import needs
from tests.support.processes import HPCPORTAL, Portal, Process
from tests.support.proxies import DEPLOY, swapped
from tests.support.waiting import free_port, listens

UNIT = DEPLOY / "systemd/hpcportal@.service"


def systemd_analyze(*words):
    return subprocess.run([needs.systemd_analyze(), *words], capture_output=True, text=True)


def test_systemd_finds_nothing_wrong_with_the_unit(tmp_path):
    (tmp_path / UNIT.name).write_text(swapped(UNIT.read_text(), {"/opt/hpcportal/bin/hpcportal": HPCPORTAL}))
    done = systemd_analyze("verify", tmp_path / "hpcportal@serve.service")
    # It only warns of a misspelt setting, and may warn of this machine's own units too.
    assert done.returncode == 0 and "hpcportal" not in done.stderr, done.stderr


def test_the_unit_is_no_more_exposed_than_the_guide_says():
    score = re.search(r"exposure of ([0-9.]+) out of 10", text_of(ROOT / "docs/how-to/admin/install.md"))[1]
    done = systemd_analyze("security", "--offline=true", f"--threshold={round(float(score) * 10)}", UNIT)
    assert done.returncode == 0, done.stdout


def test_the_daily_backup_runs_with_the_services_settings_and_keeps_two_weeks(tmp_path):
    user, wrapper, backups = getpass.getuser(), tmp_path / "hpcportal", tmp_path / "backups"
    Portal(tmp_path).import_site({"clusters": []})
    (tmp_path / "env").write_text(f"PORTAL_DATA_DIR='{tmp_path}/data'\n")
    swaps = {
        "= hpcportal": f"= {user}",
        "/etc/hpcportal.env": tmp_path / "env",
        "/opt/hpcportal/bin/hpcportal": HPCPORTAL,
    }
    wrapper.write_text(swapped(text_of(DEPLOY / "systemd/hpcportal"), swaps))
    wrapper.chmod(0o700)
    backups.mkdir()
    for name, days in {"site-old.zip": 15, "site-recent.zip": 12, "notes": 15}.items():
        (backups / name).touch()
        os.utime(backups / name, (time.time() - days * 86400,) * 2)

    swaps = {"-o hpcportal": f"-o {user}", "/var/backups/hpcportal": backups, "/usr/local/sbin/hpcportal": wrapper}
    script = swapped(text_of(DEPLOY / "cron/hpcportal-backup"), swaps)
    assert subprocess.check_output(["sh", "-c", script], env={"PATH": os.environ["PATH"]}) == b""  # Cron would mail it.
    notes, new, recent = sorted(backups.iterdir())
    assert (notes.name, recent.name) == ("notes", "site-recent.zip")
    assert "manifest.json" in zipfile.ZipFile(new).namelist()


def copy_the_build_context(target):
    """Less what an earlier build has left here, and what .dockerignore names."""
    ignored = {path for pattern in text_of(ROOT / ".dockerignore").split() for path in ROOT.glob(pattern)}
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        file = ROOT / name
        if file.is_file() and not ignored & {file, *file.parents}:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target / name)


@pytest.fixture
def root():
    """Stands for the image's own, so any user may enter it."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to act as the image's user")
    with tempfile.TemporaryDirectory(prefix="hpcportal-image-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def test_the_images_steps_give_an_entry_point_that_serves_as_an_ordinary_user_and_stops_when_told(root):
    paths = {"/source": root / "source", "/opt/hpcportal": root / "opt", "/data": root / "data"}
    lines = swapped(text_of(ROOT / "Dockerfile"), paths).splitlines()
    steps = {
        word: [line.partition(" ")[2] for line in lines if line.startswith(word)] for word in ("RUN", "ENV", "ENTRY")
    }
    build, add_the_user = steps["RUN"]
    uid = int(re.search(r"--uid ([0-9]+)", add_the_user)[1])

    copy_the_build_context(paths["/source"])
    python = shutil.which("python3", path="/usr/bin") or sys.executable  # Another may lie in root's home.
    build = build.replace("python ", f"{python} ", 1)
    built = subprocess.run(build, shell=True, cwd=root, umask=0o022, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    shutil.rmtree(paths["/source"])  # The second stage has none.
    # This machine's list of users stays as it is.
    subprocess.run(
        swapped(add_the_user.partition("&&")[2], {"--owner portal": f"--owner {uid}"}), shell=True, check=True
    )

    environment = dict(word.replace("$PATH", "/usr/bin:/bin").split("=", 1) for word in steps["ENV"][0].split())
    port = free_port()
    command = [*json.loads(steps["ENTRY"][0]), "serve", "--port", port]
    server = Process(command, root / "log", env=environment, cwd=paths["/data"], user=uid, group=uid, extra_groups=[])
    try:
        server.wait_until(lambda: listens(port) and "http" in server.log.read_text())
        link = re.search(r"^    (http\S+)$", server.log.read_text(), re.MULTILINE)[1]
        page = httpx.get(link, timeout=60)
        assert "Create the administrator" in page.text
        styles = re.findall(r'href="(/static/[^"]+\.css)"', page.text)
        assert styles and {httpx.get(page.url.join(style)).status_code for style in styles} == {200}
        server.signal(signal.SIGTERM)
        assert server.popen.wait(60) == 0
    finally:
        server.kill()
    assert "Traceback" not in server.log.read_text()
    assert {file.stat().st_uid for file in paths["/data"].rglob("*")} == {uid}
