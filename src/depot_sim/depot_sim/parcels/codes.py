"""What is printed on simulated labels: sort codes that fit a grammar, and text that does not."""

from __future__ import annotations

import functools
import string
from typing import Callable

from depot_sim.parcels.chance import one_of, some_of
from depot_sim.world import Random
from waybill_sorter.carrier import Carrier, load_carriers
from waybill_sorter.grammar import HANZI, SortCode, forms_of

# The 3,755 common characters of GB 2312.
COMMON_HANZI = "".join(
    bytes((row, cell)).decode("gb2312")
    for row in range(0xB0, 0xD8)
    for cell in range(0xA1, 0xFA if row == 0xD7 else 0xFF)
)
PROVINCES = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新"
_CITIES = """
济南 江阴 无锡 常熟 杭州 义乌 宁波 温州 合肥 蚌埠 福州 泉州 南昌 赣州 青岛 临沂 郑州 洛阳
武汉 襄阳 长沙 衡阳 广州 深圳 东莞 揭阳 南宁 海口 成都 贵阳 昆明 西安 兰州 太原 大连 长春
石家庄 哈尔滨 连云港 张家口 秦皇岛 呼和浩特 乌鲁木齐 齐齐哈尔
"""
CITIES = _CITIES.split()
DIGITS = "00" + string.digits
# Codes are taken to use I and O seldom, since people mistake them too.
LETTERS = string.ascii_uppercase.replace("I", "").replace("O", "") * 8 + "IO"
_CHARACTERS = {"9": DIGITS, "A": LETTERS, "X": DIGITS * 32 + LETTERS, "-": "-", " ": " "}

shipped_carriers = functools.lru_cache(maxsize=None)(load_carriers)
_forms_of = functools.lru_cache(maxsize=None)(forms_of)


def random_code(rng: Random, carrier: Carrier) -> SortCode:
    """Any code of that carrier's grammar. Its Chinese parts are a province and a place."""
    form = one_of(rng, _forms_of(one_of(rng, carrier.patterns)))
    text = "".join(one_of(rng, _CHARACTERS.get(symbol, HANZI)) for symbol in form.symbols)
    for length in (4, 3, 2, 1):
        names = [city for city in CITIES if len(city) == length] or list(PROVINCES)
        text = text.replace(HANZI * length, one_of(rng, names))
    return SortCode(text, tuple(text[a:b] for a, b in form.segments), (carrier.name,))


def printed_row(rng: Random, carrier: Carrier, code: SortCode) -> str:
    """The code's whole line, which for some carriers starts with another cell."""
    if not _forms_of(carrier.patterns[0])[0].after_a_cell:
        return code.text
    if rng.random() < 0.6:
        return f"{random_code(rng, carrier).text} {code.text}"
    station = hanzi(rng, 1, 1) + some_of(rng, "①③⑧", 0, 1) + digits(rng, 0, 1)
    return f"{digits(rng, 1, 2)}-{one_of(rng, LETTERS)}-{station} {code.text}"


def hanzi(rng: Random, fewest: int, most: int) -> str:
    return some_of(rng, COMMON_HANZI, fewest, most)


def digits(rng: Random, fewest: int, most: int) -> str:
    return some_of(rng, string.digits, fewest, most)


def short_code(rng: Random) -> str:
    """Large print that is no sort code, such as a shelf mark."""
    groups = (some_of(rng, _CHARACTERS["X"], 2, 4) for _ in range(2))
    return one_of(rng, " -").join(groups)


def small_print(rng: Random) -> str:
    """Nonsense in the shape of an address, a date, a number or a list of goods."""
    shapes: tuple[Callable[[], str], ...] = (
        lambda: hanzi(rng, 4, 22),
        lambda: hanzi(rng, 4, 12) + digits(rng, 1, 3) + hanzi(rng, 1, 6),
        lambda: f"{hanzi(rng, 2, 3)} 1{digits(rng, 2, 2)}****{digits(rng, 4, 4)}",
        lambda: f"{hanzi(rng, 1, 3)}: {digits(rng, 8, 15)}",
        lambda: "20{}{}-{}{}-{}{} {}{}:{}{}:{}{}".format(*digits(rng, 12, 12)),
        lambda: f"{some_of(rng, string.ascii_letters, 3, 9)}.{short_code(rng)}/{hanzi(rng, 1, 5)}",
    )
    return one_of(rng, shapes)()
