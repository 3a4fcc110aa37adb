"""The manual's shell blocks, run as they are written. Only addresses, paths, the login and a job's id are swapped."""

import json
import os
import pty
import re
import select
import shutil
import signal
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from tests.docs.manual import ROOT, SHELL_BLOCKS
from tests.support import lab, needs
from tests.support.certificate import write_certificate
from tests.support.processes import HPCPORTAL, Portal, Process
from tests.support.waiting import listens, until

pytestmark = pytest.mark.full

RUNS_THE_TESTS = "It installs into the checkout, and runs the tests from inside one."
CANNOT_RUN = {
    "README.md#hpcportal": f"{RUNS_THE_TESTS} tests/e2e/test_first_minute.py runs the demo.",
    "how-to/develop/adding-a-scheduler.md#1-run-a-job": "The adapter is the reader's to write.",
    "how-to/develop/adding-a-scheduler.md#3-test-it": RUNS_THE_TESTS,
    "how-to/admin/install.md#installing": "It installs into /opt. tests/e2e/test_wheel.py installs elsewhere.",
    "how-to/admin/install.md#with-compose": "It needs a Docker engine.",
    "how-to/admin/proxy.md#compose": "It needs a Docker engine.",
    "how-to/admin/go-live.md#going-live": "It needs a site in service. tests/portal/test_go_live.py runs the command.",
    **{
        name: "It sets up a whole server. tests/e2e/test_centre_tutorial.py follows the steps in the browser."
        for name in SHELL_BLOCKS
        if name.startswith("tutorials/centre.md#")
    },
    "how-to/develop/testing.md#schedulers-that-the-lab-lacks": f"{RUNS_THE_TESTS} It needs Torque too.",
    **{
        f"how-to/admin/upgrading.md#{step}": "It needs the old release. tests/e2e/test_upgrade_with_jobs.py runs it."
        for step in ("upgrade", "upgrade 2", "upgrade 3", "upgrade 4", "coming-from-010")
    },
    "tests/lab/README.md#the-lab": "It takes the lab down.",
    "how-to/develop/translating.md#after-changing-a-text": f"{RUNS_THE_TESTS} It rewrites the catalogues too.",
}
RUN = set()
BASH = ["bash", "-e", "-o", "pipefail", "-c"]
PORTAL = "https://portal.example.org"


def runs(*names):
    """Gives a test those blocks, one after the other, as `block`."""
    RUN.update(names)
    block = "".join(SHELL_BLOCKS[name] for name in names).replace("alice", lab.ALICE)
    return pytest.mark.parametrize("block", [block], ids=[names[0]])


def swapped(block, swaps):
    for theirs, ours in swaps.items():
        assert theirs in block
        block = block.replace(theirs, str(ours))
    assert "example.org" not in block
    return block


class Reader:
    """Someone with a shell, an empty folder, and `hpcportal` on the PATH."""

    def __init__(self, portal):
        self.folder = portal.folder
        foreign = ("XDG_", "LANG", "LC_")
        self.environment = {name: value for name, value in portal.environment.items() if not name.startswith(foreign)}
        path = f"{HPCPORTAL.parent}:{os.environ['PATH']}"
        self.environment |= {"HOME": str(self.folder), "LANG": "C.UTF-8", "PATH": path}

    def has(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)

    def signs_in(self, site):
        api = site.api(lab.ALICE)
        self.environment |= {"PORTAL_URL": site.url, "PORTAL_TOKEN": api.headers["Authorization"].split()[1]}
        return api

    def pastes(self, block, answers=None):
        """Into a terminal, where each of the questions gets its answer. Returns all that was shown."""
        ours, theirs = pty.openpty()
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        shell = subprocess.Popen(
            [*BASH, block], cwd=self.folder, env=self.environment, start_new_session=True, **streams
        )
        os.close(theirs)
        shown, answers = b"", dict(answers or {})
        try:
            with suppress(OSError):  # The terminal's last program has gone.
                while select.select([ours], [], [], 120)[0]:
                    shown += os.read(ours, 65536)
                    for question in [question for question in answers if question.encode() in shown]:
                        os.write(ours, f"{answers.pop(question)}\n".encode())
            assert (shell.wait(60), answers) == (0, {}), shown.decode()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            os.close(ours)
        return re.sub(r"\x1b\[[0-9;]*m|\r", "", shown.decode())


@pytest.fixture
def portal(tmp_path):
    with Portal(tmp_path) as portal:
        yield portal


@pytest.fixture
def reader(portal):
    return Reader(portal)


