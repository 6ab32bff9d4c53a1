"""Messages for a bag, made by the code that makes a node's."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from depot_core.message_maker import MessageMaker

# Links to the packages' own .msg folders, which a wheel holds as files.
_DEFINITIONS = Path(__file__).with_name("definitions")
_NUMPY_NAMES = {"bool": "bool", "byte": "uint8", "char": "uint8", "octet": "uint8"}
_ZEROS = {"bool": False, "string": "", "float32": 0.0, "float64": 0.0}
# rosbags drops the defaults that .msg files give.
_DECLARED_DEFAULTS = {"geometry_msgs/msg/Quaternion": {"w": 1.0}}


@functools.lru_cache(maxsize=None)
def project_types() -> Any:
    """A rosbags type store of ROS's own messages and all that our nodes publish."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    definitions = {}
    for path in sorted(_DEFINITIONS.glob("*/*.msg")):
        name = f"{path.parent.name}/msg/{path.stem}"
        definitions.update(get_types_from_msg(path.read_text(encoding="utf-8"), name))
    store.register(definitions)
    return store


@functools.lru_cache(maxsize=None)
def _type_named(name: str) -> Any:
    """A rosbags class that, like rclpy's, takes any of its fields and any kind of array."""
    name = name if "/msg/" in name else name.replace("/", "/msg/")
    definition = project_types().get_msgdef(name)
    base, kinds = definition.cls, dict(definition.fields)
    defaults = _DECLARED_DEFAULTS.get(name, {})

    def fill_in(self: Any, **given: Any) -> None:
        fields = {**defaults, **given}
        for field, kind in kinds.items():
            fields[field] = _stored(kind, fields[field] if field in fields else _empty(kind))
        base.__init__(self, **fields)

    return type(base.__name__, (base,), {"__init__": fill_in})


def _empty(kind: Any) -> Any:
    node, details = kind
    if node == Nodetype.BASE:
        return _ZEROS.get(details[0], 0)
    if node == Nodetype.NAME:
        return _type_named(details)()
    return [_empty(details[0]) for _ in range(details[1] if node == Nodetype.ARRAY else 0)]


def _stored(kind: Any, value: Any) -> Any:
    """Rosbags writes arrays of numbers only from NumPy arrays of exactly their type."""
    node, details = kind
    if node in (Nodetype.ARRAY, Nodetype.SEQUENCE) and details[0][0] == Nodetype.BASE:
        element = details[0][1][0]
        if element != "string":
            return np.ascontiguousarray(value, _NUMPY_NAMES.get(element, element))
    return value


make = MessageMaker(_type_named)
