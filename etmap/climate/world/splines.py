"""The world climate's coefficients, and the file that holds them.

Each field, in each month, is

    level(place) + lapse(place) × height + marine(place) × coast(place) + detail(place)

with the first three on a 2° lattice and the detail, which is zero far from land, on a 0.5° one.
"""

import io
import zipfile
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from etmap.arrays import Array, Indices
from etmap.climate.world.lattice import NodeGrid

VERSION = 1
# The fields, each with the step to which its coefficients are rounded in the file.
STEPS = {
    "tmean": 0.2,  # °C
    "range": 0.2,  # Tmax less Tmin
    "humidity": 0.008,  # ea/es
    "wind": 0.02,  # the square root of u2 in the open
    "radiation": 0.006,  # about Rs/Ra
    "rain": 0.04,  # the square root of mm/day
    "shelter": 0.02,  # what farm stations nearby add to the square root of sheltered wind
}
FIELDS = tuple(STEPS)
_CHANNELS = len(FIELDS) * 12
_MANY_TO_A_BOX = 100
_COAST_STEP = 1 / 32
_BLOCK = 256  # places at a time, so that their nodes stay in the processor's cache


@dataclass(frozen=True)
class Splines:
    """A whole world climate."""

    broad: NodeGrid  # by level, lapse and marine, then by field, then by month
    detail: NodeGrid  # by field, then by month
    coast: NodeGrid  # 0 inland, rising over the last 50 km to 1 at sea

    @classmethod
    def zeros(cls) -> "Splines":
        """With every coefficient zero."""
        return cls(
            broad=NodeGrid.zeros(per_degree=0.5, channels=3 * _CHANNELS),
            detail=NodeGrid.zeros(per_degree=2, channels=_CHANNELS),
            coast=NodeGrid.zeros(per_degree=6, channels=1),
        )

    def at(self, *, lon: Array, lat: Array, elevation: Array) -> Array:
        """Values by place, field and month."""
        broad, broad_weights = self.broad.corners(lon=lon, lat=lat)
        detail, detail_weights = self.detail.corners(lon=lon, lat=lat)
        km, coast = (elevation / 1000).astype(np.float32), self.coast.at(lon=lon, lat=lat)[:, 0]
        # Each value is a weighted sum of 16 coefficients, which places in one box of nodes share.
        terms = np.stack([np.ones_like(km), km, coast], axis=1)
        by_term = broad_weights[:, :, None] * terms[:, None, :]
        weights = np.concatenate([by_term.reshape(-1, 12), detail_weights], axis=1)

        def coefficients(places: Indices | slice) -> Array:
            of_broad = self.broad.at_nodes(broad[places]).reshape(-1, 12, _CHANNELS)
            return np.concatenate([of_broad, self.detail.at_nodes(detail[places])], axis=1)

        values = np.empty((_CHANNELS, len(lon)), np.float32)
        boxes, first, box = np.unique(detail[:, 0], return_index=True, return_inverse=True)
        if len(lon) > _MANY_TO_A_BOX * len(boxes):
            for number, shared in enumerate(coefficients(first)):
                places = np.flatnonzero(box == number)
                values[:, places] = shared.T @ weights[places].T
        else:
            for start in range(0, len(lon), _BLOCK):
                block = slice(start, start + _BLOCK)
                values[:, block] = np.einsum("pk,pkc->cp", weights[block], coefficients(block))
        return values.T.reshape(len(lon), len(FIELDS), 12)


def read_splines(path: Path) -> Splines:
    """The splines in a file. A tile is unpacked when a place first needs it."""
    archive, splines = zipfile.ZipFile(io.BytesIO(path.read_bytes())), Splines.zeros()

    def unpack(member: str, shape: tuple[int, ...]) -> Array:
        """The inverse of `write_splines`, for one tile."""
        planes = np.frombuffer(archive.read(member), np.uint8).reshape(2, -1).astype(np.int16)
        folded = planes[0] | planes[1] << 8
        differences = (folded >> 1 ^ -(folded & 1)).reshape(shape[2], *shape[:2])
        # In single precision, the sums' last bits would depend on the number of threads.
        counts = differences.cumsum(axis=2, dtype=np.int16).astype(float)
        return np.asarray(np.moveaxis(counts, 0, -1) @ _basis(shape[2]), np.float32)

    for name, lattice in vars(splines).items():
        for tile, nodes in lattice.tiles():
            lattice.unread[tile] = partial(unpack, _member(name, tile), nodes.shape)
    return splines


def write_splines(splines: Splines, path: Path) -> None:
    """Save rounded harmonics of the year as differences from west to east, which compress well."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, lattice in vars(splines).items():
            inverse = np.linalg.inv(_basis(lattice.nodes.shape[2]))
            for tile, nodes in lattice.tiles():
                counts = np.moveaxis(np.rint(nodes @ inverse), -1, 0).astype(np.int16)
                differences = np.diff(counts, axis=2, prepend=np.int16(0))
                folded = differences << 1 ^ differences >> 15  # 0, -1, 1, -2 become 0, 1, 2, 3
                planes = np.stack([folded & 255, folded >> 8]).astype(np.uint8)
                member = zipfile.ZipInfo(_member(name, tile))
                archive.writestr(member, planes.tobytes(), zipfile.ZIP_DEFLATED, 9)


def _member(name: str, tile: tuple[int, int]) -> str:
    return f"v{VERSION}/{name}/{tile[0]}_{tile[1]}"


@cache
def _basis(channels: int) -> Array:
    """What one count of each stored number adds to each channel."""
    if channels == 1:
        return np.full((1, 1), _COAST_STEP, np.float32)
    angles = np.outer(np.arange(12), np.arange(12)) * np.pi / 6
    hartley = (np.cos(angles) + np.sin(angles)) / np.sqrt(12)
    steps = np.resize(list(STEPS.values()), channels // 12)
    return np.kron(np.diag(steps), hartley).astype(np.float32)
