import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from clusters import patterns
from jobs.results import series
from jobs.results.lines import step_of, values_in

PRINTED = {
    "loss=0.31": {"loss": 0.31},
    "accuracy: 0.93": {"accuracy": 0.93},
    "accuracy:0.93": {"accuracy": 0.93},
    "epoch=3,loss=1e-05;f1=.5 top5=99%": {"epoch": 3, "loss": 1e-05, "f1": 0.5, "top5": 99},
    "Epoch 3/10 - loss: 0.2 - val_loss: 0.4": {"loss": 0.2, "val_loss": 0.4},
    "Train accuracy: 0.99 Test accuracy: 0.91": {"Train accuracy": 0.99, "Test accuracy": 0.91},
    "train loss=0.3 val loss=0.4": {"train loss": 0.3, "val loss": 0.4},
    "done loss=0.3": {"loss": 0.3},
    "Final accuracy: 0.9.": {"accuracy": 0.9},
    "2027-03-01 12:30:01,123 INFO loss: 0.5": {"loss": 0.5},
    "INFO:root:loss: 0.5": {"loss": 0.5},
    " Total energy = -1.5D+02 eV": {"Total energy": -150.0},
    "Top-1 accuracy: 0.7 Top-5 accuracy: 0.9": {"Top-1 accuracy": 0.7, "Top-5 accuracy": 0.9},
    "F1 score: 0.8, R^2: 0.93, MSE (test): 0.3": {"F1 score": 0.8, "R^2": 0.93, "MSE (test)": 0.3},
    "[val] epoch=2 loss=0.4": {"epoch": 2, "val loss": 0.4},
    "Test set: Average loss: 0.03, Accuracy: 9843/10000 (98%)": {"Test Average loss": 0.03, "Test Accuracy": 0.9843},
    "epoch: 3/10 Time: 1.5 ms Loss: 0.3": {"epoch": 3, "Time": 1.5, "Loss": 0.3},
    "{'loss': '0.5'}": {"loss": 0.5},
    "time: 12.5s": {"time": 12.5},
    "précision: 0.8": {"précision": 0.8},
    "loss=nan grad=-inf": {"loss": None, "grad": None},
    "loss=tensor(0.25, device='cuda:0')": {"loss": 0.25},
    "{'loss': 0.3, 'epoch': 1.0}": {"loss": 0.3, "epoch": 1.0},
    '{"step": 2, "ok": true, "name": "a=1", "test": {"acc": 0.5}, "loss": NaN}': {
        "step": 2,
        "test.acc": 0.5,
        "loss": None,
    },
    "100%|###| 9/9 [00:01<00:00, 8.1it/s, loss=0.12]": {"loss": 0.12},
}
NO_RESULTS = [
    "started: 12:30:01",
    "date: 2027-03-01",
    "version: 3.11.7",
    "listening on localhost:8888",
    "host=10.0.0.1 id=12ab",
    "loss=0,31",
    "rows: 1,234",
    "day: 01/02/2027",
    "Loading checkpoint shards: 100%|###| 2/2",
    "p = 1.2 x 10^-5",
    "accuracy = 100 * correct / total",
    "loss = 1 - dice(a, b)",
    "status: information",
    "python train.py --lr=0.1",
    "run.sh: 12: foo: not found",
    "slurmstepd: error: Detected 1 oom_kill event in StepId=123.batch.",
]


@pytest.mark.parametrize("line", PRINTED)
def test_numbers_as_programs_print_them(line):
    assert values_in(line) == PRINTED[line]


@pytest.mark.parametrize("line", NO_RESULTS)
def test_what_only_looks_like_a_number_is_none(line):
    assert values_in(line) == {}


def test_a_line_says_what_it_counts_by():
    for line, step in {"Epoch 3/10 loss: 1": ("epoch", 3), "epoch=1 step=40": ("step", 40), "loss=1": None}.items():
        assert step_of(line, values_in(line)) == step


@pytest.mark.parametrize(
    ("pattern", "line", "values"),
    [
        ("FINAL SINGLE POINT ENERGY {energy}", "FINAL SINGLE POINT ENERGY       -76.3231", {"energy": -76.3231}),
        ("SCF Done: E(*) = {energy}", " SCF Done:  E(RB3LYP) =  -76.4089     A.U. after 9", {"energy": -76.4089}),
        (
            "{n} F= {free} E0= {e0}",
            "  12 F= -.1035E+03 E0= -.1034E+03  d E =0.1",
            {"n": 12, "free": -103.5, "e0": -103.4},
        ),
        ("Performance: {ns/day} {hour/ns}", "Performance:   85.123    0.282", {"ns/day": 85.123, "hour/ns": 0.282}),
        ("took {time}", "took 1,25 hours", {}),
        ("a.b {x}", "aXb 1", {}),
    ],
)
def test_a_pattern_is_the_line_with_names_in_place_of_numbers(pattern, line, values):
    assert values_in(line, [patterns.parse(pattern)]) == values


@pytest.mark.parametrize("pattern", ["Energy = (\\S+)", "{x}", "a {x} {x}", "a {x}\nb", "a" * 200 + "{x}"])
def test_what_is_no_pattern_is_refused(pattern):
    with pytest.raises(ValidationError):
        patterns.parse(pattern)


@given(st.text("ab1.e-=:{}\"', *\x00\ud800", max_size=40))
def test_any_line_gives_only_names_and_numbers_that_can_be_stored(line):
    for name, value in values_in(line, [patterns.parse("a * {x}")]).items():
        assert name.isprintable()
        assert value is None or abs(value) < float("inf")


@given(st.lists(st.integers(1, 400), min_size=1, max_size=12))
def test_a_curve_stays_short_and_keeps_both_ends_however_it_arrives(batches):
    kept, line = {}, 0
    for size in batches:
        entries = [series.Entry(at, at, "", {"x": at}) for at in range(line + 1, line + size + 1)]
        kept, line = series.extended(kept, entries, "o.1", 20), line + size
    values = [value for _place, _step, value in kept["x"]["points"]]
    assert (values[0], values[-1]) == (1, line)
    assert values == sorted(set(values))
    assert min(line, 9) <= len(values) <= 22