@pytest.fixture
def site(portal):
    """The portal, serving the example site on the lab."""
    needs.lab("slurm")
    root = lab.new_stage_root()
    document = lab.site(stage_root=root)
    blast = {"script_template": '#!/bin/bash\ncat "$query"', "fields": [{"name": "query", "type": "file"}]}
    document["clusters"][0]["applications"].append({"name": "blast", "queues": ["pequena"]} | blast)
    portal.import_site(document)
    keys, server = lab.authorized_keys(lab.ALICE), portal.serve()
    yield portal
    server.kill()
    if lab.authorized_keys(lab.ALICE) != keys:  # Signing in has added one.
        Path(f"/home/{lab.ALICE}/.ssh/authorized_keys").write_text(keys)
    shutil.rmtree(root.format(user=lab.ALICE), ignore_errors=True)


def test_every_block_is_run_or_has_a_reason_why_not():
    assert sorted([*RUN, *CANNOT_RUN]) == sorted(SHELL_BLOCKS)


@pytest.mark.parametrize("name", CANNOT_RUN)
def test_a_block_that_cannot_run_is_valid_bash(name):
    assert subprocess.run(["bash", "-n", "-c", SHELL_BLOCKS[name]]).returncode == 0


@runs("reference/api.md#the-api", "reference/api.md#usage")
def test_curl_signs_in_runs_a_job_and_reads_its_output_and_usage(block, site, reader):
    if not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("needs curl and jq: `apt-get install curl jq`")
    program = "print(sum(map(int, open('input'))))"
    reader.has({"password.txt": lab.password(lab.ALICE), "sum.py": program, "input": "1\n2\n17\n"})
    state, _, output, usage = reader.pastes(swapped(block, {PORTAL: site.url})).split("\n", 3)
    assert (state, output, json.loads(usage)["jobs"]) == ('"completed"', "20", 1)


@runs("how-to/client.md#the-command-line-client")
def test_the_client_signs_in_runs_a_job_and_fetches_its_folder(block, site, reader):
    reader.has({"job.sh": "#!/bin/bash\nrev input.dat\n", "input.dat": "desserts\n"})
    before, getting, after = swapped(block, {PORTAL: site.url}).partition("hpcportal get")
    shown = reader.pastes(before, {"Login on gpu:": lab.ALICE, "Password:": lab.password(lab.ALICE)})
    assert "stressed\n" in shown
    job_id = re.search(r"^([0-9]+) +job .* completed", shown, re.MULTILINE)[1]
    reader.pastes(swapped(getting + after, {"4711": job_id}))
    assert (reader.folder / f"job/o.{job_id}").read_text() == "stressed\n"


@runs("how-to/client.md#submitting")
def test_each_way_to_submit_gives_a_job_that_completes(block, site, reader):
    api, runs_folder = reader.signs_in(site), lab.new_folder(lab.ALICE)
    reader.has(
        {
            "job.sh": "#!/bin/bash\necho only checked\n",
            "fit.py": "import os\nprint(os.environ.get('seed') or open('data/points').read())\n",
            "data/points": "points",
            "table.csv": "seed\n7\n",
            "prepare.sh": "#!/bin/bash\necho prepared >state\n",
            "analyse.sh": "#!/bin/bash\ncat state\n",
            "reads.fa": "GATTACA\n",
            "greet.sh": "#!/bin/bash\necho $WORD $2\n",
        }
    )
    (runs_folder / "job.sh").write_text("#!/bin/bash\npwd\n")

    def all_ended():
        jobs = api.get("jobs/").json()["results"]
        return all(job["ended_at"] for job in jobs) and jobs

    def output(job):
        return api.get(f"jobs/{job['id']}/output/", params={"task": 1} if job["task_counts"] else {}).text.strip()

    try:
        reader.pastes(swapped(block, {" runs": f" {runs_folder.name}"}))
        jobs = until(all_ended)[::-1]
        assert {job["state"] for job in jobs} == {"completed"}
        assert [*map(output, jobs)] == ["points", "7", "", "prepared", str(runs_folder), "GATTACA", "hello world"]
    finally:
        shutil.rmtree(runs_folder)


