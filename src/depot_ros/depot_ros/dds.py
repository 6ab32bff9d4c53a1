"""Environment variables for DDS. `./depot` loads this file by path: standard library only."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping

_PROFILES = Path(__file__).resolve().parent / "profiles"
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def profile_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """What to add to an environment for Fast DDS to carry large frames. A user's profile wins."""
    chosen = filter(None, map(variables.get, PROFILE_VARIABLES))
    if any(Path(profile).parent != _PROFILES for profile in chosen):
        return {}
    # ROS adds its localhost transport to those of a profile, so an open one would defeat it.
    discovery_range = variables.get("ROS_AUTOMATIC_DISCOVERY_RANGE")
    local = discovery_range in ("LOCALHOST", "OFF") or variables.get("ROS_LOCALHOST_ONLY") == "1"
    return {PROFILE_VARIABLES[0]: str(_PROFILES / ("loopback.xml" if local else "network.xml"))}
