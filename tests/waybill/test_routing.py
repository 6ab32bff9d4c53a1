"""Routing tables as spreadsheets save them, their rules, and reloading."""

import datetime as dt
import io
import itertools
import threading
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from scripted_belt import code
from waybill_sorter.carrier import load_carriers
from waybill_sorter.grammar import Grammar
from waybill_sorter.sorting.decision import Reading, Reason
from waybill_sorter.sorting.router import Router
from waybill_sorter.sorting.settings import WaybillSettings
from waybill_sorter.sorting.sheets import MOST_BYTES, TableError
from waybill_sorter.sorting.table import RoutingTable, Rule, key_of
from waybill_sorter.sorting.table_file import parse_table

CARRIERS = load_carriers()
EXAMPLE = Path(__file__).parents[2] / "config" / "routes.example.csv"
CHINESE = "一段码,二段码,三段码,格口\r\n800,061-00,005,01\r\n鲁S济南,,,东2\r\n"


def table_of(content):
    return parse_table(content.encode() if isinstance(content, str) else content, CARRIERS)


def chute(content, text, carrier="Yunda"):
    rule = table_of(content).find(code(text), carrier)
    return rule and rule.chute


def workbook(rows, change=lambda _sheet: None):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("text", "carrier", "expected"),
    [
        ("902A M099-00 F8", "Yunda", "1"),
        ("902A M088-00 12", "Yunda", "2"),
        ("902A M088-00 F8", "Yunda", "3"),
        ("902A M088-00 F3", "Yunda", "4"),
        ("800 061-00 005", "YTO", "5"),
        ("800 061-00 005", "STO", None),
        ("300A G262-00 F3", "Yunda", "6"),
        ("020W Z069 006", "SF", "7"),
        ("0F A59 四线", "JD", "8"),
        ("902 M088-00 F8", "Yunda", None),
    ],
)
def test_the_example_routes_by_its_most_specific_rule(text, carrier, expected):
    assert chute(EXAMPLE.read_bytes(), text, carrier) == expected


@pytest.mark.parametrize(
    ("header", "rule", "fits"),
    [
        ("code", "902A M088-00 F8", True),
        ("三段码", "902a-m088", True),
        ("sort code", "902", False),
        ("code", "902*", True),
        ("code", "902-*", False),
        ("prefix", "902", True),
        ("前缀", "902A M1", False),
    ],
)
def test_whole_codes_and_prefixes(header, rule, fits):
    assert (chute(f"{header},chute\n{rule},4\n", "902A M088-00 F8") == "4") == fits


@pytest.mark.parametrize(
    "content",
    [
        CHINESE.encode("gbk"),
        CHINESE.encode("utf-8-sig"),
        CHINESE.replace(",", "\t").encode("utf-16"),
        CHINESE.replace(",", ";"),
        "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in CHINESE).encode("gbk"),
        f"分拣表,,,\r\n\r\n{CHINESE},,,\r\n制表: 仓库,,,\r\n",
        CHINESE.replace("005", '"=""005"""').replace("格口", "格口号(chute)"),
        workbook(line.split(",") for line in CHINESE.split()),
    ],
    ids=["gbk", "bom", "utf-16", "semicolons", "full-width", "titles", "formula", "xlsx"],
)
def test_every_way_of_saving_gives_the_same_rules(content):
    assert chute(content, "800 061-00 005") == "01"
    assert chute(content, "鲁S济南 161-00 61") == "东2"


