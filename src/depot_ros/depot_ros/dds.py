"""Environment variables for DDS. `./depot` loads this file by path: standard library only."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping

_PROFILES = Path(__file__).resolve().parent / "profiles"
_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def profile_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """What to add to an environment for Fast DDS to carry large frames. A user's profile wins."""
    chosen = variables.get(_PROFILE_VARIABLE) or variables.get("FASTDDS_DEFAULT_PROFILES_FILE")
    if chosen and Path(chosen).parent != _PROFILES:
        return {}
    # ROS adds its localhost transport to those of a profile, so an open one would defeat it.
    local = variables.get("ROS_LOCALHOST_ONLY") == "1" or variables.get(
        "ROS_AUTOMATIC_DISCOVERY_RANGE"
    ) in ("LOCALHOST", "OFF")
    return {_PROFILE_VARIABLE: str(_PROFILES / ("loopback.xml" if local else "network.xml"))}
