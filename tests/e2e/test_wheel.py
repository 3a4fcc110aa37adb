"""The two packages, built and installed elsewhere as their users do it."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import pytest

from tests.client.conftest import Shell
from tests.support.processes import Portal

PROJECT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def uv(*words):
    return subprocess.run([UV, "--quiet", *words], stdout=subprocess.PIPE, check=True).stdout


def install(venv, *words):
    """Returns the command."""
    if not venv.exists():
        uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--constraint", PROJECT / "constraints.txt", *words)
    return venv / "bin/hpcportal"


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    for project in (PROJECT, PROJECT / "portal_client"):
        uv("build", "--python", sys.executable, "--out-dir", folder, project)
    return {file.name.partition("-")[0]: file for file in folder.glob("*.whl")}


def test_the_client_installs_without_django_and_runs_a_job_on_a_portal_from_its_wheel(wheels, tmp_path):
    shell = Shell(tmp_path)
    shell.command = [install(tmp_path / "client", wheels["hpcportal_client"])]
    packages = json.loads(uv("pip", "list", "--python", tmp_path / "client", "--format", "json"))
    assert len(packages) <= 12 and "django" not in {each["name"].lower() for each in packages}
    assert "administrators" not in shell("--help").stdout
    assert shell("--version").stdout.startswith("hpcportal, version ")

    with Portal(tmp_path, command=install(tmp_path / "portal", wheels["hpcportal"])) as portal:
        assert "\n  submit " in portal.run("--help").stdout
        portal.serve("demo")
        browser = httpx.Client(base_url=portal.url, follow_redirects=True, timeout=120)
        assert "Job Submission" in browser.get(portal.printed_link()).text
        for asset in ("vendor/bootstrap/css/bootstrap.min.css", "portal/portal.js"):
            assert browser.get(f"/static/{asset}").status_code == 200
        assert [browser.get(f"/help/{path}").status_code for path in ("how-to/jobs", "images/job.png")] == [200, 200]
        page = browser.post(
            "/tokens/", data={"name": "laptop", "csrfmiddlewaretoken": browser.cookies["hpcportal_csrf"]}
        )

        shell("login", portal.url, "--with-token", stdin=re.search(r"hpcp_[\w-]{40,}", page.text)[0])
        shell.write({"data/numbers": "2\n1\n", "job.sh": "#!/bin/sh\nsort data/numbers | tee sorted\n"})
        shell("put", "data", "project")
        assert shell("submit", "job.sh", "--remote-input", "project/data", "-t5m", "--wait").stdout == "1\n2\n"
        shell("get", shell("jobs").stdout.splitlines()[1].split()[0], "results")
        assert (shell.folder / "results/sorted").read_text() == "1\n2\n"
        assert shell("submit", "--remote-script", "sum.py", "--remote-input", "input", "--wait").stdout == "20\n"


@pytest.mark.parametrize("order", [("hpcportal", "hpcportal_client"), ("hpcportal_client", "hpcportal")], ids=" ".join)
def test_with_both_packages_every_command_stays_and_warns_against_removing_one(wheels, tmp_path, order):
    shell = Shell(tmp_path)
    for name in order:
        shell.command = [install(tmp_path / "venv", "--no-deps", wheels[name])]
    install(tmp_path / "venv", "click", "platformdirs", "urllib3")
    for command in ("serve", "submit"):
        assert "Uninstall both" in shell(command, "--help").stderr


def test_the_portal_has_the_clients_version_and_all_of_its_dependencies():
    portal, client = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (PROJECT, PROJECT / "portal_client")
    )
    assert client["version"] == portal["version"]
    assert set(client["dependencies"]) <= set(portal["dependencies"])
