"""Depth and brightness of a world, by compiled ray casting."""

from __future__ import annotations

import math

import numpy as np
from numba import njit

from depot_core.arrays import Array
from depot_core.pinhole import Pinhole
from depot_sim.world import BOX, CYLINDER, World

NEAREST = 0.05
MISS = 1e6


def cast(
    world: World, camera: Pinhole, camera_pose: Array, samples: int
) -> tuple[Array, Array, Array]:
    """Depth (0 for a miss), shade and solid number of several rays a pixel: (samples, h, w) each.

    Shade is albedo times the cosine of incidence. No two rays of a pixel share a row or a column,
    so `samples` rays resolve upright and level edges alike to 1/`samples` of a pixel.
    """
    from_world = np.linalg.inv(camera_pose)
    solids = np.concatenate([solids for _, solids in world.parts])
    poses = from_world @ np.array([where for where, _ in world.parts])
    poses = np.repeat(poses, [len(solids) for _, solids in world.parts], axis=0)
    centres = (solids[:, 0:6:2] + solids[:, 1:6:2]) / 2
    halves = np.maximum(np.abs(solids[:, 1:6:2] - solids[:, 0:6:2]) / 2, 1e-4)
    axes = poses[:, :3, :3]
    centres = (axes @ centres[:, :, None])[:, :, 0] + poses[:, :3, 3]
    # Each solid is the unit cube, cylinder or ball in a space of its own.
    to_unit = axes.transpose(0, 2, 1) / halves[:, :, None]
    eyes = -(to_unit @ centres[:, :, None])[:, :, 0]
    windows = _windows(centres, axes * halves[:, None, :], camera)

    columns = np.arange(samples)
    step = next(k for k in range(round(samples**0.5), samples + 2) if math.gcd(k, samples) == 1)
    offsets = (np.stack([columns, (columns * step + 1) % samples]) + 0.5) / samples - 0.5
    xs = (np.arange(camera.width) + offsets[0, :, None] - camera.cx) / camera.fx
    ys = (np.arange(camera.height) + offsets[1, :, None] - camera.cy) / camera.fy
    shape = (samples, camera.height, camera.width)
    depth, owner = np.full(shape, MISS, np.float32), np.zeros(shape, np.int16)
    shade = np.zeros(shape, np.float32)
    materials = np.ascontiguousarray(solids[:, 6:])
    to_unit = np.ascontiguousarray(to_unit)
    _trace(to_unit, eyes, materials, windows, xs, ys, depth, owner)
    _shade(to_unit, eyes, materials, xs, ys, depth, owner, shade)
    return depth, shade, owner


def _windows(centres: Array, half_axes: Array, camera: Pinhole) -> Array:
    """The pixel window (x0, y0, x1, y1) that holds each solid; empty for those behind the lens."""
    signs = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    corners = centres[:, None] + signs @ half_axes.transpose(0, 2, 1)
    behind = corners[..., 2] < NEAREST
    corners[..., 2] = np.maximum(corners[..., 2], NEAREST)
    pixels = camera.project(corners)
    size = (camera.width, camera.height)
    windows = np.hstack([pixels.min(1) - 1, pixels.max(1) + 2]).clip(0, size * 2).astype(np.int64)
    windows[behind.any(1)] = (0, 0, *size)
    windows[behind.all(1)] = 0
    return windows


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _slab(eye: float, ray: float) -> tuple[float, float]:
    """Where a ray enters and leaves the layer from -1 to 1."""
    scale = 1 / (ray + 1e-12)
    return -eye * scale - abs(scale), -eye * scale + abs(scale)


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _round(a: float, b: float, c: float) -> tuple[float, float]:
    """Where a ray enters and leaves a round solid: the roots of a t^2 + 2 b t + c."""
    root = b * b - a * c
    if root <= 0:
        return MISS, 0.0
    return (-b - math.sqrt(root)) / a, (-b + math.sqrt(root)) / a


