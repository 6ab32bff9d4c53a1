"""The ROS domain that a bag is played in."""

from __future__ import annotations

import contextlib
import os
from typing import Iterator

from depot_ros.live.domain import LiveError, private_domain

_LAST_DOMAIN = 232
_VARIABLES = ("ROS_DOMAIN_ID", "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY")


@contextlib.contextmanager
def replay_domain(named: str | None) -> Iterator[str]:
    """Moves this process there, and gives the shell command that takes another there too.

    With none named it is an idle one on loopback, whatever domain the environment names.
    """
    if named is not None:
        if not named.isdecimal() or int(named) > _LAST_DOMAIN:
            raise LiveError(f"a ROS domain is a number from 0 to {_LAST_DOMAIN}, not '{named}'")
        os.environ["ROS_DOMAIN_ID"] = str(int(named))
    with private_domain() if named is None else contextlib.nullcontext():
        settings = (f"{name}={os.environ[name]}" for name in _VARIABLES if name in os.environ)
        yield f"export {' '.join(settings)}"