def test_number_formats_and_merged_cells_are_read_as_they_are_shown():
    def change(sheet):
        for cell, number_format in (("A2", "000"), ("B2", "000\\-00"), ("C2", "00")):
            sheet[cell].number_format = number_format
        sheet.merge_cells("A2:A3")

    content = workbook([["seg1", "seg2", "chute"], [20, 6100, 7], [None, "062-00", 8.0]], change)
    assert chute(content, "020 061-00 005") == "07"
    assert chute(content, "020 062-00 005") == "8"
    assert chute(content, "021 062-00 005") is None


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("segment1,chute\n902A,1\n\n20,2\n", "row 4: a leading zero"),
        ("carrier,segment3,chute\n圆通,26,2\n", "row 2: a leading zero"),
        (workbook([["segment3", "chute"], [5, 1]]), "row 2: a leading zero"),
        ("segment2,chute\n3月3日,2\n", "row 2: Excel has made a date"),
        ("segment2,chute\n03-Mar,2\n", "row 2: Excel has made a date"),
        (workbook([["code", "chute"], ["902A", dt.date(2027, 1, 2)]]), "row 2: .* date"),
        ("code,chute\n3.00E+05,2\n", "row 2: Excel has made a number"),
        (workbook([["seg1", "seg2", "chute"], ["902A", "=D1", 1]]), "row 2: .* formula"),
        ("code,chute\n902A,1\n300A,2\n902a,3\n", "rows 2 and 4 conflict"),
        ("segment1,segment2,chute\n902A,,1\n,M088,2\n", "rows 2 and 3 conflict"),
        ("code,chute\n902A,1\n300A\n", "row 3: it names no chute"),
        ("code,chute\n902A,1\n鲁S济南,\n", "row 3: it names no chute"),
        ("code,chute\n,1\n", "row 2: it names a chute but no code"),
        ("carrier,code,chute\nDHL,902A,1\n", "row 2: its carrier is none of"),
        ("code,chute\n902A/903A,1\n", "row 2: .* one value"),
        ('code,chute,note\n902A,1,"a\n300A,2,\n301A,3,\n', "row 2 opens a quotation"),
        ("902A,1\n", "no header"),
        ("code,chute\n", "no rules"),
        (workbook([["code", "chute"], ["902A", 1]])[:900], "no whole XLSX"),
        (b"x" * (MOST_BYTES + 1), "larger than"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_table_is_refused_with_the_row(content, complaint):
    with pytest.raises(TableError, match=complaint):
        table_of(content)


def test_a_rule_that_no_code_can_fit_is_remarked_on():
    assert table_of("code,chute\n902A,1\n9O2A,2\n").remarks == (
        "row 3 fits no known carrier's codes",
    )


def test_look_up_and_conflicts_agree_with_trying_every_rule():
    rng, groups = np.random.default_rng(0), ["11", "12", "21"]
    codes = [code(" ".join(own)) for own in itertools.product(groups, repeat=2)]
    starts = ["", "1", "2", "11 ", "12 ", "21 "]
    for _ in range(200):
        rules = [
            Rule(row, "", ("", *map(str, rng.choice(starts, 2)), "", ""), str(rng.integers(3)))
            for row in range(4)
        ]
        table, tied = RoutingTable(rules), False
        for own in codes:
            by_size = {}
            for rule in rules:
                if all(map(str.startswith, key_of(own.segments), rule.starts)):
                    by_size.setdefault(len("".join(rule.starts)), set()).add(rule.chute)
            tied |= any(len(chutes) > 1 for chutes in by_size.values())
            found = table.find(own, "Yunda")
            assert found.chute in by_size[max(by_size)] if by_size else found is None
        assert bool(table.conflicts()) == tied


@pytest.fixture
def path(tmp_path):
    (tmp_path / "routes.csv").write_text("carrier,code,chute\n,902A,1\nSTO,746,2\n")
    return tmp_path / "routes.csv"


def routed(router, text="902A M088-00 F8", *carriers):
    return router.route(Reading(code(text, *carriers)))


def test_with_no_table_everything_is_unrouted():
    router = Router(WaybillSettings(reject_chute="99"))
    assert (routed(router).chute, routed(router).reason) == ("99", Reason.UNROUTED)
    assert "no routing table" in router.warnings[0]


def test_a_code_that_two_carriers_might_have_printed_needs_both_to_agree(path):
    router = Router(WaybillSettings(routes=str(path)))
    assert routed(router, "746 500 010", "STO").row == 3
    assert routed(router, "746 500 010", "STO", "YTO").reason is Reason.UNROUTED


def test_a_change_comes_into_force_once_the_file_is_at_rest(path):
    router = Router(WaybillSettings(routes=str(path)))
    for now, (text, expected) in enumerate((("7", "1"), ("8", "1"), ("8", "8"))):
        path.write_text(f"code,chute\n902A,{text}\n")
        router.refresh(now)
        for thread in threading.enumerate():
            if thread.name == "routing table":
                thread.join()
        assert routed(router).chute == expected


@pytest.mark.parametrize("bad", ["", "code,chute\n902A,3", "code,chute\n902A,3\n902A,4\n", None])
def test_a_bad_half_written_or_missing_table_leaves_the_old_one(path, bad):
    router, good = Router(WaybillSettings(routes=str(path))), path.read_text()
    path.unlink() if bad is None else path.write_text(bad)
    router.look(), router.look()
    assert routed(router).chute == "1"
    assert "old table stays" in router.warnings[0]
    path.write_text(good)
    router.look(), router.look()
    assert not router.warnings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("991RQ-HO6-190", "1"),
        ("991RQ-H06-190", "reject"),
        ("991RQ-H07-190", "9"),
        ("800-061-00-005", "9"),
    ],
)
def test_a_code_whose_look_alike_has_a_closer_rule_is_doubtful(tmp_path, text, expected):
    (tmp_path / "r.csv").write_text("segment1,segment2,chute\n991RQ,HO6,1\n,O*,2\n*,,9\n")
    router = Router(WaybillSettings(routes=str(tmp_path / "r.csv")))
    read = Grammar({carrier.name: carrier.patterns for carrier in CARRIERS}).parse(text)
    assert router.route(Reading(code=read)).chute == expected
