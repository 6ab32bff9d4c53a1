"""Which files make up a bag."""

from __future__ import annotations

import re
from pathlib import Path

from depot_core.bags.storage import BagError, Complain
from depot_core.files import read_yaml

METADATA_NAME = "metadata.yaml"
METADATA_KEY = "rosbag2_bagfile_information"

_PART = re.compile(
    r"(?P<stem>[^.].*?)(_(?P<number>\d+))?\.(?P<format>mcap|db3|bag)(\.zstd|\.active)?"
)


def files_of(path: Path, complain: Complain) -> list[Path]:
    """The file itself, or a folder's parts in order."""
    if path.name == METADATA_NAME:
        path = path.parent
    if not path.is_dir():
        return [path]
    present = {
        file.name: match for file in sorted(path.iterdir()) if (match := _PART.fullmatch(file.name))
    }
    if not present:
        raise BagError("the folder has no .mcap, .db3 or .bag file")
    listed = _listed_names(
        path, complain, all(part["format"] == "bag" for part in present.values())
    )
    for name in listed:
        if name not in present and _unpacked_name(name) not in present:
            complain(f"{name} is missing")
    stems = {part["stem"] for name in listed if (part := _PART.fullmatch(name))}
    parts = [part for part in present.values() if part["stem"] in stems] or list(present.values())
    if not listed and len({(part["stem"], part["format"]) for part in parts}) > 1:
        raise BagError(f"the folder holds several bags ({', '.join(present)}); name each one")
    parts.sort(key=lambda part: int(part["number"] or 0))
    # A part that is there both plain and packed was being packed when the recorder died.
    return [
        path / part.string
        for part in parts
        if not part.string.endswith(".zstd") or _unpacked_name(part.string) not in present
    ]


def _unpacked_name(name: str) -> str:
    return re.sub(r"\.zstd$", "", name)


def _listed_names(folder: Path, complain: Complain, is_ros1: bool) -> list[str]:
    if not (folder / METADATA_NAME).exists():
        if not is_ros1:
            complain(f"it has no {METADATA_NAME}, so the recording may be cut off")
        return []
    try:
        content = read_yaml(folder / METADATA_NAME, BagError)
        names = content[METADATA_KEY]["relative_file_paths"]  # type: ignore[index]
        return [Path(name).name for name in names]
    except (BagError, KeyError, TypeError):
        complain(f"its {METADATA_NAME} cannot be read, so the recording may be cut off")
        return []
