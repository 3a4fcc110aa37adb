import contextlib
import csv
import io
import subprocess
import zipfile

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from jobs.sweeps.table import Table, read_table, table_text, written

CLEAN = "city,learning rate,id\nSão Paulo,0.5,007\nOrléans,1.25,010\n"
SEMICOLONS = "city;learning rate;id\nSão Paulo;0,5;007\nOrléans;1,25;010\n"
TABLE = Table(("city", "learning_rate", "id"), (("São Paulo", "0.5", "007"), ("Orléans", "1.25", "010")))


def read(data, commas=""):
    return read_table(table_text(data) if isinstance(data, bytes) else data, commas)


def column(*cells):
    return [row[1] for row in read("n;x\n" + "".join(f"1;{cell}\n" for cell in cells)).rows]


def refusal(data):
    with pytest.raises(ValidationError) as caught:
        read(data)
    (message,) = caught.value.messages
    return message


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        CLEAN.replace(",", "\t"),
        "sep=;\n" + SEMICOLONS,
        "sep=|\n" + CLEAN.replace(",", "|"),
        SEMICOLONS.replace("\n", "\r\n"),
        SEMICOLONS.replace("\n", "\r"),
        f"```csv\n{CLEAN}```\n",
        "My sweep\n" + CLEAN,
        "Sweep,,\n,,\n" + CLEAN,
        "Rates, March\nBy Ana, Rui\n" + SEMICOLONS,
        "Exported;2026-03-01\n\n" + SEMICOLONS,
        "\n" + SEMICOLONS.replace("\n", "\n;;\n\n"),
        SEMICOLONS.replace("\n", ";;\n"),
        "".join(f";{line}\n" for line in SEMICOLONS.splitlines()),
        CLEAN.replace(",", " , ").replace("São Paulo", ' "São Paulo"'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_spreadsheets_file_gives_the_same_tasks(text, encoding):
    assert read(text.encode(encoding)) == TABLE


@pytest.mark.parametrize("cell", ["é", "ação", "JOÃO", "cœur", "à 5 €", "Besançon", "“µ”", "±2 °C", "¿qué?", "€"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_short_text_keeps_its_accents(cell, encoding):
    assert read(f"x\n{cell}".encode(encoding)).rows == ((cell,),)


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("x\n0,5\n1,25\n", ["0.5", "1.25"]),
        ("x\n2\n0,5\n", ["2", "0.5"]),
        ("My sweep\n\nx\n0,5\n2\n", ["0.5", "2"]),
        ("My sweep;;\n;;\nx;;\na.txt;;\nb.txt;;\n", ["a.txt", "b.txt"]),
        ("x\n\nfast\n\nslow\n", ["fast", "slow"]),
        ("x\nhello\nhello, world\nbye\n", ["hello", "hello, world", "bye"]),
        ('x\n"a, b"\n"c; d"\n', ["a, b", "c; d"]),
        ("x\nauto\n1\n2\n", ["auto", "1", "2"]),
    ],
)
def test_table_may_have_one_column(text, cells):
    assert read(text, "decimal") == Table(("x",), tuple((cell,) for cell in cells))


@pytest.mark.parametrize(
    ("typed", "given_to_the_task"),
    [
        (["0,125", "-1,5e-3", "2,5%", "NA", ""], ["0.125", "-1.5e-3", "2.5%", "NA", ""]),
        (["1,234", "0,5"], ["1.234", "0.5"]),
        (["1.234,5", "2.000", "1 000,5"], ["1234.5", "2000", "1000.5"]),
        (["1,034.5", "1,000,000"], ["1034.5", "1000000"]),
        (["1,2,3", "1,2"], ["1,2,3", "1,2"]),
        (["007", "1.234", "1.50", "1e5", "Smith, J"], ["007", "1.234", "1.50", "1e5", "Smith, J"]),
    ],
)
def test_numbers_get_a_decimal_point_and_the_rest_stays(typed, given_to_the_task):
    assert column(*typed) == given_to_the_task


def test_cell_may_hold_newlines_and_quotes():
    assert read('a,b\r\n"one\r\ntwo","say ""hi"" , ok"\r\n').rows == (("one\ntwo", 'say "hi" , ok'),)


def test_lines_of_a_quoted_cell_are_not_taken_for_rows():
    assert read('a,b\nx;y,"one\ntwo;"\n').rows == (("x;y", "one\ntwo;"),)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_file_that_starts_with_a_symbol_keeps_its_accents(encoding):
    assert read(f"# My sweep\n{CLEAN}".encode(encoding)) == TABLE


def test_pasted_text_may_have_lost_its_last_tab():
    assert read("a\tb\n1\t2\n3").rows == (("1", "2"), ("3", ""))


def test_columns_become_variable_names():
    table = read("Pressão (kPa);2theta;max-iter;path;OMP_NUM_THREADS\n1;2;3;4;5")
    assert table.columns == ("Pressao_kPa", "_2theta", "max_iter", "path", "OMP_NUM_THREADS")


@pytest.mark.parametrize("name", ["PATH", "HOME", "IFS", "LD_PRELOAD", "BASH_ENV", "portal_id", "SLURM_X", "PBS_X"])
def test_name_that_the_job_needs_is_refused(name):
    assert f"Rename the column, as my_{name}" in refusal(f"a,{name}\n1,2")


def test_every_read_only_variable_of_bash_is_refused():
    declarations = subprocess.check_output(["bash", "-c", "readonly -p"], text=True).splitlines()
    assert declarations
    for line in declarations:
        assert "needs the variable" in refusal(f"{line.split()[2].partition('=')[0]}\n1")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (" \n,,\n", "is empty"),
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("1,2,3\n4,5,6\n", "Line 1 should name the columns"),
        ("0,5\n1,5\n", "Line 1 should name the columns"),
        ("a.txt;1\nb.txt;2\n", "Line 1 should name the columns"),
        ("a b,a-b\n1,2\n", "“a b” and “a-b” would both be a_b"),
        ("a,,c\n1,2,3\n", "column 2, which has no name on line 1"),
        ("a,,c\nx,y,z\nu,v,w\n", "column 2, which has no name on line 1"),
        ("a,?\n1,2\n", "“?” cannot name a variable"),
        ("a,Δt\n1,2\n", "“Δt” cannot name a variable"),
        ("a,b\n0,5,1\n", "Line 2 has a value in column 3"),
        ('sep=,\na,b\n"x\ny",1\n2\n', "Line 5 has only 1 of the 2 cells"),
        ('a,b\n1,"x\n2,y\n', "Line 2 has a quote that is not closed"),
        ("a,b\n1,2\n3,\0\n", "Line 3 has a NUL"),
        ("a;b\n0,5;1.000\n", "Line 2: “1.000” may have decimals or thousands. Write 1.0000 or 1000."),
        ('# exact cells\n"a"\n1\n', "Line 3: under “# exact cells”, write each cell as a JSON string"),
        ('# exact cells\n"a"\n"\\u0000"\n', "Line 3: under"),
        ('# exact cells\n"a"\n"1", ""\n', "Line 3 has more cells"),
        ('# exact cells\n"a", "b"\n"1"\n', "Line 3 has only 1 of the 2"),
        ('# exact cells\n"PATH"\n"1"\n', "needs the variable"),
        ("# exact cells\n", "is empty"),
        ("name\nSmith, J\nDoe, A\n", "Line 1 may be a title"),
        ("My sweep\n1;2\n3;4\n", "Line 1 may be a title"),
        ("My sweep\nx\n1\n2\n", "Line 1 may be a title"),
        ("x;\na;\nb;check\nc;\n", "Line 1 may be a title"),
        ("Sweep, March\nx,y\n1,2\n", "Lines 1 and 2 both look like column names"),
        ("id,t\n,(s)\na,1\n", "Lines 1 and 2 both look like column names"),
        ("a,b\n1,2\na,b\n3,4\n", "Line 3 repeats the column names"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "Line 4 looks like a row of totals"),
    ],
)
def test_doubtful_table_is_refused_with_the_cause(text, said):
    assert said in refusal(text)


