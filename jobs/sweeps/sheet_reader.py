"""A program: a workbook on standard input, and its one sheet, or why there is none, as JSON on standard output.

Calamine allocates the whole rectangle around a sheet's cells, and aborts its process if it cannot. So it runs here,
under limits, and not in the portal.
"""

import datetime
import io
import json
import re
import resource
import sys
import zipfile
from decimal import Decimal
from typing import Any

import python_calamine as calamine

MAX_MEMORY = 512 * 2**20
MAX_CPU_SECONDS = 10
MAX_UNPACKED = 100 * 2**20
MAX_CELLS = 4 * 2**20  # As many as the largest text has room for.
SIGNIFICANT = 15  # The digits that a spreadsheet shows. The rest are noise.
# Calamine gives these as empty cells: a formula that was never calculated, and a merge in an .ods.
UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>',
)
ODS_MERGE = re.compile(rb'table:number-rows-spanned="(?!1")')
ODS_DURATION = re.compile(r"PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")  # From 24 hours, it comes as it is stored.


class Refusal(Exception):
    def __init__(self, code: str, **values: str) -> None:
        self.reply = {"refusal": code, "values": values}


def read(data: bytes) -> list[list[str]]:
    is_zip = data.startswith(b"PK")
    if is_zip and sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED:
        raise Refusal("too_large")
    sheet = _only_sheet(calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)))
    if (sheet.total_height + 1) * (sheet.total_width + 1) > MAX_CELLS:
        raise Refusal("too_large")
    rows: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    texts = [[_text(value, row, column) for column, value in enumerate(cells)] for row, cells in enumerate(rows)]
    if is_zip:
        _refuse_lost_values(zipfile.ZipFile(io.BytesIO(data)))
    return texts


def _only_sheet(workbook: calamine.CalamineWorkbook) -> calamine.CalamineSheet:
    names = [
        each.name
        for each in workbook.sheets_metadata
        if each.typ == calamine.SheetTypeEnum.WorkSheet and each.visible == calamine.SheetVisibleEnum.Visible
    ]
    filled = [name for name in names if workbook.get_sheet_by_name(name, load_merged_cells=False).start]
    if len(filled) != 1:
        raise Refusal("several_sheets" if filled else "empty", names=", ".join(f"“{name}”" for name in filled)[:300])
    try:
        sheet = workbook.get_sheet_by_name(filled[0], load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return workbook.get_sheet_by_name(filled[0], load_merged_cells=False)
    if any(first[0] != last[0] for first, last in sheet.merged_cell_ranges):
        raise Refusal("merged")
    return sheet


def _refuse_lost_values(archive: zipfile.ZipFile) -> None:
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (found := UNCALCULATED.search(archive.read(name))):
            raise Refusal("uncalculated", cell=found[1].decode()[:20])
        if name == "content.xml" and ODS_MERGE.search(archive.read(name)):
            raise Refusal("merged")


def _text(value: object, row: int, column: int) -> str:
    match value:
        case calamine.CellError():
            raise Refusal("error", cell=f"{_letters(column)}{row + 1}", error=value.value[:40])
        case str() if found := ODS_DURATION.fullmatch(value):
            return ":".join(found.groups())
        case bool():
            return str(value).upper()
        case float() if value.is_integer() and abs(value) <= 2**53:
            return str(int(value))
        case float():
            rounded = f"{value:.{SIGNIFICANT}g}"
            return f"{Decimal(rounded):f}" if 1e-9 <= abs(value) < 1 else rounded
        case datetime.datetime() | datetime.time():
            return value.isoformat(timespec="milliseconds" if value.microsecond else "seconds")
        case datetime.timedelta():
            seconds, thousandths = divmod(round(abs(value.total_seconds()) * 1000), 1000)
            clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
            return "-" * (value.days < 0) + clock + (f".{thousandths:03}" if thousandths else "")
    return str(value)


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def main() -> None:
    limits = {resource.RLIMIT_AS: MAX_MEMORY, resource.RLIMIT_CPU: MAX_CPU_SECONDS, resource.RLIMIT_CORE: 0}
    for kind, limit in limits.items():
        resource.setrlimit(kind, (limit, limit))
    reply: dict[str, Any]
    try:
        reply = {"rows": read(sys.stdin.buffer.read())}
    except Refusal as refusal:
        reply = refusal.reply
    except calamine.CalamineError as error:
        reply = Refusal("too_large" if "limit exceeded" in str(error) else "unreadable").reply
    except MemoryError:
        reply = Refusal("too_large").reply
    sys.stdout.write(json.dumps(reply))


if __name__ == "__main__":
    main()
