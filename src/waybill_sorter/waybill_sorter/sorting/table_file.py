"""A routing table from the spreadsheet that a depot keeps it in."""

from __future__ import annotations

import itertools
import re
from typing import Sequence

from waybill_sorter.carrier import Carrier
from waybill_sorter.sorting.rule_check import RuleCheck
from waybill_sorter.sorting.sheets import MOST_ROWS, Sheet, TableError, is_workbook, sheets_in
from waybill_sorter.sorting.table import FIELDS, RoutingTable, Rule, spelled

_MOST_TITLE_ROWS = 30
_MOST_NAMED = 10
_LONGEST_CELL = 64
_ANY = ("", "*", "any", "all", "任意", "全部", "所有", "不限")
_HEADERS = {
    "chute": r"chute(no|number|id)?|(目的|目标|分拣)?(格口|滑槽|道口|出口)(号|编号)?",
    "carrier": r"carrier|courier|快递(公司|品牌)?|承运商|品牌",
    "code": r"(sort)?code|segments?|分拣码|段码",
    "prefix": r"(sort)?(code)?prefix|(三段码|分拣码|段码)?前缀",
    "segment1": r"seg(ment)?1|firstsegment|第?[一1]段码?|段码?1|大头笔",
    "segment2": r"seg(ment)?2|secondsegment|第?[二2]段码?|段码?2",
    "segment3": r"seg(ment)?3|thirdsegment|第[三3]段码?|[三3]段|段码?3",
    "segment4": r"seg(ment)?4|fourthsegment|第?[四4]段码?|段码?4",
    "三段码": r"[三3]段码",
}
_CARRIER_NAMES = {
    "YTO": "圆通",
    "Yunda": "韵达",
    "ZTO": "中通",
    "Best": "百世(汇通)?",
    "STO": "申通",
    "J&T": "极兔|jt",
    "SF": "顺丰",
    "China Post": "(中国)?邮政|ems",
    "JD": "京东",
}
_DATE = re.compile(
    r"\d+年\d+月.*|\d+月\d+日?|\d{4}([-/.])\d\d?\1\d\d?( .*)?|\d\d?/\d\d?/\d{2,4}( .*)?|\d+:\d\d.*"
    r"|(\d+-)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-\d+|(?<=-...))",
    re.IGNORECASE,
)
_BROKEN_NUMBER = re.compile(r"\d(\.\d+)?E[+]\d+|\d+\.\d+(E-\d+)?|-\d+", re.IGNORECASE)
_FAILED_FORMULA = re.compile(r"#(N/A|[A-Z/0]+[!?])|#{3,}|=.+")
_RETYPE = "format the column as text and type it again"


def parse_table(data: bytes, carriers: Sequence[Carrier]) -> RoutingTable:
    """The table in a file's bytes. Errors name rows as a spreadsheet numbers them."""
    sheet, header_row, columns = _find_header(data)
    reader = _RowReader(columns, carriers)
    rules, faults = [], []
    for number, row in enumerate(sheet.rows, header_row + 1):
        if number > MOST_ROWS:
            raise TableError(f"it has more than {MOST_ROWS:,} rows")
        try:
            rules += reader.rules_in(number, row)
        except TableError as fault:
            faults.append(f"row {number}: {fault}")
    table = RoutingTable(rules, reader.remarks)
    faults += [
        f"rows {one.row} and {other.row} conflict: they are equally specific, and send the same "
        f"codes to '{one.chute}' and '{other.chute}'"
        for one, other in table.conflicts()
    ]
    if faults:
        raise TableError(first_of(faults))
    if not rules:
        raise TableError("it has a header but no rules")
    return table


