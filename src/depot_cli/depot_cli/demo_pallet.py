"""The pallet demo. This process is the camera and the judge; the node runs in another."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Sequence

import numpy as np
from depot_msgs.msg import Pallet, PalletArray, Pocket
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from depot_cli.output import report_progress
from depot_core.errors import DepotError
from depot_core.files import write_image
from depot_core.transforms import matrix_of
from depot_ros.live.camera import Camera, millimetres
from depot_ros.live.remote import RemoteNode, values_of
from depot_ros.live.session import open_session
from depot_ros.messages import bgr_pixels
from depot_sim.scoring import PoseError, pose_error
from depot_sim.shot import Shot
from depot_sim.showcase import approach
from pallet_perception.settings import PalletSettings

_STEPS = 6
_POCKET_WORDS = {Pocket.CLEAR: "clear", Pocket.BLOCKED: "blocked", Pocket.NOT_SEEN: "not seen"}
_ROW = "{:>5}  {:8}  {:>7}  {:>7}  {:>7}  {:>7}  {:>7}  {:18}  {}"


def run(picture: Path, assignments: Sequence[str]) -> None:
    defaults = PalletSettings()
    changed = asdict(defaults.assigned(assignments)).items() - asdict(defaults).items()
    errors: list[PoseError] = []
    with open_session() as session:
        report_progress("Starting the pallet node ...")
        session.start_node("pallet_perception.node", {"autostart": True, **dict(changed)})
        node, camera = RemoteNode(session, "pallet_perception"), Camera(session)
        answers = node.listen(PalletArray, "pallets")
        pictures = node.listen(Image, "debug_image")
        report_progress("Simulating a truck that nears two pallets ...")
        shots = list(approach(_STEPS))
        provider = values_of(node.wait_until_active())["provider"]
        report_progress(f"The node is active, with inference on {provider}.")
        _print_heading()
        for number, shot in enumerate(shots, 1):
            answer = camera.exchange(partial(_send, camera, shot), answers)
            errors += [_print_against_truth(number, shot, pallet) for pallet in answer.pallets]
        last_view = camera.exchange(partial(_send, camera, shots[-1]), pictures)
    write_image(picture, bgr_pixels(last_view))
    if not errors:
        raise DepotError(f"the node found no pallet; {picture} shows what it saw")
    _print_summary(errors)
    print(f"Picture: {picture}")


def _send(camera: Camera, shot: Shot, header: Header) -> None:
    camera.send_pose(header, "odom", shot.camera_pose)
    camera.send_depth(header, millimetres(shot.depth), shot.camera)


def _print_heading() -> None:
    print(f"{'':26}{' error against the truth ':-^34}")
    print(_ROW.format("frame", "TF", "away", "across", "range", "height", "yaw", "pockets", "type"))
    print(_ROW.format("", "", "m", "mm", "mm", "mm", "deg", "left, right", "").rstrip())


def _print_against_truth(number: int, shot: Shot, pallet: Pallet) -> PoseError:
    pose = matrix_of(pallet.pose.pose.position, pallet.pose.pose.orientation)
    position = pose[:3, 3]
    face = min(shot.faces, key=lambda face: float(np.linalg.norm(face.position - position)))
    error = pose_error(face, position, pose[:3, :3])
    shifts = [f"{1000 * metres:+.1f}" for metres in (error.across, error.range, error.height)]
    pockets = ", ".join(_POCKET_WORDS[pocket.state] for pocket in pallet.pockets)
    away, yaw = f"{np.linalg.norm(position):.3f}", f"{error.yaw:+.2f}"
    kind = pallet.pallet_type or "-"
    print(_ROW.format(number, pallet.tf_frame, away, *shifts, yaw, pockets, kind), flush=True)
    return error


def _print_summary(errors: list[PoseError]) -> None:
    across, along, height, yaw = np.abs(
        [(error.across, error.range, error.height, error.yaw) for error in errors]
    ).max(axis=0)
    print(
        f"\n{len(errors)} poses in {_STEPS} frames. Worst errors: {1000 * across:.1f} mm across, "
        f"{1000 * along:.1f} mm in range, {1000 * height:.1f} mm in height, {yaw:.2f} deg in yaw."
    )
