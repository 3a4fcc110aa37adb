import time
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from jobs.diagnosis.catalogue import RULES
from jobs.diagnosis.rules import Diagnosis, Symptoms, advice, diagnose, sentence, wants_more

CASES = {
    f"{file.stem}/{name}": case
    for file in sorted((Path(__file__).parents[2] / "data/failures").glob("*.yaml"))
    for name, case in yaml.safe_load(file.read_bytes()).items()
}


def symptoms(key, before="", after="", **changes):
    case = CASES[key]
    errors = before + case["errors"] + after
    found = Symptoms(case.get("state", "failed"), case.get("exit_code"), case.get("reason", ""), errors)
    return replace(found, **changes)


def code_of(symptoms):
    diagnosis = diagnose(symptoms)
    return diagnosis.code if diagnosis else "none"


@pytest.mark.parametrize("key", CASES)
def test_failure_gets_its_diagnosis(key):
    assert code_of(symptoms(key)) == key.partition("/")[0]
    if diagnosis := diagnose(symptoms(key)):
        assert diagnosis.values.get("name") == CASES[key].get("name")
        assert 0 < len(diagnosis.evidence) <= 500
        assert CASES[key].get("name", "") in sentence(diagnosis)


def test_every_rule_has_a_failure_and_leads_only_to_rules():
    codes = {rule.code for rule in RULES}
    assert codes == {key.partition("/")[0] for key in CASES} - {"none"}
    assert {code for rule in RULES for code in rule.leads_to} <= codes


def test_harmless_start_changes_no_diagnosis():
    start = CASES["none/probe_then_silent_exit"]["errors"] + CASES["python_package/import"]["errors"] + "Going on\n"
    assert [
        key for key in CASES if not key.startswith("none") and diagnose(symptoms(key, start)) != diagnose(symptoms(key))
    ] == []


def test_unrelated_last_error_silences_all_but_the_scheduler():
    last = CASES["none/python_syntax"]["errors"]
    assert {key for key in CASES if diagnose(symptoms(key, after=last, exit_code=1))} == {
        "memory_or_cpu_time/h_vmem",
        "out_of_memory/pbs",
        "out_of_memory/slurm_cgroup",
        "out_of_memory/slurm_cgroup_older",
        "time_limit/slurm",
        "too_many_threads/openpbs",
    }


@pytest.mark.parametrize("state", ["completed", "cancelled", "running", "queued"])
def test_job_that_did_not_fail_gets_none(state):
    assert not any(diagnose(symptoms(key, state=state)) for key in CASES)


def test_timeout_is_always_the_time_limit():
    assert {code_of(symptoms(key, state="timeout")) for key in CASES} == {"time_limit"}


@pytest.mark.parametrize(
    ("reason", "code"),
    [
        ("OUT_OF_MEMORY", "out_of_memory"),
        ("JOB_EXEC_OVERLIMIT_MEM", "out_of_memory"),
        ("JOB_EXEC_KILL_VMEM", "out_of_memory"),
        ("NODE_FAIL", "node_failure"),
        ("PING_CHECKER_NODE_SUSPECTED", "node_failure"),
    ],
)
def test_schedulers_word_outranks_the_error_file(reason, code):
    assert diagnose(symptoms("missing_input/cat", reason=reason)) == Diagnosis(code, reason, {})


@pytest.mark.parametrize(
    "ending",
    [
        {"exit_code": 137},
        {"exit_code": None, "state": "unknown"},
        {"exit_code": None, "reason": "failed 100 : assumedly after job, exit_status 137"},
    ],
)
def test_killed_job_is_not_blamed_on_memory_or_its_last_complaint(ending):
    assert diagnose(symptoms("missing_input/python", **ending)) is None


def test_missing_command_needs_its_exit_code():
    assert diagnose(symptoms("command_not_found/bash", exit_code=1)) is None


def test_root_cause_is_shown_with_its_consequence():
    assert diagnose(symptoms("module_not_found/environment_modules")).evidence.splitlines() == [
        "ERROR: Unable to locate a modulefile for 'gromacs/2024'",
        "job.sh: line 3: gmx_mpi: command not found",
    ]


def test_crash_is_blamed_for_the_result_that_is_missing():
    after = CASES["missing_input/cp"]["errors"]
    assert code_of(symptoms("segmentation_fault/bash", after=after, exit_code=1)) == "segmentation_fault"


def test_failed_module_is_not_blamed_for_a_full_disk():
    before = CASES["module_not_found/environment_modules"]["errors"]
    assert code_of(symptoms("disk_full/cp", before)) == "disk_full"


def test_farewells_and_progress_bars_hide_nothing():
    assert code_of(symptoms("python_package/import", after="Job ended at 12:00\nreal\t0m1s\n")) == "python_package"
    assert code_of(symptoms("segmentation_fault/bash", "\r 10%|#   | 1/10" * 500)) == "segmentation_fault"
    assert code_of(symptoms("python_package/import", after="\r 10%|#   | 1/10\n")) == "python_package"
    assert code_of(Symptoms("failed", 1, "", "\r: 1it [00:01]\r: 2it [00:02]\n")) == "none"


def test_crash_that_the_job_long_outlived_is_ignored():
    assert code_of(symptoms("segmentation_fault/bash", after="step\n" * 3)) == "segmentation_fault"
    assert code_of(symptoms("segmentation_fault/bash", after="step\n" * 100)) == "none"


def test_long_evidence_is_cut():
    assert len(diagnose(Symptoms("failed", 1, "", "MemoryError: " + "x" * 5000)).evidence) <= 500


@pytest.mark.parametrize(
    ("key", "field"),
    [
        ("out_of_memory/java", "memory_mb"),
        ("time_limit/slurm", "walltime_seconds"),
        ("mpi_slots/plain", "cpus"),
        ("gpu_memory/pytorch", None),
        ("step_time_limit/srun", None),
    ],
)
def test_more_is_offered_only_where_it_helps(key, field):
    assert wants_more(diagnose(symptoms(key))) == field


@pytest.mark.parametrize("code", [*(rule.code for rule in RULES), "from_another_version"])
def test_stored_diagnosis_is_worded_without_its_values(code):
    diagnosis = Diagnosis(code, "", {})
    assert sentence(diagnosis) and "%(" not in sentence(diagnosis)
    assert advice(diagnosis)
    assert wants_more(diagnosis) in (None, "memory_mb", "walltime_seconds", "cpus", "gpus")


@pytest.mark.parametrize("piece", ["a", ": ", "'", "' ", "a.", "\r", "-" * 74 + "\nx\n", "Lmod has detected", ": a"])
@pytest.mark.parametrize("line_length", [590, 64_000])
def test_repetitive_output_is_read_quickly(piece, line_length):
    errors = ("x" + piece * (line_length // len(piece)) + "\n") * (64_000 // line_length)
    started = time.process_time()
    diagnose(Symptoms("failed", 1, "", errors))
    assert time.process_time() - started < 1
