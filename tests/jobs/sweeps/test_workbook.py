import io
import zipfile
from pathlib import Path

import pytest
from django.core.exceptions import ValidationError

from jobs.sweeps.table import read_table, table_text

WORKBOOKS = Path(__file__).parents[2] / "data/workbooks"
SHEET = "xl/worksheets/sheet1.xml"


def with_cells(cells, padding=0):
    """An .xlsx whose sheet has just these numbers and texts."""
    rows = "".join(
        f'<row><c r="{at}" t="inlineStr"><is><t>{value}</t></is></c></row>'
        if isinstance(value, str)
        else f'<row><c r="{at}"><v>{value!r}</v></c></row>'
        for at, value in cells.items()
    )
    file = io.BytesIO()
    with (
        zipfile.ZipFile(WORKBOOKS / "error.xlsx") as model,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        sheet = f"<worksheet><sheetData>{rows}</sheetData>{' ' * padding}</worksheet>"
        for name in model.namelist():
            archive.writestr(name, sheet if name == SHEET else model.read(name))
    return file.getvalue()


def refusal(data):
    with pytest.raises(ValidationError) as caught:
        table_text(data)
    return caught.value.messages[0]


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls"])
def test_workbook_gives_the_values_of_its_cells(kind):
    table = read_table(table_text((WORKBOOKS / f"values.{kind}").read_bytes()))
    assert dict(zip(table.columns, zip(*table.rows, strict=True), strict=True)) == {
        "seed": ("1", "1200"),
        "learning_rate": ("0.3", "0.00001"),
        "layers": ("64,32", "0,05"),
        "id": ("007", "1.50"),
        "day": ("2026-03-01", "2026-12-31"),
        "start": ("2026-03-01T14:30:00", "2026-03-02T08:00:05"),
        "warm": ("TRUE", "FALSE"),
        "at": ("09:05:00", "23:59:59"),
        "limit": ("36:00:00", "01:30:00"),
        "note": ('São "Paulo"\nSP', ""),
    }


def test_numbers_lose_their_noise_and_keep_their_digits():
    numbers = [0.1 + 0.2, 1.1 * 3 * 10, 2.0**53 - 1, 1.234, -2.5e-7, 6.02e23, 1.6e-19]
    data = with_cells({"C2": "x"} | {f"C{row}": number for row, number in enumerate(numbers, 3)})
    assert table_text(data) == "x\n0.3\n33\n9007199254740991\n1.234\n-0.00000025\n6.02e+23\n1.6e-19\n"


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("error.xlsx", "Cell B3 has the error #DIV/0!"),
        ("error.ods", "Cell B3 has the error #DIV/0!"),
        ("uncalculated.xlsx", "The formula in cell B3 has no value"),
        ("merged.xlsx", "merged over several rows"),
        ("merged.ods", "merged over several rows"),
        ("sheets.xlsx", "several sheets with cells: “Runs”, “Notes”"),
        ("sheets.ods", "several sheets with cells: “Runs”, “Notes”"),
        ("far.xlsx", "a cell far from the others"),
        ("far.ods", "a cell far from the others"),
    ],
)
def test_doubtful_workbook_is_refused_with_the_cause(name, said):
    assert said in refusal((WORKBOOKS / name).read_bytes())


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({}, "is empty"),
        ({"A1": "x", "A2": 1, "C7": 2}, "Line 7 has a value in column 3"),
        ({"A1": "x", "CV60000": 1}, "too large"),
        ({"A1": "x", "CV900000": 1}, "too large"),  # Calamine asks for 3 GB, and aborts.
    ],
)
def test_sheet_that_is_no_table_is_refused(cells, said):
    assert said in refusal(with_cells(cells))


def test_workbook_that_unpacks_to_too_much_is_refused():
    assert "too large" in refusal(with_cells({"A1": "x", "A2": 1}, padding=101 * 2**20))


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls"])
def test_cut_workbook_is_refused(kind):
    assert "cannot be read as a workbook" in refusal((WORKBOOKS / f"values.{kind}").read_bytes()[:2000])