def test_file_that_is_no_table_is_to_be_saved_as_csv():
    workbook = io.BytesIO()
    with zipfile.ZipFile(workbook, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    for data in (workbook.getvalue(), b"%PDF-1.4\na,b\n", bytes(range(256)), CLEAN.encode("utf-16-le")):
        assert "Save it as CSV" in refusal(data)


@pytest.mark.parametrize(
    ("make", "limit", "said"),
    [
        (lambda size: "x\n" + "1\n" * size, 50_000, "Line 50002: a table may have at most 50000 rows"),
        (lambda size: ",".join(f"c{n}" for n in range(size)) + "\n1" + ",1" * (size - 1), 200, "at most 200 columns"),
        (lambda size: "x\n" + "y" * size, 32 * 1024, "Line 2: a row may have at most 32 KB"),
        (lambda size: ("x\n" + ("y" * 999 + "\n") * 4200)[:size], 4 * 2**20, "at most 4 MB"),
    ],
)
def test_limit_is_exact(make, limit, said):
    assert read(make(limit)).rows
    assert said in refusal(make(limit + 1))


@pytest.mark.parametrize("piece", ["1\n", "1,", '"', ',"', " ", "1"])
def test_huge_table_is_refused(piece):
    """At this size, work that grew with its square would never end."""
    assert refusal("a,b\n" + piece * (4_000_000 // len(piece)))


TEXT = st.text('abçãé€ ,;\t"\n', max_size=8).map(str.strip)
ROWS = st.lists(st.tuples(TEXT, st.integers(0, 9999).map(lambda n: f"{n / 100}"), TEXT), min_size=1, max_size=6)


@given(
    ROWS,
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
def test_what_a_spreadsheet_writes_is_read_back(rows, delimiter, mark, encoding, has_title):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerows([["My sweep", "", ""]] * has_title + [["a", "b", "c"]])
    writer.writerows((a, b.replace(".", mark), c) for a, b, c in rows)
    assert read(file.getvalue().encode(encoding), "decimal" if mark == "," else "") == Table(
        ("a", "b", "c"), tuple(rows)
    )


@given(st.lists(st.sampled_from(["a", "b c", "1", "0,5", *',;\t"\n\n ', "sep=", "é"])).map("".join))
def test_any_text_gives_a_table_or_a_message(text):
    with contextlib.suppress(ValidationError):
        table = read(text)
        assert table.rows and {len(row) for row in table.rows} == {len(table.columns)}


DOUBTFUL = [
    "64,32",
    "0,05",
    "1,234",
    "1.000",
    "1\xa0200",
    "Total",
    "a",
    "b",
    "(s)",
    "1",
    "",
    " ",
    "sep=;",
    "# exact cells",
]
ANYTHING = st.one_of(
    st.sampled_from(DOUBTFUL),
    st.text(',;\t"\r\n 01a\\\x1a\u200b\ufeff\u2028', max_size=5),
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5),
)


@given(st.lists(st.tuples(ANYTHING, ANYTHING, ANYTHING), min_size=1, max_size=5), st.integers(1, 3))
def test_written_cells_are_read_back_whatever_they_hold(rows, width):
    table = Table(("a", "b", "c")[:width], tuple(row[:width] for row in rows))
    text = written(table.columns, table.rows)
    from_a_browser = text.replace("\n", "\r\n").strip()
    assert read(text) == read(from_a_browser) == read(text.encode()) == table


def test_ordinary_cells_are_written_as_plain_csv():
    assert written(["rate", "layers"], [["0.5", "64,32"]]) == 'rate,layers\n0.5,"64,32"\n'


@pytest.mark.parametrize(
    "saved",
    [
        "rate,city\n0.5,São Paulo\n1.234,Évora\n",
        'layers,rate\n"1,2,3",0.5\n"1,2",1.000\n',
        'x\n"1,2,3"\n"0,05"\n',
        '"a","b"\n"x;y","1.5"\n"say ""hi""\nagain",""\n',
        "steps\n800\n1 200\n",
    ],
)
def test_table_in_a_template_of_the_first_release_keeps_its_cells(saved):
    columns, *rows = map(tuple, csv.reader(io.StringIO(saved)))
    assert read(saved) == Table(columns, tuple(rows))
