"""`explorer.tsne` beside scikit-learn and openTSNE on one thread: `python -m benchmarks.tsne`.

With `--large`, it is timed against openTSNE's FFT method at 26,000 and 100,000 stars instead.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE, trustworthiness
from sklearn.manifold._t_sne import _joint_probabilities
from threadpoolctl import threadpool_limits

import explorer
from benchmarks.harness import best_time, print_table, real_data
from explorer.catalogs.abundances import stars_from
from explorer.catalogs.formats import read_table
from explorer.catalogs.samples import sample_abundances
from explorer.core.arrays import Floats
from explorer.core.stability.imputation import fill_with_means, standardise
from explorer.core.stability.prepared import PreparedStars


def divergence(points: Floats, embedding: Floats, perplexity: float) -> float:
    """The exact KL divergence, against scikit-learn's dense affinities."""
    wanted = _joint_probabilities(squareform(pdist(points, "sqeuclidean")), perplexity, 0)
    kernel = 1 / (1 + pdist(embedding, "sqeuclidean"))
    return float(2 * wanted @ np.log(wanted * 2 * kernel.sum() / kernel))


def sample_points() -> Floats:
    """The simulated sample's training stars, in the Medium features."""
    prepared = PreparedStars(stars_from(sample_abundances()))
    return _prepared(prepared.values[prepared.reference.rows, :11])


def real_points(folder: Path, name: str = "apogee_dr17_halo.fits") -> Floats:
    """Every row of a real table, in as many of the Medium features as it has."""
    prepared = PreparedStars(stars_from(read_table(folder / "abundances" / name)))
    return _prepared(prepared.values[prepared.usable, :11])


def _prepared(values: Floats) -> Floats:
    everyone = np.arange(len(values))
    return standardise(fill_with_means(values, everyone), everyone)


def _timed(fit: Callable[[], Floats], repeats: int = 1) -> tuple[float, Floats]:
    embeddings = []
    seconds = best_time(lambda: embeddings.append(fit()), repeats, warm_up=False)
    return seconds, np.asarray(embeddings[-1])


def _open_tsne(points: Floats, perplexity: float) -> Floats:
    import openTSNE

    return openTSNE.TSNE(perplexity=perplexity, n_jobs=1, random_state=0).fit(points)


def usual_sizes() -> Iterator[dict[str, object]]:
    tables = {"simulated sample": sample_points()}
    if folder := real_data():
        tables["APOGEE halo"] = real_points(folder)
        tables["OCCAM"] = real_points(folder, "occam_dr17.csv")
    for name, points in tables.items():
        for perplexity in (30, 100):
            seconds, ours = _timed(partial(explorer.tsne, points, perplexity), repeats=3)
            peer = TSNE(perplexity=perplexity, random_state=0)
            their_seconds, theirs = _timed(partial(peer.fit_transform, points))
            ratio = divergence(points, ours, perplexity) / divergence(points, theirs, perplexity)
            trust = trustworthiness(points, ours) - trustworthiness(points, theirs)
            yield {
                "Table": name,
                "Stars": len(points),
                "Perplexity": perplexity,
                "Seconds": seconds,
                "× scikit-learn": their_seconds / seconds,
                "× openTSNE": _timed(partial(_open_tsne, points, perplexity))[0] / seconds,
                "KL against scikit-learn": f"{ratio - 1:+.1%}",
                "Trustworthiness against it": f"{trust:+.4f}",
            }


def large_sizes() -> Iterator[dict[str, object]]:
    rng, sample = np.random.default_rng(0), sample_points()
    for n in (26_000, 100_000):
        points = rng.choice(sample, n) + rng.normal(0, 0.5, (n, sample.shape[1]))
        seconds, _ = _timed(partial(explorer.tsne, points))
        their_seconds, _ = _timed(partial(_open_tsne, points, 30))
        yield {"Simulated stars": n, "Seconds": seconds, "× openTSNE": their_seconds / seconds}


if __name__ == "__main__":
    with threadpool_limits(1):
        explorer.tsne(sample_points())
        print_table("t-SNE, one thread", large_sizes() if "--large" in sys.argv else usual_sizes())
