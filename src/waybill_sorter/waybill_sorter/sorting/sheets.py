"""The cells of a CSV or XLSX file, as the text that a spreadsheet shows."""

from __future__ import annotations

import codecs
import csv
import datetime as dt
import io
import itertools
import re
import unicodedata
import warnings
import zipfile
from typing import Any, Iterator, NamedTuple

from depot_core.errors import DepotError

MOST_BYTES = 4 * 2**20
MOST_ROWS = 50_000
MOST_COLUMNS = 64
NO_VALUE = "#VALUE!"
"""Stands for a formula whose result was not saved."""
_MOST_UNPACKED_BYTES = 32 * 2**20
_SEPARATORS = ",;\t|"
_OLD_OR_LOCKED_WORKBOOK = b"\xd0\xcf\x11\xe0"
# NFKC leaves these as they are: dashes, the multiplication sign as a star, and invisible marks.
_PLAIN = {
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys([0x00D7, 0x2217], "*"),
    **dict.fromkeys([*range(0x200B, 0x2010), *range(0x202A, 0x202F), 0x2060, 0xFEFF], ""),
}


class TableError(DepotError):
    """A routing table that cannot be used."""


class Sheet(NamedTuple):
    """Rows from the first on. A CSV file gives one for each separator that it might have."""

    name: str
    rows: Iterator[list[str]]


def plain(text: str) -> str:
    """With no full-width forms, and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).split())


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def sheets_in(data: bytes) -> list[Sheet]:
    if len(data) > MOST_BYTES:
        raise TableError(f"it is larger than {MOST_BYTES // 2**20} MB")
    if data.startswith(_OLD_OR_LOCKED_WORKBOOK):
        raise TableError("it is an old .xls or has a password; save it as plain XLSX or CSV")
    if is_workbook(data):
        return _workbook_sheets(data)
    text = _decoded(data)
    # A full-width comma separates only where nothing else does, since notes contain them.
    texts = (text, unicodedata.normalize("NFKC", text))
    return [Sheet("", _csv_rows(own, separator)) for own in texts for separator in _SEPARATORS]


def _decoded(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if is_wide else ("utf-8-sig", "gb18030"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise TableError("it is neither XLSX nor text in UTF-8, GBK or UTF-16")


def _csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for number, row in enumerate(reader, 1):
            if any(cell.count("\n") > 1 and separator in cell.partition("\n")[2] for cell in row):
                raise TableError(f"row {number} opens a quotation mark that swallows later rows")
            yield [_unwrapped(plain(cell)) for cell in row[:MOST_COLUMNS]]
    except csv.Error as error:
        raise TableError(f"line {reader.line_num} is not CSV ({error})") from None


def _unwrapped(cell: str) -> str:
    """Without the ways in which people make Excel keep a zero: `="020"` and `'020`."""
    formula = re.fullmatch(r'="(.*)"', cell)
    return formula.group(1) if formula else cell.lstrip("'")


def _workbook_sheets(data: bytes) -> list[Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > _MOST_UNPACKED_BYTES:
            raise TableError(f"it unpacks to more than {_MOST_UNPACKED_BYTES // 2**20} MB")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which are not used.
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), data_only=only) for only in (True, False)
            )
    except TableError:
        raise
    except Exception as error:  # A damaged archive can raise anything from zlib to the XML parser.
        raise TableError(f"it is no whole XLSX workbook ({type(error).__name__})") from error
    return [
        Sheet(sheet.title, _sheet_rows(sheet, formulas[sheet.title]))
        for sheet in values.worksheets
        if sheet.sheet_state == "visible"
    ]


def _sheet_rows(sheet: Any, formulas: Any) -> Iterator[list[str]]:
    # Formatting alone can stretch a sheet to its last row, so only values count.
    filled = {
        place: _shown(cell, formulas.cell(*place).data_type == "f")
        for place, cell in sheet._cells.items()
        if place[1] <= MOST_COLUMNS
    }
    for merged in sheet.merged_cells.ranges:
        text = filled.get((merged.min_row, merged.min_col), "")
        filled.update(dict.fromkeys(merged.cells, text))
    places = [place for place, text in filled.items() if text]
    rows, columns = (max(own) for own in zip((0, 0), *places))
    for row in itertools.islice(range(1, rows + 1), MOST_ROWS + 1):
        yield [filled.get((row, column), "") for column in range(1, columns + 1)]


def _shown(cell: Any, is_formula: bool) -> str:
    value = cell.value
    if value is None:
        return NO_VALUE if is_formula and cell.data_type == "n" else ""
    if isinstance(value, (dt.date, dt.time, dt.timedelta)):
        return str(value).partition(" ")[0]
    if isinstance(value, (int, float)) and value == int(value):
        return _padded(int(value), cell.number_format)
    return plain(str(value))


def _padded(number: int, number_format: str) -> str:
    """As formats such as `000`, `00-00` and `"A"00` show it."""
    tokens = re.findall(r'"[^"]*"|\\.|_.|.', number_format.partition(";")[0])
    is_mask = all(token in "0#- " or len(token) > 1 for token in tokens)
    if not is_mask or "0" not in tokens or number < 0:
        return str(number)
    digits = list(str(number).zfill(tokens.count("0")))
    first = min(at for at, token in enumerate(tokens) if token in "0#")
    shown = []
    for at, token in reversed(list(enumerate(tokens))):
        if at == first:
            shown.append("".join(digits))
        elif token in "0#":
            shown.append(digits.pop() if digits else "")
        elif token[0] != "_":
            shown.append(token.strip('"').lstrip("\\"))
    return plain("".join(reversed(shown)))
