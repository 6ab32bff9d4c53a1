import numpy as np
from depot_msgs.msg import Pocket
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray, Detection3DArray, LabelInfo, VisionInfo
from visualization_msgs.msg import Marker, MarkerArray

from depot_core.calibration import Calibration
from depot_core.depth_input import frame_from_array
from depot_core.transforms import matrix_of, rigid_transform
from depot_ros import qos
from depot_ros.live.remote import values_of
from depot_ros.messages import bgr_pixels
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.settings import PalletSettings


def test_every_topic_carries_what_the_pipeline_found(active):
    settings = PalletSettings()
    frame = frame_from_array(active.pixels, Calibration(active.shot.camera), settings)
    expected = PalletPipeline(settings).process(frame).pallets
    flat = active.ask(answers=active.node.listen(Detection2DArray, "detections"))
    solid = active.ask(answers=active.node.listen(Detection3DArray, "detections_3d"))
    answer = active.ask()
    active.assert_finds_both(answer)
    assert {array.header.frame_id for array in (flat, solid, answer)} == {active.camera.frame_id}
    for rank, pallet in enumerate(expected):
        in_2d, in_3d, full = flat.detections[rank], solid.detections[rank], answer.pallets[rank]
        assert in_2d.id == in_3d.id == full.id == str(rank)
        assert in_2d.results[0].hypothesis.class_id == "pallet"
        assert in_3d.results[0].pose == full.pose
        centre, size = in_2d.bbox.center.position, np.array([in_2d.bbox.size_x, in_2d.bbox.size_y])
        corners = np.array([centre.x, centre.y]) + np.outer([-0.5, 0.5], size)
        np.testing.assert_allclose(corners.ravel(), pallet.bbox, atol=1e-3)
        origin = rigid_transform(pallet.rotation, pallet.position)
        np.testing.assert_allclose(active.poses(answer)[rank], origin, atol=1e-6)
        np.testing.assert_allclose(full.pose.covariance, pallet.covariance.ravel(), atol=1e-12)
        np.testing.assert_allclose(full.block_widths, np.array(pallet.blocks, float))
        assert full.pallet_type == (pallet.pallet_type or "")
        states = {True: Pocket.CLEAR, False: Pocket.BLOCKED, None: Pocket.NOT_SEEN}
        assert [(pocket.state, pocket.y, pocket.width) for pocket in full.pockets] == [
            (states[pocket.clear], pocket.y, pocket.width) for pocket in pallet.pockets
        ]
        box = in_3d.bbox
        offset = np.linalg.solve(origin, matrix_of(box.center.position, box.center.orientation))
        np.testing.assert_allclose(offset[:3, 3], (box.size.x / 2, 0, box.size.z / 2), atol=0.01)
        assert abs(box.size.y - pallet.face_width) < 0.02


def test_an_empty_view_gives_empty_arrays_and_wipes_the_markers(active):
    markers = active.node.listen(MarkerArray, "markers")
    active.send_until(lambda: markers)
    wipe, *shapes = markers[-1].markers
    assert wipe.action == Marker.DELETEALL
    assert sum(shape.ns == "pockets" for shape in shapes) == 4
    assert len({shape.id for shape in shapes}) == len(shapes)
    assert all(shape.lifetime.sec or shape.lifetime.nanosec for shape in shapes)
    assert not active.ask(active.send_nothing_in_view).pallets
    for kind, topic in ((Detection2DArray, "detections"), (Detection3DArray, "detections_3d")):
        inbox = active.node.listen(kind, topic)
        assert not active.ask(active.send_nothing_in_view, inbox).detections
    active.session.wait(lambda: len(markers[-1].markers) == 1, "the markers to go")
    assert markers[-1].markers[0].action == Marker.DELETEALL


def test_the_debug_image_shows_the_result(active):
    pictures = active.node.listen(Image, "debug_image")
    with_pallets = bgr_pixels(active.ask(answers=pictures))
    without = bgr_pixels(active.ask(active.send_nothing_in_view, pictures))
    assert with_pallets.shape == without.shape
    assert with_pallets.std() > 10 + without.std()


def test_model_and_labels_reach_a_late_subscriber(active):
    assert active.node.set_parameters({"min_score": 0.75}).successful
    models = active.session.listen(VisionInfo, "pallet_perception/vision_info", qos.LATCHED)
    labels = active.session.listen(LabelInfo, "pallet_perception/label_info", qos.LATCHED)
    active.session.wait(lambda: models and labels, "the latched messages")
    assert models[0].database_location.endswith("/pallet_perception/label_info")
    assert [entry.class_name for entry in labels[0].class_map] == ["pallet"]
    assert labels[0].threshold == 0.75


def test_diagnostics_describe_the_work_and_notice_a_silent_camera(active):
    def is_ok(status):
        return status.level == DiagnosticStatus.OK and values_of(status)["latency_ms"]

    values = values_of(active.status_while(active.send_view_with_odometry, is_ok))
    assert values["provider"] == "cpu"
    assert values["model_sha256"] == PalletPipeline(PalletSettings()).model.sha256
    assert float(values["rate_hz"]) > 0
    assert float(values["latency_ms"]) > float(values["pipeline_ms"]) > 0
    silent = active.node.next_status(lambda status: status.level == DiagnosticStatus.ERROR)
    assert "the camera is silent" in silent.message
    assert f"{active.session.namespace}/depth" in silent.message
    active.status_while(active.send_view_with_odometry, is_ok)