@runs("how-to/client.md#templates", "how-to/client.md#pipelines", "how-to/client.md#results")
def test_a_template_and_the_pipeline_run_and_a_steps_results_are_printed(block, site, reader):
    api = reader.signs_in(site)
    train = "import sys\nprint(f'epoch=1 loss=3\\nepoch=2 loss=2\\nEnergy is -7\\naccuracy={sys.argv[2]}')"
    study = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/how-to/client.md").read_text(), re.DOTALL)[1]
    reader.has(dict.fromkeys(["fit.py", "prepare.py", "summary.py", "data/a", "data.csv", "lib/a"], "print()"))
    reader.has({"study.yaml": study, "train.py": train, "rates.csv": "rate\n0.6\n0.1\n0.9\n"})
    before, printing, after = block.partition("hpcportal results")
    assert "Pipeline study: completed." in reader.pastes(before)
    job_id = api.get("pipelines/").json()["results"][0]["steps"][1]["scheduler_id"]
    shown = reader.pastes(swapped(printing + after, {"4711": job_id}))
    assert [line[:2] for line in (reader.folder / "best.csv").read_text().splitlines()] == ["ta", "3,", "1,"]
    assert all(text in shown for text in ("epoch,loss\n1,3\n2,2\n", "seconds,cpus,", ",energy,"))


@runs("how-to/client.md#completion")
def test_completion_is_set_up_in_bash_and_offered_to_the_other_shells(block, reader):
    bash, *others = block.splitlines()
    typing = "COMP_WORDS=(hpcportal subm) COMP_CWORD=1; _hpcportal_completion hpcportal; echo $COMPREPLY"
    assert reader.pastes(f"{bash}\n{typing}") == "submit\n"
    zsh, fish = (reader.pastes(re.search(r"_HPCPORTAL\S+ hpcportal", line)[0]) for line in others)
    assert "compdef" in zsh
    assert "complete --no-files --command hpcportal" in fish


@runs("how-to/admin/clusters.md#adding-a-cluster-from-its-host-name")
def test_a_cluster_is_added_from_its_host_name_and_runs_a_test_job(block, portal, reader):
    needs.lab("slurm")
    address = f"{lab.HOST} --port {lab.PORT} --scheduler slurm"  # Three schedulers share the lab's host.
    answers = {"publishes?": "y", "allow that?": "y", "on a phone?": "n"}
    answers |= {f"Password of {lab.ALICE}:": lab.password(lab.ALICE), "Run a test job?": ""}
    shown = reader.pastes(swapped(block, {"login.example.org": address}), answers)
    assert f"The node node01 sees the folder /stage/{lab.ALICE}/" in shown
    [cluster] = yaml.safe_load(portal.run("site", "export").stdout)["clusters"]
    assert cluster["host_keys"] == [lab.host_key()]
    assert "grande" in [queue["name"] for queue in cluster["queues"]]


@runs("how-to/admin/clusters.md#keeping-the-site-in-a-file")
def test_an_example_site_is_imported_and_exported(block, reader):
    reader.pastes(swapped(block, {"examples/": f"{ROOT}/examples/"}))
    [cluster] = yaml.safe_load((reader.folder / "site.yaml").read_text())["clusters"]
    assert [each["name"] for each in cluster["applications"]] == ["gpuparalela", "gpuserial", "script"]
    assert (reader.folder / "site.schema.json").read_text() == (ROOT / "docs/reference/site.schema.json").read_text()


@runs("how-to/admin/operations.md#backup-and-restore")
def test_a_backup_of_a_running_portal_is_restored_into_a_new_one(block, portal, reader):
    portal.import_site(yaml.safe_load((lab.EXAMPLES / "gpu/site.yaml").read_text(encoding="utf-8")))
    before, server = portal.run("site", "export").stdout, portal.serve()
    backup, restore = block.splitlines()
    reader.pastes(backup)
    server.kill()
    shutil.rmtree(portal.environment["PORTAL_DATA_DIR"])
    reader.pastes(restore)
    assert portal.run("site", "export").stdout == before


@runs("how-to/admin/install.md#on-a-laptop-or-for-a-group")
def test_with_a_certificate_the_portal_speaks_https(block, portal, reader):
    certificate, _ = write_certificate(reader.folder)
    swaps = {"portal.example.org": "127.0.0.1", "0.0.0.0": "127.0.0.1", "8443": portal.port}
    command = [*BASH, swapped(block, swaps | {"fullchain.pem": certificate.name})]
    portal.processes.append(Process(command, reader.folder / "log", cwd=reader.folder, env=reader.environment))
    portal.processes[0].wait_until(lambda: listens(portal.port))
    link = portal.printed_link()
    assert link.startswith("https://")
    page = httpx.get(link, verify=ssl.create_default_context(cafile=certificate), timeout=60, follow_redirects=True)
    assert "Password confirmation" in page.text
