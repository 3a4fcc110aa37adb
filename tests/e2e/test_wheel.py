import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.client.conftest import Shell
from tests.support import lab
from tests.support.processes import Portal
from tests.support.waiting import until

PROJECT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The command of a wheel that is installed elsewhere."""
    tmp_path = tmp_path_factory.mktemp("wheel")
    subprocess.run([UV, "build", "--quiet", "--python", sys.executable, "--out-dir", tmp_path, PROJECT], check=True)
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, tmp_path / "venv"], check=True)
    install = [
        UV,
        "pip",
        "install",
        "--quiet",
        "--python",
        tmp_path / "venv",
        "--constraint",
        PROJECT / "constraints.txt",
    ]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True)
    return tmp_path / "venv/bin/hpcportal"


def test_the_demo_runs_a_job_from_a_wheel_installed_elsewhere(installed, tmp_path):
    with Portal(tmp_path, command=installed) as portal:
        portal.serve("demo")
        browser = httpx.Client(base_url=portal.url, follow_redirects=True, timeout=60)
        assert "Job Submission" in browser.get(portal.printed_link()).text
        for asset in ("vendor/bootstrap/css/bootstrap.min.css", "portal/portal.js"):
            assert browser.get(f"/static/{asset}").status_code == 200

        body = {
            "cluster": "gpu",
            "application": "gpuserial",
            "name": "sum",
            "script_path": "sum.py",
            "file_paths": ["input"],
        }
        job = browser.post(
            "/api/v1/jobs/", json=body, headers={"X-CSRFToken": browser.cookies["hpcportal_csrf"]}
        ).json()
        until(lambda: browser.get(f"/api/v1/jobs/{job['id']}/").json()["ended_at"])
        assert browser.get(f"/api/v1/jobs/{job['id']}/output/").text == "20\n"


def test_the_clients_round_trip_works_from_the_wheel(installed, portal, stage_root, tmp_path):
    alice, folder = Shell(tmp_path), stage_root.format(user=lab.ALICE)
    alice.command = [installed]
    alice.write({"data/numbers": "2\n1\n", "job.sh": "#!/bin/sh\n#SBATCH -t 5\nsort data/numbers | tee sorted\n"})
    alice("login", portal.url, "-u", lab.ALICE, "--password-stdin", "--no-install-key", stdin=lab.password(lab.ALICE))
    alice("put", "data", f"{folder}/project")
    assert alice("submit", "job.sh", "--remote-input", f"{folder}/project/data", "--wait").stdout == "1\n2\n"
    alice("get", alice("jobs").stdout.splitlines()[1].split()[0], "results")
    assert (alice.folder / "results/sorted").read_text() == "1\n2\n"
