"""What a depth camera makes of the ideal rays: mixed pixels, noise, multipath and holes."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.pinhole import Pinhole
from depot_sim.world import Random


@dataclass(frozen=True)
class Sensor:
    """The defaults are a good ToF camera: 3 mm of range noise at 1 m, and 7 mm at 3 m."""

    rays_per_pixel: int = 8
    brightness_weight: float = 1.0
    """A pixel averages its rays weighted by their light to this power; 0 is a plain mean."""
    blur: float = 0.0
    """The lens's spread in pixels."""
    flying: float = 0.0
    """The chance that a pixel at a depth step lands anywhere along that step."""
    edge_holes: float = 0.0
    """The chance that a pixel at a depth step returns nothing."""
    overshoot: float = 0.0
    """Metres by which the rim of a near surface reads nearer still."""
    noise: float = 1.0
    noise_grain: float = 0.0
    """The width in pixels over which noise is shared."""
    multipath: float = 0.0
    """Metres by which concave corners read long."""
    scatter: float = 0.0
    """The share of light that the lens spreads far, which pulls dim surfaces to bright ones."""
    warp: float = 0.0
    """Metres of slow error across the picture."""
    surface_bias: float = 0.0
    """Metres of error that each surface has by its own reflectivity."""
    blobs: int = 0
    """Round patches of wrong depth, as from dust on the lens."""
    dimmest: float = 0.0
    """Less light than this returns nothing. A white wall at 1 m gives 1."""
    reach: float = 10.0
    speckle: float = 0.0
    """The share of pixels lost at random."""


def random_sensor(rng: Random, rays_per_pixel: int, fine: bool = False) -> Sensor:
    """Anything from an ideal depth buffer to a cheap camera in a bad room.

    A `fine` camera has so many pixels that its blur and noise span several.
    """
    harsh = rng.random() < 0.5

    def sometimes(chance: float, low: float, high: float) -> float:
        return rng.uniform(low, high) if rng.random() < chance else 0.0

    return Sensor(
        rays_per_pixel=1 if rng.random() < 0.25 else rays_per_pixel,
        brightness_weight=rng.choice((0, rng.uniform(0, 1), 1)),
        blur=sometimes(0.4 * harsh + 0.1, 0.3, 1.5 if fine else 0.8),
        flying=sometimes(0.25, 0.1, 0.9),
        edge_holes=min(sometimes(0.25, 0.1, 1.3), 1),
        overshoot=sometimes(0.3 * harsh, 0.01, 0.12),
        noise=0.7 * 8 ** rng.random() if harsh else rng.uniform(0.1, 1.4),
        noise_grain=sometimes(0.5 * harsh, 0.5, 2.5 if fine else 1.2),
        multipath=sometimes(0.7 * harsh, 0.005, 0.07),
        scatter=sometimes(0.5 * harsh, 0.005, 0.1),
        warp=sometimes(0.6 * harsh, 0.003, 0.035),
        surface_bias=sometimes(0.4 * harsh, 0.001, 0.012),
        blobs=int(sometimes(0.2 * harsh, 1, 25)),
        dimmest=sometimes(0.55, 0.002, 0.03),
        reach=rng.uniform(3.5, 14),
        speckle=sometimes(0.25, 0, 0.04),
    )


