"""Towns and US postcodes, memory-mapped. `python -m training.places` compiles the files."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from trialsieve.places.distance import Place, points_within
from trialsieve.places.names import FOLDER, fold

if TYPE_CHECKING:
    from marisa_trie import BytesTrie

STEPS_PER_DEGREE = 180
"""Coordinates fit 16 bits, and are right to within half a kilometre."""
ROW = np.dtype(
    [
        ("latitude", "<i2"),
        ("longitude", "<i2"),
        ("country", "S2"),
        ("region", "S3"),
        ("population", "<u4"),
    ]
)
_OTHER_NAME_DISCOUNT = 4
_MARGIN_KM = 50


class Town(Struct, frozen=True):
    place: Place
    region: str
    weight: float
    """How likely the name is to mean this town: its population, less if it has a better name."""


def entry(row: int, *, main_name: bool) -> bytes:
    """What the trie holds for a name."""
    return (2 * row + main_name).to_bytes(3, "big")


def towns_named(name: str) -> list[Town]:
    """The likeliest first. A US postcode is a name too."""
    towns = []
    for found in _names().get(fold(name), ()):
        row, main_name = divmod(int.from_bytes(found, "big"), 2)
        latitude, longitude, country, region, population = _rows()[row].item()
        place = Place(
            latitude / STEPS_PER_DEGREE, longitude / STEPS_PER_DEGREE, country=country.decode()
        )
        weight = population if main_name else population / _OTHER_NAME_DISCOUNT
        towns.append(Town(place, region.decode(), weight))
    return sorted(towns, key=lambda town: (-town.weight, town.place.latitude))


def countries_near(origin: Place, km: float) -> set[str]:
    """Those that may have a site within the distance, to judge by their towns."""
    rows = _rows()
    step = np.float32(STEPS_PER_DEGREE)
    near = points_within(origin, km + _MARGIN_KM, rows["latitude"] / step, rows["longitude"] / step)
    return {code.decode() for code in set(rows["country"][near].tolist())}


@cache
def _names() -> "BytesTrie":
    from marisa_trie import BytesTrie

    return BytesTrie().mmap(str(FOLDER / "places.marisa"))


@cache
def _rows() -> NDArray[np.void]:
    return np.asarray(np.load(FOLDER / "places.npy", mmap_mode="r"))
