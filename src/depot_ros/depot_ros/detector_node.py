"""The lifecycle node that every detector builds on."""

from __future__ import annotations

import math
import time
import traceback
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, ClassVar, Generic, Protocol, TypeVar

import cv2
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from visualization_msgs.msg import Marker

from depot_core.arrays import Array
from depot_core.errors import DepotError
from depot_core.frame_names import FramePool
from depot_core.inference import Model
from depot_core.node_settings import NodeSettings
from depot_core.placement import Placement, Situation, place
from depot_core.settings import DetectorSettings
from depot_ros import heartbeat, parameters
from depot_ros.camera_input import CameraInput
from depot_ros.diagnostics import DiagnosticsPublisher
from depot_ros.health import Health, Timing
from depot_ros.outputs import Outputs
from depot_ros.transform_listener import TransformListener
from depot_ros.worker import NewestOnlyWorker

Frame = TypeVar("Frame")
Result = TypeVar("Result")

# Short enough to take every frame of a real camera, since Humble can count only those taken.
_ABSORBED_SECONDS = 0.02
_LOG_THROTTLE_SECONDS = 5.0
_WARNING_THROTTLE_SECONDS = 1.0


class Pipeline(Protocol):
    """What a detector's pipeline offers to its node."""

    @property
    def model(self) -> Model: ...
    @property
    def settings(self) -> DetectorSettings: ...
    def warm_up(self) -> None: ...
    def process(self, frame: Any) -> Any: ...


@dataclass(frozen=True)
class _Setup:
    """Replaced whole, so that no frame sees half of a change."""

    pipeline: Pipeline
    detector_settings: DetectorSettings
    settings: NodeSettings
    frames: FramePool


@dataclass(frozen=True)
class _Job(Generic[Frame]):
    message: Any
    camera: CameraInput[Frame]
    received_at: float


