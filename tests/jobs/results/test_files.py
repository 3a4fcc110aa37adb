import pytest

from jobs.results import files

CLEAN = "epoch,accuracy\n1,0.5\n2,0.75\n"


def last(kind, text):
    records = files.read(kind, text if isinstance(text, bytes) else text.encode())
    return {name: value for record in records for name, value in record.values.items()}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "epoch;accuracy\n1;0,5\n2;0,75\n",
        "sep=;\nepoch;accuracy\n1;0.5\n2;0.75",
        "My results,\n\n" + CLEAN + ",\n\n",
        "# made by train.py, today\n" + CLEAN,
        ",epoch,accuracy\n0,1,0.5\n1,2,0.75\n",
        "epoch,accuracy\n1,0.5\nepoch,accuracy\n2,0.75\n",
        "epoch,accuracy,model\n2,0.75,large\n",
        "metric,val\nepoch,2\naccuracy,0.75\n",
        "epoch,2\naccuracy,0.75\n",
        "metric,value\nepoch,2\naccuracy,0.75\n",
    ],
)
def test_a_table_as_programs_and_people_write_it(text):
    assert last("csv", text) == {"epoch": 2, "accuracy": 0.75}


@pytest.mark.parametrize(
    "text",
    [
        '{"epoch": 2, "accuracy": 0.75, "model": "large", "done": true}',
        '\ufeff{\r\n "epoch": 2,\r\n "accuracy": 0.75\r\n}\r\n',
        '{"epoch": "2", "accuracy": "0.75"}',
        '{"epoch": [1, 2], "accuracy": [0.5, 0.75]}',
        '[{"epoch": 1, "accuracy": 0.5}, {"epoch": 2, "accuracy": 0.75}]',
        '{"epoch": 1, "accuracy": 0.5}\n{"epoch": 2, "accuracy": 0.75}\n',
    ],
)
def test_json_in_its_usual_shapes(text):
    assert last("json", text) == {"epoch": 2, "accuracy": 0.75}


@pytest.mark.parametrize(
    ("kind", "text", "code"),
    [
        ("json", "{'accuracy': 0.9}", "not_json"),
        ("json", "[" * 100_000, "not_json"),
        ("csv", "1,0.5\n2,0.7\n", "no_names"),
        ("csv", "epoch,accuracy\n1,0,5\n", "not_csv"),
        ("csv", 'a,b\n"1,2\n', "not_csv"),
        ("csv", "a\tb\n1,234\t2\n", "unclear_commas"),
    ],
)
def test_what_could_be_misread_says_why_it_is_not_read(kind, text, code):
    with pytest.raises(files.Unreadable) as raised:
        last(kind, text)
    assert raised.value.code == code


def test_rows_of_a_shared_file_go_to_their_tasks_only_if_that_is_certain():
    rows = {1: ("1e-3", "adam"), 2: ("1e-3", "sgd"), 3: ("0.1", "sgd")}

    def owners(text):
        found = files.by_task(files.read("csv", text.encode()), ["rate", "how"], rows)
        return {index: records[-1].values for index, records in found.items()}

    assert owners("Rate,how,score\n0.001,sgd,7\n0.1,sgd,8\n5,sgd,9") == {2: {"score": 7}, 3: {"score": 8}}
    assert owners("task,score\n3,7\n1,8") == {3: {"score": 7}, 1: {"score": 8}}
    for text in ("rate,score\n0.001,7", "score\n7", "task,score\n0,7\n1,8"):
        with pytest.raises(files.Unreadable):
            owners(text)


def test_nested_lists_are_curves_and_named_rows_keep_their_names():
    for text in ('{"history": [{"loss": 1}, {"loss": 0.5}]}', '{"history": {"loss": [1, 0.5]}}'):
        assert [each.values for each in files.read("json", text.encode()) if each.values] == [
            {"history.loss": 1},
            {"history.loss": 0.5},
        ]
    assert last("csv", "metric,mean,std\nloss,0.1,0.01\nf1,0.9,0.02") == {
        "loss mean": 0.1,
        "loss std": 0.01,
        "f1 mean": 0.9,
        "f1 std": 0.02,
    }
