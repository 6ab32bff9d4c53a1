"""A running detector, as seen from outside: its lifecycle, parameters and diagnostics."""

from __future__ import annotations

from typing import Any, Callable, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter

from depot_ros.live.domain import LiveError
from depot_ros.live.session import Session

_DRAIN_SECONDS = 0.05


def values_of(status: DiagnosticStatus) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}


class RemoteNode:
    """A node in the session's namespace."""

    def __init__(self, session: Session, name: str) -> None:
        self._session = session
        self._name = name
        self._diagnostics = session.listen(DiagnosticArray, "diagnostics")

    def listen(self, message_type: type, topic: str) -> list[Any]:
        """A list that grows by each message on one of the node's own topics."""
        return self._session.listen(message_type, f"{self._name}/{topic}")

    def state(self) -> str:
        return str(self._call(GetState, "get_state").current_state.label)

    def transition(self, number: int) -> bool:
        """Whether a lifecycle_msgs/Transition was made."""
        wanted = Transition(id=number)
        return bool(self._call(ChangeState, "change_state", transition=wanted).success)

    def set_parameters(self, values: Mapping[str, object]) -> SetParametersResult:
        changes = [Parameter(name, value=new).to_parameter_msg() for name, new in values.items()]
        answer = self._call(
            SetParametersAtomically, "set_parameters_atomically", parameters=changes
        )
        return answer.result

    def next_status(
        self, wanted: Callable[[DiagnosticStatus], object] = lambda _: True
    ) -> DiagnosticStatus:
        """The first such status that arrives from now on."""
        self._session.spin(_DRAIN_SECONDS)
        self._diagnostics.clear()

        def find() -> DiagnosticStatus | None:
            statuses = (status for array in self._diagnostics for status in array.status)
            own = (status for status in statuses if status.name.endswith(f"/{self._name}"))
            return next(filter(wanted, own), None)

        return self._session.wait(find, f"diagnostics from {self._name}")

    def wait_until_active(self) -> DiagnosticStatus:
        """For a node with autostart. One that fails to start is an error that gives its reason."""
        status = self.next_status(
            lambda status: values_of(status)["state"] == "active" or values_of(status)["last_error"]
        )
        if values_of(status)["state"] != "active":
            raise LiveError(f"{self._name}: {status.message}")
        return status

    def _call(self, service_type: Any, service: str, **fields: object) -> Any:
        request = service_type.Request(**fields)
        return self._session.call(service_type, f"{self._name}/{service}", request)
