"""How likely the stars' colours are, given their magnitudes, so that completeness drops out.

Each star is a member or of the field. The numbers of stars enter in two loose ways: the cluster
cannot own many more at a magnitude than its bright stars imply, and it should not lack stars that
are brighter than its brightest.
"""

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.compiled import inner_kernel, kernel
from explorer.core.fit.model import (
    COLOR,
    COLOR_BLUR,
    COLOR_STEP,
    COOL,
    COUNT,
    DIMMING,
    GIANT,
    MAG,
    MAG_BLUR,
    MAG_STEP,
    REDDENING,
    Model,
)
from explorer.core.fit.sample import Sample, Singles

# A point of the search. After the four parameters come the logs of the scatter in colour, for all
# stars and at the faint end; the log odds of membership, and their trend with magnitude; and the
# isochrones' errors in colour, for all stars, cool dwarfs and giants. Colours are in colour units.
PARAMETERS = ("log_age", "feh", "av", "dm")
AGE, FEH, AV, DM, SCATTER, FAINT_SCATTER, ODDS, ODDS_TREND, SHIFT, COOL_SHIFT, GIANT_SHIFT = range(
    11
)

_REACH = 7**0.5  # of the biweight kernel, in standard deviations
_SLACK = 4.0  # how many times more stars the cluster may own than it should have
_BRIGHT_SHARE = 0.25  # of the stars, which set how many it should have
_CUT_SHORT = 0.05  # the chance that a catalogue lacks the brightest stars
_TABLE = 512  # steps of the table that finds stars by magnitude
_single = np.float32


def log_likelihood(model: Model, stars: Sample, points: Floats) -> Floats:
    """For each point, against the field alone."""
    return _evaluate(model, stars, points)[0]


def explain(model: Model, stars: Sample, point: Floats) -> tuple[Singles, Singles]:
    """For each star, the cluster's share at its magnitude and its density at that colour."""
    share, density = _evaluate(model, stars, point[None])[1]
    return share, density


def _evaluate(model: Model, stars: Sample, points: Floats) -> tuple[Floats, Singles]:
    ages, fehs = (
        np.interp(points[:, column], nodes, np.arange(len(nodes))).clip(0, len(nodes) - 1.000001)
        for column, nodes in enumerate(model.nodes)
    )
    pieces, result = model.pieces, np.empty(len(points))
    step = max(float(stars.mag[-1] - stars.mag[0]), 1) / (_TABLE - 2)
    first = np.searchsorted(stars.mag, stars.mag[0] + step * np.arange(_TABLE)).astype(np.uint64)
    seen = np.cumsum(stars.number)
    n_bright = np.searchsorted(seen, max(_BRIGHT_SHARE * float(seen[-1]), 20))
    last_bright = min(int(n_bright), len(stars.mag) - 1)
    work = np.empty((2, len(stars.mag)), _single)
    flat, blend = pieces.reshape(*pieces.shape[:2], -1), np.empty(pieces.shape[2:], _single)
    points = np.ascontiguousarray(points)
    _each(
        flat,
        ages,
        fehs,
        points,
        model.color_unit,
        stars,
        first,
        step,
        last_bright,
        blend,
        blend.ravel(),
        work[0],
        work[1],
        result,
    )
    return result, work


@kernel
def _each(
    table: Singles,
    ages: Floats,
    fehs: Floats,
    points: Floats,
    unit: float,
    stars: Sample,
    first: np.ndarray,
    step: float,
    last_bright: int,
    pieces: Singles,
    flat: Singles,
    share: Singles,
    density: Singles,
    result: Floats,
) -> None:
    for k in range(len(points)):
        a, f = int(ages[k]), int(fehs[k])
        u, v = _single(ages[k] - a), _single(fehs[k] - f)
        for j in range(len(flat)):
            younger = table[a, f, j] + v * (table[a, f + 1, j] - table[a, f, j])
            older = table[a + 1, f, j] + v * (table[a + 1, f + 1, j] - table[a + 1, f, j])
            flat[j] = younger + u * (older - younger)
        _place(pieces, points[k], unit)
        _spread(pieces, points[k], unit, stars, first, step, share, density)
        result[k] = _score(pieces, points[k], stars, last_bright, share, density)


