"""Sorting stars into those drawn one by one and those shaded as density."""

from dataclasses import dataclass

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import compiled
from explorer.core.quadtree.perturb import Stars

SHADES = 127  # image values: 0 is empty, 1..127 members, 128..254 mostly contaminants
MOST_POINTS = 2000

_BLOCK = 4  # pixels a side of the neighbourhood that decides whether a star is alone


@dataclass(frozen=True)
class Window:
    """The part of the plane in view, low to high on each axis, and the image's size in pixels."""

    color: tuple[float, float]
    mag: tuple[float, float]
    width: int = 400
    height: int = 300

    def holds(self, color: float, mag: float) -> bool:
        return self.color[0] <= color <= self.color[1] and self.mag[0] <= mag <= self.mag[1]


@dataclass(frozen=True, eq=False)
class Picture:
    """Each star in the window is either in `image` (row 0 is the brightest) or in `lone`."""

    window: Window
    image: NDArray[np.uint8]
    lone: Ints
    n_in_view: int


def rasterize(stars: Stars, window: Window, most_points: int = MOST_POINTS) -> Picture:
    """The stars of the emptiest neighbourhoods stay points, up to `most_points` of them."""
    image = np.zeros((window.height, window.width), np.uint8)
    limits = np.array([*window.color, *window.mag], dtype=np.float64)
    lone, n_in_view = _draw(stars.color, stars.mag, stars.n_members, limits, most_points, image)
    return Picture(window, image, lone, n_in_view)


@compiled(error_model="numpy")
def _draw(
    color: Floats,
    mag: Floats,
    n_members: int,
    limits: Floats,
    most_points: int,
    image: NDArray[np.uint8],
) -> tuple[Ints, int]:
    height, width = image.shape
    outside = height * width
    x_low, x_scale = limits[0], width / (limits[1] - limits[0])
    y_low, y_scale = limits[2], height / (limits[3] - limits[2])
    pixel = np.empty(len(color), np.uint32)
    for i in range(uint64(len(color))):
        x, y = (color[i] - x_low) * x_scale, (mag[i] - y_low) * y_scale
        seen = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        pixel[i] = np.int32(y) * width + np.int32(x) if seen else outside
    members, others = np.zeros(outside + 1, np.int32), np.zeros(outside + 1, np.int32)
    for place in pixel[:n_members]:
        members[place] += 1
    for place in pixel[n_members:]:
        others[place] += 1

    crowd = np.zeros((height // _BLOCK + 1, width // _BLOCK + 1), np.int64)
    peak = 2
    for row in range(uint64(height)):
        for col in range(uint64(width)):
            count = members[row * width + col] + others[row * width + col]
            crowd[row // _BLOCK, col // _BLOCK] += count
            peak = max(peak, count)
    crowded = _least_crowd_to_shade(crowd.ravel(), most_points)

    is_lone = np.zeros(outside + 1, np.bool_)
    gain = (SHADES - 1) / np.log(peak)
    for row in range(uint64(height)):
        for col in range(uint64(width)):
            at = row * width + col
            count = members[at] + others[at]
            if count and crowd[row // _BLOCK, col // _BLOCK] < crowded:
                is_lone[at] = True
            elif count:
                image[row, col] = (
                    1 + int(gain * np.log(count)) + SHADES * (others[at] > members[at])
                )
    lone, n_lone = np.empty(most_points + 1, np.int64), 0
    for i in range(uint64(len(pixel))):
        lone[n_lone] = i
        n_lone += is_lone[pixel[i]]
    return lone[:n_lone], crowd.sum()


@compiled()
def _least_crowd_to_shade(crowds: Ints, most_points: int) -> int:
    stars_by_crowd = np.zeros(most_points + 2, np.int64)
    for crowd in crowds:
        stars_by_crowd[min(crowd, most_points + 1)] += crowd
    points = 0
    for crowd in range(most_points + 1):
        points += stars_by_crowd[crowd]
        if points > most_points:
            return crowd
    return most_points + 1
