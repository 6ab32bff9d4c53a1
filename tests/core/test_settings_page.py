"""docs/settings.md matches the declarations. Run this file to rewrite its tables."""

import importlib
import inspect
import re
from pathlib import Path

from depot_core.settings import Settings, markdown_table

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "settings.md"
MARK = "<!-- The rest is generated: ./depot exec python tests/core/test_settings_page.py -->\n"
RUNTIME_PACKAGES = ("depot_core", "pallet_perception", "waybill_sorter")


def sections(base):
    """One for each class below `base`, with the settings that it adds or declares anew."""
    for child in sorted(base.__subclasses__(), key=lambda found: found.__name__):
        if child.__module__.startswith(RUNTIME_PACKAGES):
            own = [entry for entry in child.declarations() if entry not in base.declarations()]
            title = re.sub("(?<=.)(?=[A-Z])", " ", child.__name__).capitalize()
            summary = inspect.getdoc(child).splitlines()[0]
            yield f"\n## {title}\n\n{summary}\n\n{markdown_table(own)}\n"
            yield from sections(child)


def expected_page():
    for package in RUNTIME_PACKAGES:
        for module in (ROOT / "src" / package / package).rglob("*settings.py"):
            names = module.relative_to(ROOT / "src" / package).with_suffix("").parts
            importlib.import_module(".".join(names))
    introduction = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return introduction + MARK + "".join(sections(Settings))


def test_the_page_matches_the_declarations():
    assert PAGE.read_text(encoding="utf-8") == expected_page(), MARK


if __name__ == "__main__":
    PAGE.write_text(expected_page(), encoding="utf-8")
