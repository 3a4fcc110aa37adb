import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.processes import Portal
from tests.support.waiting import until

PROJECT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def test_the_demo_runs_a_job_from_a_wheel_installed_elsewhere(tmp_path):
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

    with Portal(tmp_path, command=tmp_path / "venv/bin/hpcportal") as portal:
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
