"""Which fonts labels are printed in. Those for evaluation share no family with those trained on."""

from __future__ import annotations

import functools
import importlib.util
from dataclasses import dataclass
from pathlib import Path

from depot_core.errors import DepotError

SYSTEM_FONTS = Path("/usr/share/fonts")
# File names without their suffix, by Debian package.
_TRAINING_LATIN = {
    "fonts-cabin": "Cabin-Regular Cabin-Bold",
    "fonts-crosextra-carlito": "Carlito-Regular Carlito-Bold",
    "fonts-dejavu": "DejaVuSans DejaVuSans-Bold DejaVuSansMono DejaVuSansMono-Bold DejaVuSerif",
    "fonts-horai-umefont": "ume-tgo4 ume-tgo5 ume-tgc5 ume-pgo5 ume-tmo3",
    "fonts-inconsolata": "Inconsolata",
    "fonts-inter": "Inter-Regular Inter-SemiBold",
    "fonts-ipafont-gothic": "ipag ipagp",
    "fonts-karla": "Karla-Regular Karla-Bold",
    "fonts-liberation2": "LiberationSans-Regular LiberationSans-Bold LiberationSerif-Bold",
    "fonts-morisawa-bizud-gothic": "BIZUDGothic-Regular BIZUDGothic-Bold BIZUDPGothic-Bold",
    "fonts-motoya-l-cedar": "MTLc3m",
    "fonts-mplus": "Mplus1-Medium Mplus2-Bold MplusCodeLatin50-Medium",
    "fonts-nanum": "NanumGothicBold NanumGothicCoding NanumGothicCodingBold NanumBarunGothic",
    "fonts-ocr-b": "OCRB",
    "fonts-open-sans": "OpenSans-Regular OpenSans-Bold OpenSans-CondBold",
    "fonts-opendin": "OSP-DIN",
    "fonts-roboto-unhinted": "Roboto-Regular Roboto-Bold RobotoCondensed-Medium",
    "fonts-urw-base35": "NimbusSansNarrow-Bold NimbusRoman-Regular NimbusMonoPS-Bold",
    "fonts-vlgothic": "VL-Gothic-Regular",
}
_TRAINING_CHINESE = {
    "fonts-arphic-gbsn00lp": "gbsn00lp",
    "fonts-noto-cjk": "NotoSansCJK-Regular NotoSansCJK-Bold NotoSerifCJK-Bold",
    "fonts-wqy-zenhei": "wqy-zenhei",
}
_HELD_OUT_LATIN = {
    "fonts-cantarell": "Cantarell-Regular Cantarell-Bold",
    "fonts-clear-sans": "ClearSans-Regular ClearSans-Bold",
    "fonts-crosextra-caladea": "Caladea-Bold",
    "fonts-lato": "Lato-Regular Lato-Bold",
    "fonts-oxygen": "Oxygen-Sans-Bold",
    "fonts-paratype": "PTS55F PTS75F PTN77F",
}
_HELD_OUT_CHINESE = {
    "fonts-droid-fallback": "DroidSansFallbackFull",
    "fonts-lxgw-wenkai": "LXGWWenKai-Bold",
}


@dataclass(frozen=True)
class Fonts:
    """Font files for letters and digits, and for Chinese characters."""

    latin: tuple[Path, ...]
    chinese: tuple[Path, ...]

    @staticmethod
    def packaged() -> Fonts:
        """The one font that comes with the `sim` extra, for the demo and the tests."""
        package = importlib.util.find_spec("noto_cjk_sans_jp_regular")
        if package is None or package.origin is None:
            raise DepotError(
                "the simulator's font comes with the `sim` extra, on Python 3.9 or later"
            )
        font = Path(package.origin).with_name("NotoSansCJKjp-Regular.otf")
        return Fonts((font,), (font,))

    @staticmethod
    @functools.lru_cache(maxsize=None)
    def training() -> Fonts:
        latin, chinese = _installed(_TRAINING_LATIN, _TRAINING_CHINESE)
        # Labels are mostly set in a Chinese font's own letters.
        return Fonts(latin + chinese * 2, chinese)

    @staticmethod
    @functools.lru_cache(maxsize=None)
    def held_out() -> Fonts:
        return Fonts(*_installed(_HELD_OUT_LATIN, _HELD_OUT_CHINESE))


def _installed(*tables: dict[str, str]) -> list[tuple[Path, ...]]:
    found = {path.stem: path for path in sorted(SYSTEM_FONTS.rglob("*.[ot]t[fc]"))}
    missing = [
        package
        for table in tables
        for package, names in table.items()
        if not set(names.split()) <= set(found)
    ]
    if missing:
        raise DepotError(f"fonts are missing: apt install {' '.join(missing)}")
    return [tuple(found[name] for name in " ".join(table.values()).split()) for table in tables]