def measure(
    rng: Random, sensor: Sensor, camera: Pinhole, depth: Array, shade: Array, owner: Array
) -> Array:
    """One depth image, in float32 metres with 0 for no return, from the rays of `raycast.cast`."""
    if sensor.surface_bias:
        bias = rng.normal(0, sensor.surface_bias, int(owner.max()) + 1).astype(np.float32)
        depth = (depth + bias[owner]) * (depth > 0)
    light = (shade + 0.01) * (depth > 0) / (depth * depth + 1e-6)
    weight = (
        light if sensor.brightness_weight == 1 else (depth > 0) * light**sensor.brightness_weight
    )
    sums = np.stack([(weight * depth).mean(0), weight.mean(0), light.mean(0)], -1)
    covered = (depth > 0).mean(0) >= 0.5
    if sensor.blur:
        sums = cv2.GaussianBlur(sums, (0, 0), sensor.blur)
    if sensor.scatter:
        sums += sensor.scatter * _spread(sums, camera.fx * 0.06)
    z = sums[..., 0] / np.maximum(sums[..., 1], 1e-9)
    valid = covered & (z < sensor.reach)
    if sensor.dimmest:
        valid &= sums[..., 2] > sensor.dimmest * (1 + 0.2 * _field(rng, z.shape, 2.6))
    if sensor.speckle:
        valid &= rng.random(z.shape, np.float32) > sensor.speckle
    z, valid = _spoil_steps(rng, sensor, z, valid, covered)
    z = _distort(rng, sensor, camera, z, valid)
    z, valid = _add_blobs(rng, sensor.blobs, camera, z, valid)

    across = ((np.arange(camera.width) - camera.cx) / camera.fx).astype(np.float32)
    down = ((np.arange(camera.height) - camera.cy) / camera.fy).astype(np.float32)
    range_per_z = np.sqrt(1 + across**2 + down[:, None] ** 2)
    range_noise = sensor.noise * (0.001 + 0.002 * z * range_per_z)
    z = z + range_noise / range_per_z * _field(rng, z.shape, sensor.noise_grain)
    return np.where(valid & (z > 0.1), np.round(z, 3), 0).astype(np.float32)


def _spoil_steps(
    rng: Random, sensor: Sensor, z: Array, valid: Array, covered: Array
) -> tuple[Array, Array]:
    if not (sensor.flying or sensor.edge_holes or sensor.overshoot):
        return z, valid
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    near, far = cv2.erode(np.where(covered, z, 99).astype(np.float32), cross), cv2.dilate(z, cross)
    step = far - near > rng.uniform(0.03, 0.1) * (1 + z)
    chance = rng.random((3, *z.shape), np.float32)
    z = np.where(step & (chance[0] < sensor.flying), near + chance[1] * (far - near), z)
    if sensor.overshoot:
        rim = (z - near < 0.05) & ((far - z > 0.2) | (cv2.erode(valid.view(np.uint8), cross) == 0))
        z = z - sensor.overshoot * cv2.blur(rim * chance[1], (3, 3)) * 3
    return z, valid & ~(step & (chance[2] < sensor.edge_holes))


def _distort(rng: Random, sensor: Sensor, camera: Pinhole, z: Array, valid: Array) -> Array:
    if sensor.multipath:
        # Light bounces between surfaces that face each other, so hollows read too deep.
        nearness = (valid / np.maximum(z, 0.1)).astype(np.float32)
        sums = _spread(np.dstack([nearness, valid.astype(np.float32)]), camera.fx * 0.04)
        hollow = z - sums[..., 1] / np.maximum(sums[..., 0], 1e-6)
        z = z + sensor.multipath * (0.5 + 0.5 * np.tanh(hollow / 0.08))
    if sensor.warp:
        z = z + sensor.warp * _field(rng, z.shape, camera.fx * rng.uniform(0.05, 0.2))
    return z


def _add_blobs(
    rng: Random, count: int, camera: Pinhole, z: Array, valid: Array
) -> tuple[Array, Array]:
    if not count:
        return z, valid
    error: Array = np.zeros(z.shape, np.float32)
    for _ in range(count):
        centre = (int(rng.integers(camera.width)), int(rng.integers(camera.height)))
        radius = int(camera.fx * rng.uniform(0.01, 0.07))
        cv2.circle(error, centre, radius, float(rng.exponential(0.12)), -1)
    error = cv2.GaussianBlur(error, (5, 5), 1.2)
    return np.where(valid, z * np.exp(-error), 0.4), valid | (error > 0.15)


def _spread(image: Array, radius: float) -> Array:
    size = (2 * int(radius) + 1,) * 2
    return cv2.blur(cv2.blur(image, size), size)


def _field(rng: Random, shape: tuple[int, ...], grain: float) -> Array:
    """Unit Gaussian noise that is smooth over about `grain` pixels."""
    if grain > 2.5:
        coarse = rng.standard_normal((int(shape[0] / grain / 2) + 2, int(shape[1] / grain / 2) + 2))
        return cv2.resize(coarse.astype(np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
    field: Array = rng.standard_normal(shape, np.float32)
    if grain:
        field = cv2.GaussianBlur(field, (0, 0), grain)
        field = field / np.float32(field.std())
    return field
