"""What the form and a check tell before there is a job, and personal templates."""

import html
import json
import re

import pytest

from clusters.info import software
from jobs.planning import modules
from tests.support.researcher import text_of, upload

FORM = "/submit/gpu/script/"
SCRIPT = "#!/bin/bash\n#SBATCH -t 3:00:00\n#SBATCH -n 4\n#SBATCH --mem=2G\ntrue\n"
KNOWN = ["GCC/11.2.0", "GCC/12.3.0", "Python/3.11.3", "gromacs/2023.1", "hello"]


@pytest.fixture
def slurm(cluster):
    cluster.scheduler = "slurm"
    cluster.save()


def live_check(researcher, **form):
    page = researcher.post(f"{FORM}check/", form).text
    return json.loads(html.unescape(re.search(r'data-for-the-form="([^"]*)"', page)[1])), html.unescape(page)


def test_directives_fill_the_fields_and_only_a_users_own_value_overrides_them(ada, slurm):
    facts, page = live_check(ada, script=SCRIPT, queue="media", cpus=8, memory_mb="stale", from_script="memory_mb")
    assert facts["fields"]["walltime_seconds"] == {"value": "3h", "line": 2}
    assert facts["overridden"] == ["cpus"]
    assert "2 GB" in page and "At most 24 core-hours." in page


def test_a_queue_that_does_not_fit_says_why(ada, slurm):
    misfits = {queue["name"]: queue["misfit"] for queue in ada.checks(SCRIPT)["queues"]}
    assert misfits.pop("pequena") == "The queue pequena allows a wall time of up to 2 h, not 3 h."
    assert set(misfits.values()) == {None}
    assert live_check(ada, script=SCRIPT)[0]["findings"][0]["line"] == 2


def test_the_exact_text_is_the_repaired_script_and_the_real_command(ada, slurm):
    texts = ada.checks(SCRIPT.replace("\n", "\r\n"), queue="media", name="a b")["texts"]
    assert texts["script"] == SCRIPT
    assert "'--job-name=a b'" in texts["command"] and "--partition=media" in texts["command"]


def test_a_shell_script_among_the_inputs_is_warned_of_if_it_has_windows_line_ends(ada, home):
    (home / "setup.sh").write_bytes(b"export A=1\r\n")
    files = [upload("run", "#!/bin/sh\r\n"), upload("data.csv", "a,b\r\n"), upload("good.sh", "true\n")]
    findings = ada.checks("#!/bin/sh", files=files, file_paths=["setup.sh"], dry_run=True)["findings"]
    assert [finding["message"].split()[0] for finding in findings if finding["code"] == "crlf_input"] == [
        "run",
        "setup.sh",
    ]


@pytest.mark.parametrize(
    ("line", "nearest"),
    [
        ("module load GCC hello GCC/12 gromacs/default $MINE  # typo", None),
        ("# module load absent", None),
        ("ml purge; ml = 3", None),
        ("module use ~/mine; module load absent", None),
        ("module purge && module --quiet load 'GCC/12.4.0'", "GCC/12.3.0, GCC/11.2.0"),
        ("ml python", "Python/3.11.3"),
        ("module add gromax", "gromacs/2023.1"),
        ("module load zzz", ""),
    ],
)
def test_a_module_that_the_cluster_lacks_is_named_with_the_nearest(ada, monkeypatch, line, nearest):
    monkeypatch.setattr(software, "known_modules", lambda registration: KNOWN)
    found = modules.check(f"#!/bin/bash\n{line}\n", ada.registration, may_ask=False)
    assert [(each.line, each.values["nearest"]) for each in found] == ([] if nearest is None else [(2, nearest)])


def test_a_conda_environment_can_be_picked_for_the_set_up_lines(ada, home):
    for folder in ("miniforge3/conda-meta", "miniforge3/envs/my env/conda-meta", "miniforge3/etc/profile.d"):
        (home / folder).mkdir(parents=True)
    (home / "miniforge3/etc/profile.d/conda.sh").write_text('conda() { export ACTIVE="$2"; }')
    found = ada.get("/api/v1/clusters/gpu/conda-environments/").json()["results"]
    assert [each["path"] for each in found] == [f"{home}/miniforge3", f"{home}/miniforge3/envs/my env"]
    ada.put("/api/v1/clusters/gpu/setup-lines/", {"setup_lines": found[1]["setup_lines"]}, "application/json")
    assert ada.reads(ada.runs('echo "$ACTIVE"')) == f"{found[1]['path']}\n"


def test_a_saved_form_comes_back_in_the_page_and_as_a_body_for_the_api(ada, eve, home):
    (home / "input").write_text("kept")
    pick = re.search(r"upload:[\w-]+", text_of(ada.post("/submit/upload/", {"file": upload("passing", "x")})))[0]
    form = {"name": "n", "script": "cat input", "walltime_seconds": "1h", "file_picks": ["path:input", pick]}
    for _ in range(2):
        assert "not kept in a template (passing)" in text_of(ada.post(f"{FORM}save/", form | {"title": "Daily"}))
    (template,) = ada.get("/api/v1/templates/").json()["results"]
    page = ada.opens(f"/templates/{template['id']}/")
    assert all(part in page for part in ("cat input</textarea>", 'value="1h"', f"{home}/input"))
    assert ada.reads(ada.runs(**template["submission"])) == "kept"
    assert (
        eve.get(f"/templates/{template['id']}/").status_code
        == eve.delete(f"/api/v1/templates/{template['id']}/").status_code
        == 404
    )


def test_an_uploaded_table_is_shown_as_it_was_read_or_refused_with_its_cause(ada, slurm):
    table = "Runs\r\n\r\nrate;cidade\r\n0,5;São Paulo\r\n1,25;Évora\r\n".encode("cp1252")
    text = ada.post("/sweep-table/", {"file": upload("t.csv", table)}).json()["text"]
    assert "<td>0.5</td><td>São Paulo</td>" in text_of(ada.post(f"{FORM}check/", {"script": "true", "sweep": text}))
    assert "PATH" in ada.sends("true", sweep="PATH,b\n1,2").json()["sweep"][0]
    assert "rows 1 to 2" in ada.sends("true", sweep="a,b\n1,2\n3,4", array="0-1").json()["array"][0]


def test_a_template_is_not_saved_without_the_script_that_it_was_given(ada):
    latin1 = ada.sends(route="templates/", title="t", script_file=upload("a.sh", b"echo caf\xe9"))
    twice = ada.sends("true", route="templates/", title="t", script_file=upload("a.sh", "true"))
    assert [each.json()["code"] for each in (latin1, twice)] == ["not_text", "two_scripts"]
    assert not ada.user.templates.exists()
