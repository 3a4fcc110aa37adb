import shutil

import pytest
from click.testing import CliRunner

from clusters.models import Cluster, Queue, Registration
from clusters.site import discovery
from clusters.transport.keys import fingerprint
from portal.cli import main
from tests.support import lab, needs
from tests.support.processes import Portal
from tests.support.sshd import LOGIN, PASSWORD, StandIn

pytestmark = pytest.mark.full


@pytest.fixture
def add(transactional_db, monkeypatch):
    monkeypatch.setattr("portal.cli.cluster.load_django", lambda: None)

    def run(port, user, password, *options, name="hpc"):
        words = ["cluster", "add", name, "--host", "127.0.0.1", "--port", port, "--user", user, "--password-stdin"]
        return CliRunner().invoke(main, list(map(str, [*words, *options])), f"{password}\n", catch_exceptions=False)

    return run


@pytest.fixture
def add_lab(add):
    needs.lab()
    return lambda *options, user=lab.ALICE: add(lab.PORT, user, lab.password(user), "--accept-host-key", *options)


@pytest.fixture
def sshd(tmp_path):
    with StandIn(tmp_path / "carol") as server:
        yield server


@pytest.mark.parametrize("scheduler", ["slurm", "gridengine", "oar"])
def test_cluster_is_discovered_and_its_test_job_runs(add_lab, monkeypatch, scheduler):
    needs.lab(scheduler)
    root = lab.new_stage_root()
    lab.run_as(lab.BOB, f"mkdir {root.format(user=lab.BOB)}")
    monkeypatch.setattr(discovery, "STAGE_ROOTS", ("/nowhere/{user}", "/usr", root))
    try:
        done = add_lab("--scheduler", scheduler, "--test-job", user=lab.BOB)
    finally:
        shutil.rmtree(root.format(user=lab.BOB))
    assert f"sees the folder {root.format(user=lab.BOB)}/portal-test" in done.output
    cluster = Cluster.objects.get()
    assert (cluster.scheduler, cluster.host_keys) == (scheduler, lab.host_key())
    queues = {queue.name for queue in cluster.applications.get().queues.all()}
    assert ("grande" if cluster.adapter.lists_all_queues else "default") in queues
    assert not Registration.objects.exists()


def test_repeating_shows_changes_and_keeps_edits(add_lab):
    needs.lab("slurm")
    assert "staged in /stage/{user}" in add_lab("--scheduler", "slurm").output
    assert Queue.objects.get(name="media").max_walltime_seconds == 120 * 3600
    Queue.objects.filter(name="media").update(max_walltime_seconds=3600)
    Cluster.objects.update(stage_root="~/mine")
    assert "Nothing has changed" in add_lab().output
    status = Cluster.objects.get().status
    status.discovered["queues"]["media"]["max_walltime_seconds"] = 7200
    status.save()
    assert "is 120h on the scheduler; your 1h was kept" in add_lab().output
    assert Cluster.objects.get().stage_root == "~/mine"


def test_key_file_serves_instead_of_a_password(add, own_key):
    done = add(lab.PORT, lab.ALICE, "", "--accept-host-key", "--identity", own_key, "--scheduler", "direct")
    assert done.exit_code == 0, done.output
    done = add(lab.PORT, lab.ALICE, "", "--identity", f"{own_key}.pub")
    assert "is not an OpenSSH private key" in done.output


def test_host_with_several_schedulers_asks_which(add_lab):
    needs.lab("slurm", "oar")
    done = add_lab()
    assert all(word in done.output for word in ("several schedulers", "slurm", "oar", "--scheduler"))
    assert (done.exit_code, Cluster.objects.count()) == (1, 0)


def test_host_without_a_scheduler_says_what_to_do(add, sshd):
    (sshd.home / ".bash_profile").write_text("PATH=~/bin\n")
    done = add(sshd.port, LOGIN, PASSWORD, "--accept-host-key")
    assert "No scheduler that the portal knows" in done.output
    assert (done.exit_code, Cluster.objects.count()) == (1, 0)


