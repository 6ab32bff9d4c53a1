"""Listens to the ROS domain that the environment names. It changes nothing there."""

from __future__ import annotations

import importlib
import os
import time
import uuid
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from depot_core.bags.storage import OfferedQos, Record, Topic
from depot_core.evidence.digest import FRAME_TYPES, Evidence, Scope, Subscriber
from depot_ros.live.tool_node import tool_node

_DISCOVERY_SECONDS = 3.0
_POLL_SECONDS = 0.2
_FRAMES_QUEUED, _OTHERS_QUEUED = 5, 100


def evidence_from_live_system(scope: Scope) -> Evidence:
    """Listens for the scope's seconds from the first frame, or a little longer if none comes."""
    name = f"depot_observer_{uuid.uuid4().hex[:8]}"
    with tool_node(name, enable_rosout=False, start_parameter_services=False) as (node, executor):
        source = Path(f"ROS domain {os.environ.get('ROS_DOMAIN_ID') or 0}")
        observer = _Observer(node, Evidence(source, scope))
        node.create_timer(_POLL_SECONDS, observer.poll)
        while time.monotonic() < observer.deadline:
            executor.spin_once()
        return observer.finish()


class _Observer:
    """Takes messages as bytes, so that they go the same way as a bag's."""

    def __init__(self, node: Node, evidence: Evidence) -> None:
        self._node = node
        self._evidence = evidence
        self._subscribed: set[str] = set()
        self._clients: dict[str, tuple[Any, Any]] = {}
        self._asked: set[str] = set()
        self.deadline = time.monotonic() + _DISCOVERY_SECONDS + evidence.scope.seconds

    def poll(self) -> None:
        advertised = self._evidence.advertised
        for name, _ in self._node.get_topic_names_and_types():
            if publishers := self._node.get_publishers_info_by_topic(name):
                offers = tuple(_qos_of(publisher) for publisher in publishers)
                advertised[name] = Topic(name, publishers[0].topic_type, "cdr", offers)
        for name, topic in advertised.items():
            if name not in self._subscribed and self._evidence.scope.wants(topic, advertised):
                self._subscribed.add(name)
                self._subscribe(topic)
        for name in self._evidence.reports.keys() - self._asked:
            self._ask_for_parameters(name)

    def finish(self) -> Evidence:
        evidence = self._evidence
        if evidence.clock_step is None:
            evidence.now = time.time()
        for topic in sorted(self._subscribed):
            for found in self._node.get_subscriptions_info_by_topic(topic):
                if found.node_name != self._node.get_name():
                    node = str(PurePosixPath(found.node_namespace, found.node_name))
                    evidence.subscribers.append(Subscriber(node, topic, _qos_of(found)))
        return evidence

    def _ask_for_parameters(self, node: str) -> None:
        """Without waiting, since a node that hangs must not hang its diagnosis."""
        if node not in self._clients:
            self._clients[node] = (
                self._node.create_client(ListParameters, f"{node}/list_parameters"),
                self._node.create_client(GetParameters, f"{node}/get_parameters"),
            )
        lister, getter = self._clients[node]

        def get_values(listed: Any) -> None:
            names = listed.result().result.names
            answer = getter.call_async(GetParameters.Request(names=names))
            answer.add_done_callback(partial(keep, names))

        def keep(names: list[str], answer: Any) -> None:
            values = map(parameter_value_to_python, answer.result().values)
            self._evidence.parameters[node] = dict(zip(names, values))

        if lister.service_is_ready() and getter.service_is_ready():
            self._asked.add(node)
            lister.call_async(ListParameters.Request()).add_done_callback(get_values)

    def _subscribe(self, topic: Topic) -> None:
        depth = _FRAMES_QUEUED if topic.type_name in FRAME_TYPES else _OTHERS_QUEUED
        qos = QoSProfile(depth=depth)
        if not all(offer.reliable for offer in topic.offered_qos):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        # One publisher that fails to latch must not hide the static transforms of the others.
        if any(offer.latched for offer in topic.offered_qos):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        package, _, name = topic.type_name.split("/")
        kind = getattr(importlib.import_module(f"{package}.msg"), name)
        self._node.create_subscription(kind, topic.name, partial(self._add, topic), qos, raw=True)

    def _add(self, topic: Topic, data: bytes) -> None:
        self._evidence.add(Record(topic, time.time_ns(), data))
        if topic.type_name in FRAME_TYPES:
            self.deadline = min(self.deadline, time.monotonic() + self._evidence.scope.seconds)


def _qos_of(endpoint: Any) -> OfferedQos:
    profile = endpoint.qos_profile
    return OfferedQos(
        reliable=profile.reliability == ReliabilityPolicy.RELIABLE,
        latched=profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
    )
