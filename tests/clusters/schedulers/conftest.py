import os
import subprocess

import pytest

from clusters.transport.shell import Reply


@pytest.fixture
def run(tmp_path):
    """Runs a command in a real bash, against stand-ins for a scheduler's programs."""

    def run(script, **programs):
        for name, body in programs.items():
            (tmp_path / name).write_text(f"#!/bin/bash\n{body}\n")
            (tmp_path / name).chmod(0o755)
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        done = subprocess.run(["bash"], input=script.encode(), cwd=tmp_path, env=environment, capture_output=True)
        return Reply(done.returncode, done.stdout, done.stderr)

    return run
