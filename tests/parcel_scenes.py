"""Simulated parcels in good light, in the one font that needs no installing."""

import math

import numpy as np

from depot_sim.parcels.camera import Conditions, photograph
from depot_sim.parcels.codes import shipped_carriers
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.label import print_label
from depot_sim.parcels.parcel import make_parcel
from depot_sim.parcels.scene import lay_by_label
from depot_sim.parcels.surfaces import belt_surface

CARRIERS = {carrier.name: carrier for carrier in shipped_carriers()}
GOOD_LIGHT = Conditions(blur=(0.5, 0.6), motion=0, gain=(0.9, 1.0), glare=0, noise=2)
PX_PER_MM = 4.0


def printed(carrier, seed=0, code=None):
    """With digits at least 4 mm high."""
    rng = np.random.default_rng(seed)
    while True:
        label = print_label(rng, Fonts.packaged(), PX_PER_MM, CARRIERS[carrier], code)
        if label.truth.line.height >= 4 * PX_PER_MM:
            return label


def photo_of(*placed, size=(1200, 1000), seed=0):
    """Each of `placed` is a label, its centre's x and y, and its degrees anticlockwise."""
    rng = np.random.default_rng(seed)
    image, truths = belt_surface(rng, *size), []
    for label, x, y, degrees in placed:
        parcel = make_parcel(rng, Fonts.packaged(), PX_PER_MM, [label], widest_margin=15)
        truths += lay_by_label(image, parcel, x, y, -math.radians(degrees))
    return photograph(rng, image, GOOD_LIGHT), *truths


def parcel_photo(carrier, seed=0, degrees=0, code=None):
    return photo_of((printed(carrier, seed, code), 600, 500, degrees), seed=seed)