def first_of(faults: Sequence[str]) -> str:
    """One line, however many there are."""
    more = len(faults) - _MOST_NAMED
    return "; ".join(faults[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")


def _find_header(data: bytes) -> tuple[Sheet, int, dict[str, int]]:
    found = []
    for sheet in sheets_in(data):
        for number, row in enumerate(itertools.islice(sheet.rows, _MOST_TITLE_ROWS + 1), 1):
            names = [_column_name(cell) for cell in row]
            if "chute" in names and set(names) - {"chute", ""}:
                found.append((sheet, number, _columns(names, number)))
                break
        if found and not is_workbook(data):
            break
    if len(found) > 1:
        titles = ", ".join(f"'{sheet.name}'" for sheet, _, _ in found)
        raise TableError(f"the sheets {titles} each hold a table; hide all but one")
    if not found:
        raise TableError(
            "found no header: it needs `chute` (格口), and `code` (三段码), `prefix` (前缀) or "
            "`segment1` to `segment3` (一段码, 二段码, 三段码)"
        )
    return found[0]


def _column_name(cell: str) -> str:
    """Remarks in brackets do not count, and a header may give a name in both languages."""
    bare = re.sub(r"\(.*?\)|[\s_.:#*/-]", "", cell.lower()[:_LONGEST_CELL])
    both = re.fullmatch(r"([^a-z]+)[a-z]+\d?|[a-z]+\d?([^a-z\d]+)", bare)
    bare = (both.group(1) or both.group(2)) if both else bare
    return next((name for name, forms in _HEADERS.items() if re.fullmatch(forms, bare)), "")


def _columns(names: list[str], number: int) -> dict[str, int]:
    # 三段码 is both "the three-segment code" and "the third segment's code".
    meant = "segment3" if {"segment1", "segment2"} & set(names) else "code"
    names = [meant if name == "三段码" else name for name in names]
    for name in filter(None, names):
        if names.count(name) > 1:
            raise TableError(f"row {number}: two columns are headed as `{name}`")
    columns = {name: at for at, name in enumerate(names) if name}
    if columns.keys() & {"code", "prefix"} and columns.keys() & set(FIELDS[1:]):
        raise TableError(f"row {number}: use columns for the whole code or for segments, not both")
    return columns


class _RowReader:
    def __init__(self, columns: dict[str, int], carriers: Sequence[Carrier]) -> None:
        self._columns = columns
        self._carriers = list(dict.fromkeys(carrier.name for carrier in carriers))
        self._check = RuleCheck(carriers)
        self.remarks: list[str] = []

    def rules_in(self, number: int, row: list[str]) -> list[Rule]:
        """No rule for an empty row, a note or the header over again."""
        cells = {name: "".join(row[at : at + 1]) for name, at in self._columns.items()}
        chute = cells.pop("chute")
        if not any([chute, *cells.values()]) or _column_name(chute) == "chute":
            return []
        if self._is_note(row):
            return []
        if not chute:
            raise TableError("it names no chute")
        if not any(cells.values()):
            raise TableError("it names a chute but no code; write * to take every code")
        for name, text in (*cells.items(), ("chute", chute)):
            _refuse_destroyed(name, text)
        rule = Rule(number, self._carrier(cells.get("carrier", "")), _starts(cells), chute)
        if self._check.has_lost_a_zero(rule):
            raise TableError(f"a leading zero seems to be lost; {_RETYPE}, or name the carrier")
        if not self._check.can_fit(rule):
            self.remarks.append(f"row {number} fits no known carrier's codes")
        return [rule]

    def _is_note(self, row: list[str]) -> bool:
        """One text, perhaps merged across columns, that is no code or carrier."""
        texts = set(filter(None, row))
        is_comment = next(filter(None, row)).startswith("# ")
        if is_comment or len(texts) > 1:
            return is_comment
        text = texts.pop()
        is_code_like = re.fullmatch(r"[^:,.。]{0,5}[ *-]*[0-9A-Z *-]*[0-9*][0-9A-Z *-]*", text[:40])
        as_a_rule = Rule(0, "", (spelled(text[:_LONGEST_CELL]).rstrip(),), "")
        return not (is_code_like or self._check.can_fit(as_a_rule)) and not self._known_carrier(
            text
        )

    def _carrier(self, text: str) -> str:
        if text.lower() in _ANY:
            return ""
        name = self._known_carrier(text)
        if not name:
            raise TableError(f"its carrier is none of {', '.join(self._carriers)}")
        return name

    def _known_carrier(self, text: str) -> str:
        bare = text.lower().replace(" ", "")
        for name in self._carriers:
            own = re.escape(name.lower().replace(" ", ""))
            forms = f"({own}|{_CARRIER_NAMES.get(name, own)})(快递|速递|速运|物流|express)?"
            if re.fullmatch(forms, bare):
                return name
        return ""


def _refuse_destroyed(name: str, text: str) -> None:
    if len(text) > _LONGEST_CELL:
        raise TableError(f"its {name} is longer than {_LONGEST_CELL} characters")
    if _DATE.fullmatch(text):
        raise TableError(f"Excel has made a date of its {name} ({text}); {_RETYPE}")
    if name != "chute" and _BROKEN_NUMBER.fullmatch(text):
        raise TableError(f"Excel has made a number of its {name} ({text}); {_RETYPE}")
    if _FAILED_FORMULA.fullmatch(text):
        raise TableError(f"its {name} is a formula with no result")


def _starts(cells: dict[str, str]) -> tuple[str, ...]:
    if cells.get("prefix"):
        if cells.get("code"):
            raise TableError("it gives both a code and a prefix")
        cells = {"code": cells["prefix"].rstrip("*") + "*"}
    return tuple(_start(name, cells.get(name, "")) for name in FIELDS)


def _start(name: str, text: str) -> str:
    if text.lower() in _ANY:
        return ""
    stem = re.sub(r"\*[* -]*$", "", text)
    if re.search(r"[*?,;/、~]", stem):
        raise TableError(f"its {name} must be one value, with a * only at its end")
    ends_in_a_group = stem != text and not stem.endswith((" ", "-"))
    return spelled(stem).rstrip() if ends_in_a_group else spelled(stem)