@inner_kernel
def _place(pieces: Singles, point: Floats, unit: float) -> None:
    """Move the pieces to the point's distance, dust and errors in colour."""
    av, dm, shift = _single(point[AV]), _single(point[DM]), _single(unit * point[SHIFT])
    cool, giant = _single(unit * point[COOL_SHIFT]), _single(unit * point[GIANT_SHIFT])
    for j in range(pieces.shape[1]):
        red = pieces[REDDENING, j] + av * (pieces[REDDENING + 1, j] + av * pieces[REDDENING + 2, j])
        dim = pieces[DIMMING, j] + av * (pieces[DIMMING + 1, j] + av * pieces[DIMMING + 2, j])
        pieces[COLOR, j] += av * red + shift + cool * pieces[COOL, j] + giant * pieces[GIANT, j]
        pieces[MAG, j] += av * dim + dm


@inner_kernel
def _spread(
    pieces: Singles,
    point: Floats,
    unit: float,
    stars: Sample,
    first: np.ndarray,
    step: float,
    in_mag: Singles,
    in_both: Singles,
) -> None:
    """The cluster's density at each star: in magnitude alone, and in colour too."""
    scatter = np.exp(2 * point[SCATTER])
    faint = _single(unit**2 * np.exp(2 * point[FAINT_SCATTER]))
    color, mag, own, faintness = stars.color, stars.mag, stars.variance, stars.faintness
    one = _single(1)
    for i in range(len(mag)):
        in_mag[i] = in_both[i] = 0
    for j in range(pieces.shape[1]):
        across, down, centre = pieces[COLOR_STEP, j], pieces[MAG_STEP, j], pieces[MAG, j]
        # A piece is twice as wide in variance as an even line, so that neighbours join smoothly.
        mag_variance = pieces[MAG_BLUR, j] ** 2 + 2 * scatter + down * down / 6
        reach = _REACH * np.sqrt(mag_variance)
        start, stop = (centre - reach - mag[0]) / step, (centre + reach - mag[0]) / step + 1
        if stop < 1 or start > _TABLE - 1 or pieces[COUNT, j] <= 0:
            continue
        slope = _single(across * down / 6 / mag_variance)
        blur = pieces[COLOR_BLUR, j] ** 2 + unit**2 * scatter
        variance = _single(blur + across * (across - slope * down) / 6)
        height, narrow = _single(pieces[COUNT, j] * 15 / 16 / reach), _single(1 / reach**2)
        ridge = pieces[COLOR, j]
        for i in range(first[int(max(start, 0))], first[int(min(stop, _TABLE - 1))]):
            below = mag[i] - centre
            near = max(one - below * below * narrow, _single(0))
            near = height * near * near
            off = color[i] - ridge - slope * below
            # Student's t with five degrees of freedom, since real errors have tails.
            width = _single(5) * (variance + own[i] + faint * faintness[i])
            inverse = one / (width + off * off)
            tail = width * inverse
            in_mag[i] += near
            in_both[i] += near * _single(0.8488) * np.sqrt(width) * inverse * tail * tail


@inner_kernel
def _score(
    pieces: Singles,
    point: Floats,
    stars: Sample,
    last_bright: int,
    share: Singles,
    density: Singles,
) -> float:
    """The log likelihood. It turns `_spread`'s two arrays into those that `explain` gives."""
    at_bright = 1 / (1 + np.exp(point[ODDS_TREND] - point[ODDS]))
    at_faint = 1 / (1 + np.exp(-point[ODDS_TREND] - point[ODDS]))
    middle, trend = _single((at_faint + at_bright) / 2), _single((at_faint - at_bright) / 2)
    seen = 0.0
    for i in range(last_bright + 1):
        seen += stars.number[i] * (middle + trend * stars.place[i])
    scale = seen / (_brighter(pieces, stars.mag[last_bright]) + 1e-9)
    most, tiny = _single(_SLACK * scale), _single(1e-15)
    for i in range(len(share)):
        usual, room = middle + trend * stars.place[i], most * share[i] / stars.crowd[i]
        density[i] /= share[i] + tiny
        share[i] = usual * room / np.sqrt(room * room + usual * usual)
    total, brightest = 0.0, stars.mag[last_bright]
    for i in range(len(share)):
        member = share[i] * density[i] / stars.field[i]
        total += stars.weight[i] * np.log(_single(1.0001) - share[i] + member)
        if member > 1 - share[i]:
            brightest = min(brightest, stars.mag[i])
    return total + np.log(_CUT_SHORT + np.exp(-scale * _brighter(pieces, brightest - 0.2)))


@inner_kernel
def _brighter(pieces: Singles, limit: float) -> float:
    total, edge = _single(0), _single(limit)
    for j in range(pieces.shape[1]):
        part = (edge - pieces[MAG, j]) / (abs(pieces[MAG_STEP, j]) + _single(0.1)) + _single(0.5)
        total += pieces[COUNT, j] * min(max(part, _single(0)), _single(1))
    return float(total)
