import pytest
from click.testing import CliRunner

from accounts.models import SignInAttempt
from clusters.models import Cluster
from portal.cli import main
from tests.support.sshd import LOGIN, PASSWORD, StandIn


@pytest.mark.parametrize(("options", "waits"), [([], 1), (["--code", "123456"], 0)])
def test_login_waits_for_its_turn_unless_its_code_would_be_stale(
    live_server, transactional_db, tmp_path, monkeypatch, options, waits
):
    slept = []

    class Clock:
        def sleep(self, seconds):
            slept.append(seconds)
            SignInAttempt.objects.all().delete()

    monkeypatch.setattr("portal_client.commands.login.time", Clock())
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with StandIn(tmp_path / "carol") as sshd:
        Cluster.objects.create(
            name="hpc", host="127.0.0.1", port=sshd.port, host_keys=sshd.host_key, scheduler="direct"
        )
        for number in "123":
            SignInAttempt.objects.create(account=number, address=number, host="127.0.0.1", has_failed=True)
        words = ["login", live_server.url, "--user", LOGIN, "--password-stdin", *options]
        done = CliRunner().invoke(main, words, f"{PASSWORD}\n")
    assert (len(slept), done.exit_code) == (waits, 1 - waits), done.output
    assert all(500 < seconds <= 600 for seconds in slept)
    assert ("has no key on this cluster" in done.output) == bool(waits)
