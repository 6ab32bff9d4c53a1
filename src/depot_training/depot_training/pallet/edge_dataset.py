"""The edge locator's examples: scans of simulated faces, from corners as rough as a detector's."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from depot_core.arrays import Array
from depot_core.pinhole import Pinhole
from depot_sim.cameras import random_camera
from depot_sim.scenes import random_scene
from depot_sim.sensor import random_sensor
from depot_sim.shot import Face, Shot, shoot
from depot_sim.world import Random, World
from depot_training.pallet.dataset import random_conditions
from depot_training.shards import Example, stack
from pallet_perception.face.edges import IS_UPRIGHT, OUTWARD, scan_edges
from pallet_perception.face.sampling import NotAFace, Plane
from pallet_perception.face.sketch import Sketch, sketch_face

SCANS_PER_SCENE = 3
_WIDEST_WINDOW = 330


def edge_example(rng: Random) -> Example:
    """Several scans of the faces in one scene, with each edge's true offset."""
    while True:
        shot, detector_pixel = _shoot_subject(rng)
        faces = [
            face
            for face in (shot.faces if shot else ())
            if face.in_view > 0.7 and face.visible > 0.5 and face.view_degrees < 60
        ]
        if shot is None or not faces:
            continue
        scans = []
        for index in rng.integers(len(faces), size=SCANS_PER_SCENE + 2):
            try:
                scans.append(_scan(rng, shot, faces[index], detector_pixel))
            except NotAFace:
                continue
            if len(scans) == SCANS_PER_SCENE:
                return stack(scans)


def _shoot_subject(rng: Random) -> tuple[Shot | None, float]:
    """Only the part of the picture around the subject, and a detector's pixel in its pixels."""
    camera = random_camera(rng)
    conditions = replace(random_conditions(rng), no_pallet=0, worn=0.25)
    world, camera_pose = random_scene(rng, camera, conditions)
    window = _window(world, camera, camera_pose)
    # Wide windows cost much and teach little: their edges are sampled as coarsely as any.
    if window is None or rng.random() > (_WIDEST_WINDOW / window.width) ** 2:
        return None, 0
    sensor = random_sensor(rng, 4, fine=True) if camera.width > 400 else random_sensor(rng, 8)
    return shoot(rng, world, window, camera_pose, sensor), max(camera.width / 192, 1)


def _window(world: World, camera: Pinhole, camera_pose: Array) -> Pinhole | None:
    face = world.faces[0]
    side, top = face.layout.width / 2 + 0.15, face.layout.height + 0.12
    corners = np.array([[0, y, z, 1] for y in (-side, side) for z in (-0.12, top)])
    points = (corners @ (np.linalg.inv(camera_pose) @ face.pose).T)[:, :3]
    if points[:, 2].min() < 0.1:
        return None
    pixels, size = camera.project(points), (camera.width, camera.height)
    low, high = (pixels.min(0) - 6).clip(0, size).astype(int), (pixels.max(0) + 6).clip(0, size)
    width, height = (high - low).astype(int).tolist()
    return (
        camera.cropped(int(low[0]), int(low[1]), width, height) if min(width, height) > 8 else None
    )


def _scan(rng: Random, shot: Shot, face: Face, detector_pixel: float) -> Example:
    width = np.ptp(face.corners[:, 0])
    height = (face.corners[2:, 1] - face.corners[:2, 1]).mean()
    error = (np.array([0.012 * width, 0.04 * height]) + 0.3 * detector_pixel) * rng.uniform(
        0.3, 1.5
    )
    corners = face.corners + error * rng.normal(0, 0.5, (4, 2))
    corners[:, 0] += error[0] * rng.normal(0, 0.8, 2)[[0, 1, 1, 0]]
    corners[:, 1] += error[1] * rng.normal(0, 0.8, 2)[[0, 0, 1, 1]]
    frame = shot.frame(with_up=rng.random() < 0.3)
    sketch = sketch_face(frame, corners)
    scan = scan_edges(frame, sketch)
    offsets = [_true_offsets(face, sketch.plane, scan.centres), _true_lean(face, sketch)]
    samples = scan.samples.clip(-100, 100).astype(np.float16)
    return {
        "samples": samples,
        "context": scan.context,
        "offsets": np.concatenate(offsets, dtype=np.float32),
    }


def _true_lean(face: Face, sketch: Sketch) -> Array:
    """Where the true plane lies behind the sketched one; see `Edges.lean`."""
    plane, normal = sketch.plane, face.rotation[:, 0]
    places = np.array([[0, 0.5], [plane.half_width, 0.5], [0, 1]]) * (1, sketch.height)
    middle, left, top = (face.position - plane.points(places)) @ normal
    lean: Array = np.array([middle, left - middle, top - middle]) / (plane.rotation[:, 0] @ normal)
    return lean.clip(-1, 1)


def _true_offsets(face: Face, plane: Plane, centres: Array) -> Array:
    """How far outward each sketched edge must move for its ray to meet the true edge."""
    layout = face.layout
    uprights = np.ravel(layout.block_spans)[::-1]
    levels = np.repeat([0, layout.height, layout.pocket_bottom, layout.pocket_top], [3, 3, 2, 4])
    truth = np.concatenate([uprights, levels])
    outward = np.where(IS_UPRIGHT[:, None], (1, 0), (0, 1)) * OUTWARD[:, None]

    def miss(offsets: Array) -> Array:
        rays, normal = plane.points(centres + outward * offsets[:, None]), face.rotation[:, 0]
        hits = rays * (face.position @ normal / (rays @ normal))[:, None]
        _, y, z = ((hits - face.position) @ face.rotation).T
        missed: Array = np.where(IS_UPRIGHT, y, z) - truth
        return missed

    offsets = np.zeros(len(truth))
    for _ in range(2):  # Newton's method
        missed = miss(offsets)
        offsets -= missed * 1e-4 / (miss(offsets + 1e-4) - missed)
    return np.nan_to_num(offsets).clip(-1, 1)
