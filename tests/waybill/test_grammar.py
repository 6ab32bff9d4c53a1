import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depot_core.errors import SettingsError
from depot_sim.parcels import codes
from parcel_scenes import CARRIERS
from waybill_sorter.grammar import Grammar, forms_of

GRAMMAR = Grammar({name: carrier.patterns for name, carrier in CARRIERS.items()})


@pytest.mark.parametrize(
    ("line", "carrier", "segments"),
    [
        ("902A M088-00 F8", "Yunda", ("902A", "M088-00", "F8")),
        ("800-061-00-005", "YTO", ("800", "061-00", "005")),
        ("300- 03-03 26", "ZTO", ("300", "03-03", "26")),
        ("356-01-02AOF3-11", "ZTO", ("356", "01-02AOF3", "11")),
        ("鲁S济南 161-00 61", "Best", ("鲁S济南", "161-00", "61")),
        ("苏-江阴 Q14-00 23", "Best", ("苏-江阴", "Q14-00", "23")),
        ("746 V50 010", "STO", ("746", "V50", "010")),
        ("710 R702-00 026", "J&T", ("710", "R702-00", "026")),
        ("020W-Z069-006", "SF", ("020W", "Z069", "006")),
        ("170-170-L98-070", "China Post", ("170", "170", "L98", "070")),
        ("75-W-摆⑧5 0F-A59-四线", "JD", ("0F", "A59", "四线")),
    ],
)
def test_each_carriers_example_parses(line, carrier, segments):
    code = GRAMMAR.parse(line)
    assert (code.carriers, code.segments) == ((carrier,), segments)
    assert line.endswith(code.text)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "170 L98",
        "902A M088-00",
        "902A M088-00 F",
        "902A M088-00 F8~",
        "138 0000 0000",
        "138-0000-0000",
        "400-000-0000",
        "2023-11-27",
        "4632 3211 8468 424",
        "0F-A59-四线",  # It may be the row's first cell, which is the sender's.
    ],
)
def test_other_print_does_not(line):
    assert GRAMMAR.parse(line) is None


def test_a_letter_that_looks_like_a_digit_is_one_only_where_no_letter_may_stand():
    assert GRAMMAR.parse("9O2A MO88-0O O8").text == "902A M088-00 O8"
    assert GRAMMAR.parse("902A 0088-00 F8") is None


def test_a_code_knows_whether_it_could_be_part_of_a_longer_one():
    assert GRAMMAR.continuations(GRAMMAR.parse("710 R702-00 02")) == (set(), {"9"})
    assert GRAMMAR.continuations(GRAMMAR.parse("902A M088-00 F8")) == (set(), set())
    assert GRAMMAR.continuations(GRAMMAR.parse("800-061-005")) == ({"-"}, {"-"})


def test_simulated_codes_parse_to_themselves():
    rng = np.random.default_rng(0)
    for carrier in list(CARRIERS.values()) * 100:
        code = codes.random_code(rng, carrier)
        parsed = GRAMMAR.parse(codes.printed_row(rng, carrier, code))
        assert (parsed.text, parsed.segments) == (code.text, code.segments)
        assert carrier.name in parsed.carriers


@pytest.mark.parametrize("pattern", ["", "999", "{}", "{9", "{9}B", "{?9}", "{" + "9?" * 9 + "}"])
def test_a_bad_pattern_is_named(pattern):
    with pytest.raises(SettingsError, match="pattern"):
        forms_of(pattern)


@settings(derandomize=True, max_examples=300, database=None)
@given(st.text("{}9AX汉- ?.", max_size=14))
def test_any_text_is_a_pattern_or_a_named_error(pattern):
    with contextlib.suppress(SettingsError):
        for form in forms_of(pattern):
            assert all(0 <= start <= end <= len(form.symbols) for start, end in form.segments)