def test_no_password_is_sent_before_the_host_key_is_confirmed(add, sshd):
    done = add(sshd.port, LOGIN, PASSWORD)
    assert fingerprint(sshd.host_key) in done.output
    assert (done.exit_code, sshd.received) == (1, [])


@pytest.mark.parametrize(
    ("name", "password", "scheduler", "said"),
    [
        ("hpc", "wrong", "direct", "did not accept"),
        ("hpc", "", "direct", "password is empty"),
        ("my cluster", PASSWORD, "direct", "name: "),
        ("hpc", PASSWORD, "lsf", "choose among slurm"),
    ],
)
def test_bad_input_is_named_and_saves_nothing(add, sshd, name, password, scheduler, said):
    done = add(sshd.port, LOGIN, password, "--accept-host-key", "--scheduler", scheduler, name=name)
    assert said in done.output
    assert done.exit_code and not Cluster.objects.exists()


def test_repeating_never_moves_a_cluster_to_another_address_or_scheduler(add, sshd, tmp_path):
    add(sshd.port, LOGIN, PASSWORD, "--accept-host-key", "--scheduler", "direct")
    (sshd.home / ".bash_profile").write_text("PATH=~/bin\n")
    with StandIn(tmp_path / "other") as other:
        assert "Choose another name" in add(other.port, LOGIN, PASSWORD, "--accept-host-key").output
    assert "Choose another name" in add(sshd.port, LOGIN, PASSWORD, "--scheduler", "slurm").output


def test_command_works_on_a_new_database(sshd, tmp_path):
    where = ["--host", "127.0.0.1", "--port", sshd.port, "--user", LOGIN, "--scheduler", "direct"]
    options = ["--password-stdin", "--accept-host-key", "--test-job"]
    done = Portal(tmp_path).run("cluster", "add", "desk", *where, *options, stdin=f"{PASSWORD}\r\n")
    assert f"sees the folder {sshd.home}/jobs/portal-test" in done.stdout


def test_keys_are_allowed_only_when_said_and_repeating_keeps_the_answer(add, sshd):
    def policy(*options):
        output = add(sshd.port, LOGIN, PASSWORD, "--accept-host-key", "--scheduler", "direct", *options).output
        return *Cluster.objects.values_list("allows_keys", "sends_push").get(), "give --allow-keys" in output

    assert policy() == (False, False, True)
    assert policy("--allow-keys", "--push") == policy() == (True, True, False)


def test_at_a_terminal_it_asks_about_keys_pushes_and_logins(add, sshd, monkeypatch):
    monkeypatch.setattr("portal.cli.cluster._at_a_terminal", lambda: True)
    Cluster.objects.create(name="first", host="127.0.0.1", scheduler="direct")
    words = f"cluster add hpc --host 127.0.0.1 --port {sshd.port} --user {LOGIN} --scheduler direct --no-test-job"
    done = CliRunner().invoke(main, words, f"y\ny\nn\nfirst\n{PASSWORD}\n")
    assert "Does the site's policy allow that?" in done.output
    rows = Cluster.objects.values_list("allows_keys", "sends_push", "realm")
    assert list(rows) == [(False, False, "first"), (True, False, "first")]


@pytest.mark.parametrize("is_allowed", [True, False])
def test_set_up_page_installs_a_key_only_if_told_that_it_may(transactional_db, admin_client, sshd, is_allowed):
    Cluster.objects.create(name="first", host="127.0.0.1", scheduler="direct", realm="campus")
    host = {"host": "127.0.0.1", "port": sshd.port, "name": "hpc"}
    assert not admin_client.post("/setup/cluster/", host).context["form"]["allows_keys"].value()
    login = {"host_key": sshd.host_key, "username": LOGIN, "password": PASSWORD, "scheduler": "direct"}
    answers = {"wants_key": True, "allows_keys": is_allowed, "same_logins_as": "first"}
    admin_client.post("/setup/cluster/", host | login | answers)
    assert (len(sshd.key_lines()), Cluster.objects.get(name="hpc").realm) == (is_allowed, "campus")
