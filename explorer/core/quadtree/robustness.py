"""How far the medians move: by chance, and under each perturbation."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats, Ints
from explorer.core.data.cmd import CMD
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.core.quadtree.tree import Tree, build_tree, layout, quadtree_features
from explorer.runtime.cache import remembered
from explorer.runtime.workers import as_finished

FEW_STARS = 16  # a split on fewer is mostly noise
PAPER_CONTAMINATIONS = (1, 5, 10, 20)
CURVE_SEEDS = 12
CURVE_STRENGTHS = {
    "contamination": (0.25, 0.5, 1, 2, 3, 5, 7, 10, 14, 20, 28, 35, 50),
    "reddening": (0.01, 0.03, 0.1, 0.3, 1.0),
    "differential": (0.005, 0.01, 0.02, 0.05, 0.1, 0.2),
    "error": (0.005, 0.01, 0.02, 0.05, 0.1, 0.2),
}

_MEDIAN_TO_MEAN = np.sqrt(np.pi / 2)  # a Gaussian sample's median is this much noisier
_BOOTSTRAP_DEPTH = 9


@remembered
def clean_tree(cmd: CMD, depth: int) -> Tree:
    return build_tree(cmd.color, cmd.mag, depth=depth)


def breakdown_percent(level: ArrayLike) -> Floats:
    """The contamination, in per cent of the members, that can take over a median at that level."""
    return 100 / (np.exp2(level) - 1)


def sampling_errors(cmd: CMD, depth: int) -> Floats:
    """Each median's standard deviation over bootstrap copies of the whole tree.

    Resampling the whole tree counts the movement of the splits above a node, which the formula
    1.25 σ/√N leaves out.
    """
    deepest = max(depth, _BOOTSTRAP_DEPTH)
    return _bootstrap(cmd, deepest)[layout(deepest).level <= depth]


@remembered
def _bootstrap(cmd: CMD, depth: int) -> Floats:
    rng, n = np.random.default_rng(0), len(cmd)
    draws = (rng.integers(n, size=n) for _ in range(np.clip(10**7 // n, 30, 200)))
    copies = [quadtree_features(cmd.color[rows], cmd.mag[rows], depth=depth) for rows in draws]
    return pd.DataFrame(np.array(copies)).std().to_numpy()


def split_table(tree: Tree, clean: Tree, errors: Floats) -> pd.DataFrame:
    """One row a split: its median now and in the clean CMD, and the clean one's sampling error."""
    nodes = tree.layout
    return pd.DataFrame(
        {
            "feature": nodes.names(),
            "level": nodes.level,
            "n_stars": tree.counts,
            "median": tree.medians,
            "clean": clean.medians,
            "sampling_error": errors,
        }
    )


def compare(perturber: Perturber, perturbation: Perturbation, depth: int = 3) -> pd.DataFrame:
    """How far a perturbation moves each median.

    Parameters
    ----------
    perturber : Perturber
    perturbation : Perturbation
    depth : int

    Returns
    -------
    DataFrame
        For each split: `feature`, `level`, `axis` and `n_stars`; the perturbed `median`, the
        `clean` one and its `sampling_error`, in mag; and whether it is `past_breakdown`.

    Examples
    --------
    >>> perturber = explorer.Perturber(explorer.sample_collection().cmds["NGC 288"])
    >>> table = explorer.compare(perturber, explorer.Perturbation(reddening=0.1), depth=2)
    >>> (table["median"] - table["clean"]).round(3).tolist()
    [0.106, 0.279, 0.279]
    """
    stars, cmd = perturber.apply(perturbation), perturber.cmd
    tree = build_tree(stars.color, stars.mag, depth=depth)
    table = split_table(tree, clean_tree(cmd, depth), sampling_errors(cmd, depth))
    return table.assign(
        axis=np.array(["color", "mag"])[tree.layout.axis],
        past_breakdown=perturbation.contamination >= breakdown_percent(tree.layout.level),
    )


def shift_curves(perturber: Perturber, depth: int) -> Iterator[pd.DataFrame]:
    """Yield, for each kind of perturbation alone, every level's shift against its strength.

    The shift is the RMS over a level's medians, in magnitudes. Columns: `kind, strength, level`,
    the `shift` (median over seeds) with its `low` and `high` (16th and 84th percentiles), and the
    `theory`, which for contamination gives only a breakdown point and is NaN here.
    """
    levels = np.arange(1, depth + 1)
    for kind, strengths in CURVE_STRENGTHS.items():
        if kind in ("reddening", "differential") and perturber.cmd.axes.reddening is None:
            continue
        seeds = range(perturber.seed, perturber.seed + (1 if kind == "reddening" else CURVE_SEEDS))
        runs = [run for _, run in as_finished(partial(_shifts, perturber, kind, depth), seeds)]
        low, shift, high = np.percentile(runs, [16, 50, 84], axis=0).reshape(3, -1)
        yield pd.DataFrame(
            {
                "kind": kind,
                "strength": np.repeat(strengths, depth),
                "level": np.tile(levels, len(strengths)),
                "shift": shift,
                "low": low,
                "high": high,
                "theory": np.outer(strengths, _theory(perturber, kind, levels)).ravel(),
            }
        )


def _shifts(template: Perturber, kind: str, depth: int, seed: int) -> Floats:
    perturber = Perturber(template.cmd, template.pool, seed)
    clean, rows = clean_tree(template.cmd, depth), []
    for strength in CURVE_STRENGTHS[kind]:
        stars = perturber.apply(Perturbation(**{kind: strength}, error_grows=False))
        rows.append(quadtree_features(stars.color, stars.mag, depth=depth) - clean.medians)
    squares = pd.DataFrame(np.square(rows).T)
    return np.sqrt(squares.groupby(clean.layout.level).mean().to_numpy().T)


def _theory(perturber: Perturber, kind: str, levels: Ints) -> Floats:
    """The shift per unit of strength that the paper expects."""
    if kind == "contamination":
        return np.full(len(levels), np.nan)
    per_axis = np.array([np.sqrt(2), 1]) if kind == "error" else np.abs(perturber.shift(1))
    per_star = per_axis[(levels - 1) % 2]
    if kind == "reddening":
        return per_star
    return _MEDIAN_TO_MEAN * per_star / np.sqrt(len(perturber.cmd) / 2.0 ** (levels - 1))