class DetectorNode(LifecycleNode, ABC, Generic[Frame, Result]):
    """Owns the lifecycle, parameters, input, TF and diagnostics; a subclass fills in the rest.

    Spin it on a single-threaded executor: Humble's multi-threaded one can crash when a
    subscription is destroyed. Frames are processed on a worker, so services always answer.
    """

    settings_kind: ClassVar[type[DetectorSettings]]
    method: ClassVar[str]
    classes: ClassVar[tuple[str, ...]]
    frame_stem: ClassVar[str]
    """TF frames are named `<frame_stem>_<number>`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.outputs = Outputs(self)
        self._setup: _Setup | None = None
        self._camera: CameraInput[Frame] | None = None
        self._worker: NewestOnlyWorker[_Job[Frame]] | None = None
        self._camera_frame = ""
        self._lasting_warnings: tuple[str, ...] = ()
        self._absorbed_until = -math.inf
        self._health = Health()
        self._heartbeat = heartbeat.Heartbeat(self)
        self._diagnostics = DiagnosticsPublisher(self, self._diagnostic_values)
        self._transforms = TransformListener(self, self._is_own_frame)
        parameters.declare(self, (NodeSettings, self.settings_kind))
        self.add_on_set_parameters_callback(self._change_parameters)
        change_state = next(service for service in self.services if service.srv_type is ChangeState)
        change_state.callback = partial(self._change_state_or_refuse, change_state.callback)
        # On the steady clock, since a silent camera must show even when /clock has stopped too.
        self.steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(heartbeat.PERIOD_SECONDS, self._tick, clock=self.steady)
        self._absorbed_timer = self.create_timer(
            _ABSORBED_SECONDS, self._listen_again, clock=self.steady
        )

    @abstractmethod
    def make_pipeline(self, settings: Any) -> Pipeline:
        """Load the model."""

    @abstractmethod
    def open_camera(self, receive: Callable[[Any], None]) -> CameraInput[Frame]:
        """Subscribe, with each frame's message going to `receive`."""

    @abstractmethod
    def process(self, pipeline: Any, frame: Frame, situation: Situation) -> Result:
        """Run the pipeline and follow what it finds. Runs on the worker, as do those below."""

    @abstractmethod
    def publish(self, result: Result, placement: Placement, frames: FramePool) -> None:
        """Publish one frame's result, even an empty one."""

    @abstractmethod
    def markers(self, result: Result, placement: Placement) -> list[Marker]:
        """The result as shapes in the placement's anchor frame."""

    @abstractmethod
    def draw(self, frame: Frame, result: Result) -> Array:
        """The result on the frame, as a BGR picture."""

    @abstractmethod
    def start_work(self) -> None:
        """On activation, before the first frame."""

    @abstractmethod
    def stop_work(self) -> None:
        """On deactivation, after the last frame."""

    def pipeline_settings(self, settings: Any) -> DetectorSettings:
        """The part of the settings that a pipeline is made from. Others change with no reload."""
        whole: DetectorSettings = settings
        return whole

    def adopt(self, settings: Any, frames: FramePool) -> None:
        """The last step of a configure or a change. Raise, with nothing changed, to refuse it."""

    def warnings(self, _: Result, /) -> tuple[str, ...]:
        """What diagnostics should say of one frame's result."""
        return ()

    def lasting_warnings(self) -> tuple[str, ...]:
        """What diagnostics should say whether or not frames come."""
        return ()

    def figures(self) -> dict[str, str]:
        """A detector's own keys in diagnostics."""
        return {}

    def now(self) -> float:
        """Seconds on the ROS clock."""
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def is_absorbed(self) -> bool:
        """Whether the worker has only just been given a frame, and is best left alone."""
        is_busy = self._worker is not None and self._worker.is_busy()
        return is_busy and time.monotonic() < self._absorbed_until

    def start_if_asked(self) -> None:
        """Humble's launch cannot drive a lifecycle by itself, so the node does."""
        if self.get_parameter("autostart").value is False:
            self.get_logger().info("Waiting to be configured, since autostart is false")
        elif self.trigger_configure() == TransitionCallbackReturn.SUCCESS:
            self.trigger_activate()

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._transition("configure", self._configure)

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._transition("activate", self._activate)

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._transition("deactivate", self._deactivate)

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._transition("clean up", self._release)

    def on_shutdown(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._transition("shut down", self._release)

    def destroy_node(self) -> None:
        self._release()
        super().destroy_node()

    def _transition(self, verb: str, action: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            action()
        except Exception as error:  # noqa: BLE001 - rclpy would swallow it without a word.
            self.get_logger().error(f"Cannot {verb}: {_for_log(error)}")
            self._health.fail(f"cannot {verb}: {_in_brief(error)}")
            return TransitionCallbackReturn.FAILURE
        self._health.start_afresh()
        return TransitionCallbackReturn.SUCCESS

    def _change_state_or_refuse(
        self, change_state: Callable[[Any, Any], Any], request: Any, response: Any
    ) -> Any:
        try:
            return change_state(request, response)
        except RuntimeError:  # rclpy lets this one end the process.
            self.get_logger().warning(
                f"Refused transition {request.transition.id}: not allowed while {self._state()}"
            )
            response.success = False
            return response

    def _state(self) -> str:
        return str(self._state_machine.current_state[1])

    def _configure(self) -> None:
        settings = parameters.read(self, NodeSettings)
        self._apply(parameters.read(self, self.settings_kind), settings)

    def _activate(self) -> None:
        self.start_work()
        self._camera = self.open_camera(self._receive)
        self._worker = NewestOnlyWorker(self._work, self._listen_again)
        self._heartbeat.start()

    def _deactivate(self) -> None:
        if self._camera is None or self._worker is None or self._setup is None:
            return
        self._heartbeat.stop()
        self._camera.close()
        if not self._worker.stop(self._setup.settings.worker_timeout):
            self.get_logger().error("Abandoned a frame that did not finish")
        self._camera = self._worker = None
        self.stop_work()
        self.outputs.clear_markers()

    def _release(self) -> None:
        self._deactivate()
        self._setup = None

    def _load(self, settings: DetectorSettings) -> Pipeline:
        pipeline = self.make_pipeline(settings)
        pipeline.warm_up()
        model = pipeline.model
        self.get_logger().info(
            f"Inference runs on {model.provider}, with {model.path} ({model.sha256[:12]})"
        )
        if settings.provider not in ("auto", model.provider):
            self.get_logger().warning(f"The provider {settings.provider} is not available")
        return pipeline

    def _apply(self, detector_settings: DetectorSettings, settings: NodeSettings) -> None:
        wanted = self.pipeline_settings(detector_settings)
        pipeline = self._setup.pipeline if self._setup else None
        if pipeline is None or pipeline.settings != wanted:
            pipeline = self._load(wanted)
        frames = FramePool(settings.tf_prefix + self.frame_stem)
        self.adopt(detector_settings, frames)
        cv2.setNumThreads(detector_settings.threads)
        self._setup = _Setup(pipeline, detector_settings, settings, frames)
        self.outputs.describe(
            self.method, pipeline.model, self.classes, pipeline.settings.min_score
        )

    def _change_parameters(self, changed: list[Parameter]) -> SetParametersResult:
        """Checks and applies in one go, since Humble has no callback after a change."""
        values = {parameter.name: parameter.value for parameter in changed}
        try:
            node_changes = parameters.changes_to(NodeSettings, values)
            detector_changes = parameters.changes_to(self.settings_kind, values)
            if self._setup is not None:
                self._apply(
                    self._setup.detector_settings.updated(detector_changes),
                    self._setup.settings.updated(node_changes),
                )
        except Exception as error:  # noqa: BLE001 - the old settings must stay in force.
            self.get_logger().warning(f"Refused a parameter change: {_for_log(error)}")
            return SetParametersResult(successful=False, reason=_in_brief(error))
        return SetParametersResult(successful=True)

    def _is_own_frame(self, name: str) -> bool:
        return self._setup is not None and name in self._setup.frames

    def _receive(self, message: Any) -> None:
        if self._camera is not None and self._worker is not None:
            self._camera_frame = message.header.frame_id
            now = time.monotonic()
            self._absorbed_until = now + _ABSORBED_SECONDS
            self._absorbed_timer.reset()
            skipped = sum(topic.skipped for topic in self._camera.frame_topics)
            replaced = self._worker.offer(_Job(message, self._camera, now))
            self._health.frame_received(skipped + replaced)

    def _listen_again(self) -> None:
        self._absorbed_timer.cancel()
        if self.executor is not None:
            self.executor.wake()

    def _work(self, job: _Job[Frame]) -> None:
        assert self._setup is not None, "only a configured node has a worker"
        try:
            self._process(job, self._setup)
        except Exception as error:  # noqa: BLE001 - the next frame may be fine.
            # Nothing is published: an empty result would say that the view is empty.
            self._health.frame_failed(_in_brief(error))
            self.get_logger().error(
                f"Skipped a frame: {_for_log(error)}", throttle_duration_sec=_LOG_THROTTLE_SECONDS
            )

    def _process(self, job: _Job[Frame], setup: _Setup) -> None:
        tree, wait_for = self._transforms.tree, self._transforms.wait_for
        locate = partial(place, transforms=tree, settings=setup.settings, wait_for=wait_for)
        frame, placement = job.camera.decode(job.message, setup.pipeline.settings, locate)
        started = time.monotonic()
        result = self.process(
            setup.pipeline, frame, Situation(placement, tree, setup.settings, self.now())
        )
        pipeline_seconds = time.monotonic() - started
        if job.camera is not self._camera:
            return  # It hung, and was abandoned at a deactivation.
        self.publish(result, placement, setup.frames)
        timing = Timing(job.received_at, time.monotonic(), pipeline_seconds)
        self._health.frame_processed(timing, placement.warnings + self.warnings(result))
        lifetime = setup.settings.camera_timeout
        self.outputs.markers(placement, lambda: self.markers(result, placement), lifetime)
        self.outputs.debug_image(placement.header, lambda: self.draw(frame, result))

    def _tick(self) -> None:
        topics, timeout = [], 0.0
        if self._camera is not None and self._worker is not None and self._setup is not None:
            limit = self._setup.settings.worker_timeout
            if self._worker.seconds_on_item() > limit:
                self._health.fail(f"processing hangs: one frame has taken over {limit:g} s")
            else:
                self._heartbeat.beat()
            self._camera.follow()
            topics = [topic.name for topic in self._camera.frame_topics]
            timeout = self._setup.settings.camera_timeout
        warnings = self.lasting_warnings()
        for warning in (new for new in warnings if new not in self._lasting_warnings):
            self.get_logger().warning(warning, throttle_duration_sec=_WARNING_THROTTLE_SECONDS)
        self._lasting_warnings = warnings
        level, reason = self._health.summary(topics, timeout, warnings)
        self._diagnostics.update(level, reason, self._camera_frame)

    def _diagnostic_values(self) -> dict[str, str]:
        model = self._setup.pipeline.model if self._setup else None
        return {
            "state": self._state(),
            "provider": model.provider if model else "",
            "model_sha256": model.sha256 if model else "",
            **self._health.figures(),
            **self.figures(),
        }


def _in_brief(error: Exception) -> str:
    return str(error) if isinstance(error, DepotError) else repr(error)


def _for_log(error: Exception) -> str:
    """An expected fault explains itself; a bug needs its traceback."""
    return str(error) if isinstance(error, DepotError) else traceback.format_exc()
