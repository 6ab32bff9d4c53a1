import itertools
from collections import defaultdict

import numpy as np
import pytest

from waybill_sorter.alphabet import ALPHABET
from waybill_sorter.grammar import Grammar
from waybill_sorter.spelling import likely_texts, spell

GRAMMAR = Grammar({"Yunda": ["{999A} {XX}"]})


def columns(*characters):
    """Each is a character, or their chances. A blank follows each."""
    table = np.zeros((2 * len(characters), len(ALPHABET)))
    table[1::2, 0] = 1
    for row, chances in zip(table[::2], characters):
        for symbol, chance in ({chances: 1} if isinstance(chances, str) else chances).items():
            row[ALPHABET.index(symbol)] = chance
    return table


def test_the_search_sums_every_alignment():
    rng = np.random.default_rng(0)
    for _ in range(20):
        table = np.zeros((3, len(ALPHABET)))
        table[:, :3] = rng.dirichlet([2, 2, 2], 3)
        exact = defaultdict(float)
        for path in itertools.product(range(3), repeat=3):
            text = "".join(ALPHABET[index] for index, _ in itertools.groupby(path) if index)
            exact[text] += table[range(3), path].prod()
        text, chance = likely_texts(table)[0]
        assert chance == pytest.approx(exact[text], rel=1e-3) == max(exact.values())


def test_a_doubtful_digit_lowers_the_probability():
    spelling = spell(columns({"9": 0.6, "2": 0.4}, *"02A F8"), GRAMMAR)
    assert (spelling.code.text, spelling.probability) == ("902A F8", pytest.approx(0.6))


def test_the_grammar_does_not_make_an_unlikely_reading_sure():
    spelling = spell(columns(*"902", {"4": 0.99, "A": 0.01}, *" F8"), GRAMMAR)
    assert (spelling.text, spelling.probability) == ("9024 F8", pytest.approx(0.01))


def test_doubt_about_a_space_or_about_an_o_among_digits_costs_nothing():
    spelling = spell(
        columns("9", {"O": 0.7, "0": 0.3}, *"2A", {" ": 0.4, "_": 0.6}, *"F8"), GRAMMAR
    )
    assert (spelling.code.text, spelling.probability) == ("902A F8", pytest.approx(1))


def test_a_space_that_is_not_there_is_not_invented():
    assert spell(columns(*"902AF8"), GRAMMAR).code is None


def test_columns_that_say_nothing_in_particular_give_no_code():
    assert spell(np.full((72, len(ALPHABET)), 1 / len(ALPHABET)), GRAMMAR).code is None


def test_a_half_hidden_mark_counts_only_where_a_code_could_go_on():
    assert spell(columns(*"902A F8~"), GRAMMAR).code.text == "902A F8"
    assert spell(columns(*"902A F8~"), Grammar({"Other": ["{999A} {XXX?}"]})).code is None


def test_doubt_between_codes_is_kept_apart_from_doubt_that_it_is_one():
    spelling = spell(columns(*"902A F", {"8": 0.7, "3": 0.2, "*": 0.1}), GRAMMAR)
    assert (spelling.rivals, spelling.no_code) == pytest.approx((0.2, 0.1))
