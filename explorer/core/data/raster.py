"""Sorting stars into those drawn one by one and those shaded as density."""

from dataclasses import dataclass

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Ints, Mask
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
    height, width = window.height, window.width
    limits = np.array([*window.color, *window.mag], dtype=np.float64)
    pixels = np.empty(len(stars.color), np.uint32)
    counts = np.zeros((2, height * width + 1), np.int32)  # members, others; the last is outside
    crowds = np.zeros((height // _BLOCK + 1, width // _BLOCK + 1), np.int64)
    peak = _count(stars.color, stars.mag, stars.n_members, limits, width, pixels, counts, crowds)

    stars_by_crowd = np.bincount(crowds.ravel().clip(max=most_points + 1), crowds.ravel())
    crowded = stars_by_crowd.cumsum().searchsorted(most_points, "right")
    image, lone = np.zeros((height, width), np.uint8), np.empty(most_points + 1, np.int64)
    n_lone = _shade(pixels, counts, crowds >= crowded, peak, image, lone)
    return Picture(window, image, lone[:n_lone], int(crowds.sum()))


@compiled(error_model="numpy")
def _count(
    color: Floats,
    mag: Floats,
    n_members: int,
    limits: Floats,
    width: int,
    pixels: NDArray[np.uint32],
    counts: NDArray[np.int32],
    crowds: Ints,
) -> int:
    """Fill in each star's pixel, and the stars of each pixel and block. Returns a pixel's most."""
    outside = counts.shape[1] - 1
    height = outside // width
    x_low, x_scale = limits[0], width / (limits[1] - limits[0])
    y_low, y_scale = limits[2], height / (limits[3] - limits[2])
    for i in range(uint64(len(color))):
        x, y = (color[i] - x_low) * x_scale, (mag[i] - y_low) * y_scale
        seen = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        pixels[i] = np.int32(y) * width + np.int32(x) if seen else outside
    for i in range(uint64(len(color))):
        counts[uint64(i >= n_members), pixels[i]] += 1
    peak = 2
    for row in range(uint64(height)):
        for col in range(uint64(width)):
            count = counts[0, row * width + col] + counts[1, row * width + col]
            crowds[row // _BLOCK, col // _BLOCK] += count
            peak = max(peak, count)
    return peak


@compiled(error_model="numpy")
def _shade(
    pixels: NDArray[np.uint32],
    counts: NDArray[np.int32],
    is_crowded: Mask,
    peak: int,
    image: NDArray[np.uint8],
    lone: Ints,
) -> int:
    """Shade the crowded blocks, and list the stars of the others. Returns how many those are."""
    height, width = image.shape
    gain = (SHADES - 1) / np.log(peak)
    for row in range(uint64(height)):
        for col in range(uint64(width)):
            members, others = counts[0, row * width + col], counts[1, row * width + col]
            if members + others and is_crowded[row // _BLOCK, col // _BLOCK]:
                shade = 1 + int(gain * np.log(members + others))
                image[row, col] = shade + SHADES * (others > members)
    shades, n_lone = image.flat, 0
    for i in range(uint64(len(pixels))):
        lone[n_lone] = i
        n_lone += pixels[i] < image.size and not shades[pixels[i]]
    return n_lone
