import pytest

from portal_client import pipeline_file
from portal_client.commands.options import OF_A_STEP
from portal_client.errors import Failure


@pytest.fixture
def read(tmp_path):
    (tmp_path / "a.sh").touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "study.yaml").write_text(text, encoding)
        return pipeline_file.read(tmp_path / "study.yaml", OF_A_STEP)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_stay_as_they_were_typed_and_paths_start_from_the_file(read, tmp_path, encoding):
    text = """
inputs: a.sh
steps:
  no: &first {script: a.sh, time: 1:30:00, cpus_per_task: 010, env: {SEED: 010, FAST: no, EMPTY: }}
  1.10: {<<: *first, time: 5m, after: no, arguments: "--name 'a b' {rate}", hold: no}
"""
    found = read(text, encoding)
    environment = (("SEED", "010"), ("FAST", "no"), ("EMPTY", ""))
    first = {"script": tmp_path / "a.sh", "walltime_seconds": 5400, "cpus_per_task": 10, "environment": environment}
    own = {"walltime_seconds": 300, "after": ("no",), "arguments": ("--name", "a b", "{rate}"), "hold": False}
    assert (found.name, found.inputs) == ("study", [tmp_path / "a.sh"])
    assert found.steps == {"no": first, "1.10": first | own}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("  b: {memroy: 1G}", ":3: There is no key “memroy” here. Did you mean “memory”?"),
        ("input: a.sh", ":3: There is no key “input” here. Did you mean “inputs”?"),
        ("  b: {inputs: a.sh}", "It goes at the top of the file"),
        ("  first: {}", ":3: “first” is given twice."),
        ("  b: {mem: 1G, memory: 2G}", ":3: “memory” is given twice"),
        ("  b: {after: frist}", ":3: There is no step “frist”. Did you mean “first”?"),
        ("  b: {time: 90}", ":3: time: it could mean 90h or 90m."),
        ("  b: {script: b.sh}", ":3: There is no file “b.sh”"),
        ("  b:\n    arguments: {rate}", ":4: Write one value here. Put quotes"),
        ("  b:\n    memory:", ":4: A value is missing"),
        ("  b: a.sh", ":3: Write names and values"),
        ("\tb: {}", ":3: This is not valid YAML"),
        ("  b:\xa0{script: a.sh}", "Line 3 has a no-break space"),
        ("  b: &b {<<: *b}", "merges a step into itself"),
    ],
)
def test_a_mistake_is_refused_with_its_line(read, lines, message):
    with pytest.raises(Failure) as refusal:
        read(f"steps:\n  first: {{script: a.sh}}\n{lines}\n")
    assert message in refusal.value.message
