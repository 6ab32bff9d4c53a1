import numpy as np
import pytest

from depot_core.errors import SettingsError
from depot_sim.parcels.codes import random_code
from waybill_sorter.carrier import Carrier, load_carriers
from waybill_sorter.enrol_patterns import derived_pattern, fits, pattern_for, tidy_code

CARRIERS = load_carriers()


@pytest.mark.parametrize(
    ("code", "pattern"),
    [
        ("KM12-408 77", "{AA99}-{999} {99}"),
        ("800-061-00-005", "{999}-{999-99}-{999}"),
        ("300- 03-03 26", "{999}- {99-99} {99}"),
        ("苏-江阴 Q14-00 23", "{汉-汉汉} {A99-99} {99}"),
        ("B7-1234", "{A9}-{9999}"),
    ],
)
def test_a_derived_pattern_is_the_codes_exact_shape(code, pattern):
    assert derived_pattern(code) == pattern


def test_any_code_fits_its_derived_pattern_and_its_carriers_own_is_preferred():
    rng = np.random.default_rng(0)
    for carrier in CARRIERS * 20:
        code = random_code(rng, carrier).text
        assert fits(derived_pattern(code), code)
        assert not fits(derived_pattern(code), code + "1")
        assert pattern_for(code, carrier.name, CARRIERS) in carrier.patterns


def test_another_carriers_pattern_serves_only_if_its_own_does_not():
    code, yunda = "300A G262-00 F3", "{999A?} {A999-99} {XX}"
    own = Carrier("Deppon", ("{999A} {X999-99} {XX}",))
    assert pattern_for(code, "Deppon", CARRIERS) == yunda
    assert pattern_for(code, "deppon", [*CARRIERS, own]) == own.patterns[0]


def test_a_typed_code_is_tidied():
    assert tidy_code(" \uff4b\uff4d\uff11\uff12\uff0d408\u3000 77 ") == "KM12-408 77"


@pytest.mark.parametrize("text", ["", "-12", "12/34", "{999}", "A_1", "1" * 25])
def test_what_is_no_code_is_refused(text):
    with pytest.raises(SettingsError, match="a code has"):
        tidy_code(text)


@pytest.mark.parametrize("text", ["139-1234-5678", "13912345678", "张三"])
def test_no_pattern_is_made_of_a_phone_number_or_a_name(text):
    with pytest.raises(SettingsError, match="could fit"):
        pattern_for(text, "New", CARRIERS)
