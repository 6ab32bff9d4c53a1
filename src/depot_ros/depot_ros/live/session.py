"""A detector's process, and a node of ours to talk to it with."""

from __future__ import annotations

import sys
import time
import uuid
from contextlib import ExitStack, contextmanager
from typing import Any, Callable, Iterator, Mapping, Sequence, TypeVar

from rclpy.qos import QoSProfile

from depot_ros.live.domain import LiveError, private_domain
from depot_ros.live.process import NodeProcess
from depot_ros.live.tool_node import tool_node
from depot_ros.names import PER_ROBOT_REMAPPINGS

Value = TypeVar("Value")

PATIENCE_SECONDS = 60.0
_SPIN_SECONDS = 0.02
# A server that has not yet discovered us in turn drops its answer.
_MATCH_SECONDS = 0.2
_KEEP_ALL = QoSProfile(depth=1000)


class Session:
    """Callbacks run only inside `wait` and `spin`, on the caller's thread."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.namespace = f"/depot_{uuid.uuid4().hex[:8]}"
        self.processes: list[NodeProcess] = []
        self.node, self._executor = cleanup.enter_context(
            tool_node("depot", namespace=self.namespace)
        )
        self._clients: dict[str, Any] = {}

    def start(self, command: Sequence[str]) -> NodeProcess:
        process = NodeProcess(command)
        self._cleanup.callback(process.close)
        self.processes.append(process)
        return process

    def start_node(
        self, module: str, parameters: Mapping[str, object], arguments: Sequence[str] = ()
    ) -> NodeProcess:
        """Run a node's module in this session's namespace, as its launch file would."""
        command = [sys.executable, "-m", module, "--ros-args", *arguments]
        for old, new in [("__ns", self.namespace), *PER_ROBOT_REMAPPINGS]:
            command += ["-r", f"{old}:={new}"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={value}"]
        return self.start(command)

    def listen(self, message_type: type, topic: str, qos: QoSProfile = _KEEP_ALL) -> list[Any]:
        """A list that grows by each message."""
        inbox: list[Any] = []
        self.node.create_subscription(message_type, topic, inbox.append, qos)
        return inbox

    def call(self, service_type: type, name: str, request: Any) -> Any:
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, name)
        client = self._clients[name]
        if not client.service_is_ready():
            self.wait(client.service_is_ready, f"the service {name}")
            self.spin(_MATCH_SECONDS)
        answer = client.call_async(request)
        self.wait(answer.done, f"an answer from {name}")
        return answer.result()

    def spin(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def holds_within(self, condition: Callable[[], object], seconds: float) -> bool:
        """Spin until the condition holds or the time is up. A node that has died is an error."""
        deadline = time.monotonic() + seconds
        while not condition():
            for process in self.processes:
                if process.popen.poll() is not None:
                    status = process.popen.returncode
                    raise LiveError(f"the node ended with status {status}:\n{process.output()}")
            if time.monotonic() > deadline:
                return False
            self._executor.spin_once(timeout_sec=_SPIN_SECONDS)
        return True

    def wait(self, value: Callable[[], Value | None], what: str) -> Value:
        """Spin until `value` gives something true, and return that."""
        found = value() if self.holds_within(value, PATIENCE_SECONDS) else None
        if found is None:
            raise self.gave_up(what)
        return found

    def gave_up(self, what: str) -> LiveError:
        output = "".join(process.output() for process in self.processes)
        return LiveError(f"gave up waiting for {what}. The node said:\n{output}")


@contextmanager
def open_session() -> Iterator[Session]:
    """A session in a domain and a namespace of its own, which leaves no process behind."""
    with private_domain(), ExitStack() as cleanup:
        yield Session(cleanup)