@njit(cache=True, fastmath=True, error_model="numpy")
def _trace(
    to_unit: Array,
    eyes: Array,
    materials: Array,
    windows: Array,
    xs: Array,
    ys: Array,
    depth: Array,
    owner: Array,
) -> None:
    for solid in range(len(eyes)):
        m, (ex, ey, ez) = to_unit[solid], eyes[solid]
        mx, my, mz = m[0, 0], m[1, 0], m[2, 0]
        shape, opacity = materials[solid, 0], materials[solid, 2]
        left, top, right, bottom = windows[solid]
        for sample in range(len(xs)):
            row_xs = xs[sample, left:right]
            for v in range(top, bottom):
                y = ys[sample, v]
                bx, by, bz = m[0, 1] * y + m[0, 2], m[1, 1] * y + m[1, 2], m[2, 1] * y + m[2, 2]
                row, owners = depth[sample, v, left:right], owner[sample, v, left:right]
                if shape == BOX and opacity == 1:
                    # Nearly every solid takes this loop, which has no branch and so vectorises.
                    for u in range(len(row)):
                        x = row_xs[u]
                        in_x, out_x = _slab(ex, mx * x + bx)
                        in_y, out_y = _slab(ey, my * x + by)
                        in_z, out_z = _slab(ez, mz * x + bz)
                        enter, leave = max(in_x, in_y, in_z), min(out_x, out_y, out_z)
                        hit = (enter > NEAREST) & (enter < leave) & (enter < row[u])
                        row[u] = enter if hit else row[u]
                        owners[u] = solid if hit else owners[u]
                    continue
                for u in range(len(row)):
                    x = row_xs[u]
                    dx, dy, dz = mx * x + bx, my * x + by, mz * x + bz
                    a, b, c = dx * dx + dy * dy, ex * dx + ey * dy, ex * ex + ey * ey - 1
                    enter, leave = _slab(ez, dz)
                    if shape == BOX:
                        (in_x, out_x), (in_y, out_y) = _slab(ex, dx), _slab(ey, dy)
                        enter, leave = max(enter, in_x, in_y), min(leave, out_x, out_y)
                    elif shape == CYLINDER:
                        in_round, out_round = _round(a, b, c)
                        enter, leave = max(enter, in_round), min(leave, out_round)
                    else:
                        enter, leave = _round(a + dz * dz, b + ez * dz, c + ez * ez)
                    if NEAREST < enter < min(leave, row[u]):
                        # Film returns light only along its wrinkles.
                        wrinkle = math.sin(9 * (ey + enter * dy) + 5 * math.sin(23 * enter * dz))
                        if opacity == 1 or wrinkle > math.cos(math.pi * opacity):
                            row[u], owners[u] = enter, solid


@njit(cache=True, fastmath=True, error_model="numpy")
def _shade(
    to_unit: Array,
    eyes: Array,
    materials: Array,
    xs: Array,
    ys: Array,
    depth: Array,
    owner: Array,
    shade: Array,
) -> None:
    m = to_unit
    for sample in range(depth.shape[0]):
        for v in range(depth.shape[1]):
            for u in range(depth.shape[2]):
                z, s = depth[sample, v, u], owner[sample, v, u]
                if z >= MISS:
                    depth[sample, v, u] = 0
                    continue
                x, y = xs[sample, u], ys[sample, v]
                px = eyes[s, 0] + z * (m[s, 0, 0] * x + m[s, 0, 1] * y + m[s, 0, 2])
                py = eyes[s, 1] + z * (m[s, 1, 0] * x + m[s, 1, 1] * y + m[s, 1, 2])
                pz = eyes[s, 2] + z * (m[s, 2, 0] * x + m[s, 2, 1] * y + m[s, 2, 2])
                # Turn the point into the normal there, in the solid's own space.
                if materials[s, 0] == BOX:
                    top = max(abs(px), abs(py), abs(pz))
                    px, py, pz = px * (abs(px) == top), py * (abs(py) == top), pz * (abs(pz) == top)
                elif materials[s, 0] == CYLINDER:
                    cap = pz * pz > px * px + py * py
                    px, py, pz = px * (not cap), py * (not cap), pz * cap
                nx = px * m[s, 0, 0] + py * m[s, 1, 0] + pz * m[s, 2, 0]
                ny = px * m[s, 0, 1] + py * m[s, 1, 1] + pz * m[s, 2, 1]
                nz = px * m[s, 0, 2] + py * m[s, 1, 2] + pz * m[s, 2, 2]
                lengths = math.sqrt((nx * nx + ny * ny + nz * nz) * (x * x + y * y + 1))
                shade[sample, v, u] = materials[s, 1] * abs(nx * x + ny * y + nz) / lengths
