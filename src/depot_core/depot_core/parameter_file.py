"""A node's ROS parameter file, read without ROS, so that files are processed as the robot would."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Iterable, Iterator, TypeVar

from depot_core.errors import SettingsError
from depot_core.files import read_yaml
from depot_core.settings import Settings, suggest_name

_Settings = TypeVar("_Settings", bound=Settings)

_PARAMETERS_KEY = "ros__parameters"
_WILDCARDS = ("*", "**")
_PARAMETERS_OF_ROS_ITSELF = ("use_sim_time", "qos_overrides", "start_type_description_service")


def apply_parameter_file(
    settings: _Settings, path: str | Path, node_name: str, node_only: Iterable[str] = ()
) -> _Settings:
    """The settings with the file's values for that node. Names in `node_only` are passed over."""
    content = read_yaml(path, SettingsError)
    declared = {declaration.name: declaration for declaration in settings.declarations()}
    known = [*declared, *node_only, *_PARAMETERS_OF_ROS_ITSELF]
    try:
        changes = {}
        for name, value in _parameters_of(node_name, content).items():
            if name not in known and not name.startswith("qos_overrides."):
                raise SettingsError(f"unknown setting '{name}'; {suggest_name(name, known)}")
            if name in declared:
                # PyYAML takes 1e-3 for text, where ROS reads a number.
                is_number_as_text = declared[name].type is float and isinstance(value, str)
                changes[name] = declared[name].parsed(value) if is_number_as_text else value
        return settings.updated(changes)
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None


def _parameters_of(node_name: str, content: object) -> dict[str, Any]:
    """Every section that applies to the node, merged in the file's order as ROS does."""
    sections = [
        (names, parameters)
        for names, parameters in _sections(content, ())
        if names and names[-1] in (node_name, *_WILDCARDS)
    ]
    if not sections:
        raise SettingsError(f"found no '{_PARAMETERS_KEY}' under '{node_name}' or '/**'")
    namespaces = {"/" + "/".join(names[:-1]) for names, _ in sections if _names_one_robot(names)}
    if len(namespaces) > 1:
        raise SettingsError(
            f"it sets '{node_name}' in several namespaces ({', '.join(sorted(namespaces))}); "
            "give a file for one robot"
        )
    return {str(name): value for _, parameters in sections for name, value in parameters.items()}


def _names_one_robot(names: tuple[str, ...]) -> bool:
    return names != ("**",) and not any(name in _WILDCARDS for name in names[:-1])


def _sections(
    content: object, names: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], dict[Any, Any]]]:
    """Each `ros__parameters` mapping, with the namespaces and node name that lead to it."""
    if not isinstance(content, dict):
        where = f"'{'/'.join(names)}'" if names else "the file"
        raise SettingsError(f"expected {where} to hold node names, then '{_PARAMETERS_KEY}'")
    for key, value in content.items():
        if key != _PARAMETERS_KEY:
            yield from _sections(value, (*names, *filter(None, str(key).split("/"))))
        elif isinstance(value, dict):
            yield names, value
        else:
            raise SettingsError(f"'{_PARAMETERS_KEY}' must hold lines of 'name: value'")
