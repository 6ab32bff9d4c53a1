"""A ROS domain that nothing else uses, so that simulated frames cannot reach a real robot."""

from __future__ import annotations

import os
import socket
from contextlib import contextmanager
from typing import Iterator

from depot_core.errors import DepotError
from depot_ros.dds import PROFILE_VARIABLES, profile_variables

# Above 101 a domain's ports are among those that Linux hands out, and robots favour low numbers.
_DOMAINS = range(101, 50, -1)
_WAYS_OFF_THE_MACHINE = (*PROFILE_VARIABLES, "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
# A domain has 250 ports. DDS leaves the third unused and gives participants those from the 11th.
_FIRST_PORT, _PORTS_PER_DOMAIN, _CLAIM_PORT = 7400, 250, 2
_PARTICIPANT_PORTS = range(10, 50, 2)


class LiveError(DepotError):
    """A live node that did not start, answer or find what it should."""


@contextmanager
def private_domain() -> Iterator[None]:
    """Point this process, and those that it starts, at an idle domain on loopback."""
    before = dict(os.environ)
    domain, claim = _claim_idle_domain()
    with claim:
        for name in _WAYS_OFF_THE_MACHINE:
            os.environ.pop(name, None)
        os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        os.environ.update(profile_variables(os.environ))
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def _claim_idle_domain() -> tuple[int, socket.socket]:
    for domain in _DOMAINS:
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        first = _FIRST_PORT + _PORTS_PER_DOMAIN * domain
        try:
            claim = _bound(first + _CLAIM_PORT)
        except OSError:
            continue
        try:
            for port in _PARTICIPANT_PORTS:
                _bound(first + port).close()
        except OSError:
            claim.close()
        else:
            return domain, claim
    raise LiveError(f"every ROS domain from {_DOMAINS[-1]} to {_DOMAINS[0]} is in use")


def _bound(port: int) -> socket.socket:
    endpoint = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        endpoint.bind(("127.0.0.1", port))
    except OSError:
        endpoint.close()
        raise
    return endpoint
