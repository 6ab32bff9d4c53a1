"""A subscription that takes its type and quality of service from whoever publishes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, Mapping, Sequence

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

# Humble tells a callback nothing about its message.
_HAS_MESSAGE_INFO = hasattr(Subscription, "CallbackType")


@dataclass(frozen=True)
class Form:
    """One way in which an input may come: a message type, on the topic or on one below it."""

    message_type: type
    suffix: str = ""


@dataclass(frozen=True)
class _Choice:
    form: Form
    reliable: bool = False
    latched: bool = False


class FollowedTopic:
    """Best-effort loses large frames, and reliable hears nothing from a best-effort camera.

    So `follow` must be called now and then. It polls because Humble has no matched events.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        forms: Sequence[Form],
        receive: Callable[[Any], None],
        depth: int = 1,
    ) -> None:
        """The first of `forms` that has a publisher is taken. `depth` messages can wait."""
        self._depth = depth
        self._node = node
        self._receive = receive
        self.name: str = node.resolve_topic_name(topic)
        # rclpy remaps what it is given, so the plain topic must go in as it was written.
        self._topics = {form: self.name + form.suffix if form.suffix else topic for form in forms}
        self._subscriptions: dict[_Choice, Any] = {}
        self._last_stamp = None
        self._last_number: int | None = None
        self._publishers = 0
        self.skipped = 0
        """Within `receive`: how many messages DDS discarded before this one, where it tells."""
        self._choice = self._offered() or _Choice(forms[0])
        self._subscribe()

    def follow(self) -> None:
        choice = self._offered()
        if choice is None or choice == self._choice:
            return
        # One topic cannot have two types. Otherwise the old subscription stays until the new one
        # delivers, so that no frame falls between them.
        self._unsubscribe(keep=self._choice if choice.form == self._choice.form else None)
        self._choice, self._last_number = choice, None
        self._subscribe()

    def close(self) -> None:
        self._unsubscribe(keep=None)

    def _offered(self) -> _Choice | None:
        for form, topic in self._topics.items():
            package = form.message_type.__module__.split(".")[0]
            offers = [
                publisher.qos_profile
                for publisher in self._node.get_publishers_info_by_topic(topic)
                if publisher.topic_type == f"{package}/msg/{form.message_type.__name__}"
            ]
            self._publishers = len(offers)
            if offers:
                reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
                latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
                return _Choice(form, reliable, latched)
        return None

    def _subscribe(self) -> None:
        choice = self._choice
        qos = QoSProfile(depth=self._depth)
        if not choice.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if choice.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        deliver = partial(self._deliver, choice)
        self._subscriptions[choice] = self._node.create_subscription(
            choice.form.message_type,
            self._topics[choice.form],
            deliver if _HAS_MESSAGE_INFO else partial(deliver, info={}),
            qos,
        )

    def _unsubscribe(self, keep: _Choice | None) -> None:
        for choice in [choice for choice in self._subscriptions if choice != keep]:
            self._node.destroy_subscription(self._subscriptions.pop(choice))

    def _deliver(self, choice: _Choice, message: Any, info: Mapping[str, Any]) -> None:
        if choice not in self._subscriptions:
            return
        stamp = message.header.stamp if hasattr(message, "header") else None
        if len(self._subscriptions) > 1:
            if choice == self._choice:
                self._unsubscribe(keep=choice)
            if stamp is not None and stamp == self._last_stamp:
                return
        self._last_stamp = stamp
        self.skipped = self._gap_before(info.get("publication_sequence_number"))
        self._receive(message)
        self.skipped = 0

    def _gap_before(self, number: int | None) -> int:
        """Each publisher numbers its own messages, so the gaps mean nothing with several."""
        last, self._last_number = self._last_number, number if self._publishers == 1 else None
        return (
            0 if last is None or self._last_number is None else max(self._last_number - last - 1, 0)
        )
