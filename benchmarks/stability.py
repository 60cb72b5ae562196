"""The stability study's speed and memory: `python -m benchmarks.stability`.

With `--soundness`, it counts right and wrong verdicts on data whose answers are known instead.
With `--peers`, it times whole studies with scikit-learn's K-means or neighbour search for ours.
"""

import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.harness import CMD_EXPLORER, best_time, print_table, real_data, run_command
from explorer.catalogs.formats import read_table
from explorer.catalogs.samples import sample_abundances
from explorer.core.stability import chance
from explorer.core.stability.choose_k import choose_k
from explorer.core.stability.clustering.agreement import ari
from explorer.core.stability.design import Options
from explorer.core.stability.prepared import PreparedStars
from explorer.core.stability.study import run_study
from explorer.core.stability.summary import best_choice
from explorer.runtime.progress import Steps, cancellable, finish
from explorer.runtime.workers import thread_pool
from tests.planted import FEATURES, lopsided, planted, prepare, study, with_faint_group

PUBLISHED_FITS = 136
TRIALS = 20


def enlarged_sample(copies: int) -> pd.DataFrame:
    """Copies of the simulated sample, each with its own IDs and scatter."""
    sample, rng = sample_abundances().frame, np.random.default_rng(0)
    ids = (sample["APOGEE_ID"] + f"-{copy}" for copy in range(copies))
    table = pd.concat([sample.assign(APOGEE_ID=own) for own in ids], ignore_index=True)
    for name in prepare(sample).features:
        table[name] += rng.normal(0, 0.5 * sample[name].std(), len(table))
    return table


def reference_labels(prepared: PreparedStars) -> np.ndarray:
    steps = run_study(prepared, Options())
    return next(s.so_far.labels["cluster"].to_numpy() for s in steps if len(s.so_far.labels))


def landmark_cost() -> Iterator[dict[str, object]]:
    """Agreement with the exact consensus at 26,000 stars, beside that of another seed alone."""
    table = enlarged_sample(10)

    def labels(seed: int) -> np.ndarray:
        prepared = prepare(table)
        prepared.seed = seed  # with the same stars held out
        return reference_labels(prepared)

    quick = labels(0)
    with patch("explorer.core.stability.clustering.landmarks.MOST", len(table)):
        exact, again = labels(0), labels(1)
    yield {"ARI of landmarks": ari(exact, quick), "ARI of another seed": ari(exact, again)}


def reference_seconds(prepared: PreparedStars, options: Options) -> float:
    start = time.perf_counter()
    next(step for step in run_study(prepared, options) if len(step.so_far.labels))
    return time.perf_counter() - start


def cancel_seconds(prepared: PreparedStars, delay: float) -> float:
    """Until the last thread has stopped."""
    stop, start = threading.Event(), time.perf_counter()
    threading.Timer(delay, stop.set).start()
    with thread_pool() as pool, suppress(CancelledError):
        cancellable(finish, stop)(run_study(prepared, Options(), pool))
    return time.perf_counter() - start - delay


def command(*words: object) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        return run_command(CMD_EXPLORER, "stability", *words, "-o", folder)


def speed() -> Iterator[dict[str, object]]:
    from sklearn.manifold import TSNE

    from benchmarks.tsne import sample_points

    def row(task: str, seconds: float, memory: float | str = "", note: str = "") -> dict:
        return {"Task": task, "Seconds": seconds, "Peak MB": memory, "Note": note}

    sample, points = sample_abundances(), sample_points()
    reference_seconds(prepare(sample), Options())  # compiles the kernels
    fits = [partial(TSNE(perplexity=p, random_state=0).fit_transform, points) for p in (30, 100)]
    peer = PUBLISHED_FITS * np.mean([best_time(fit, 1, warm_up=False) for fit in fits])
    yield row(f"scikit-learn's {PUBLISHED_FITS} t-SNE fits, all cores", peer, note="from 2 fits")
    seconds, memory = command("--no-controls")
    yield row("`stability --no-controls`", seconds, memory, f"1/{peer / seconds:.0f} of that")
    seconds, memory = command()
    yield row("`stability`, with controls", seconds, memory, f"1/{peer / seconds:.0f} of that")
    prepared = prepare(sample)
    yield row("Reference clusters", reference_seconds(prepared, Options()))
    yield row("The same with another k", reference_seconds(prepared, Options(k=6)))
    yield row("Choosing k", best_time(partial(finish, choose_k(prepared)), 1, warm_up=False))
    yield row("Cancel, worst of 3", max(cancel_seconds(prepare(sample), t) for t in (0.3, 1, 3)))
    for copies in (10, 100):
        reference = run_command(sys.executable, "-m", "benchmarks.stability", "--copies", copies)
        yield row(f"Reference clusters at {copies}× the stars", *reference, "whole process")


def peers() -> Iterator[dict[str, object]]:
    from sklearn.cluster import KMeans
    from sklearn.neighbors import NearestNeighbors

    def kmeans(points: np.ndarray, k: int, seed: int) -> np.ndarray:
        return KMeans(k, n_init=10, random_state=seed).fit_predict(points.astype(np.float32)) + 1

    def neighbours(points: np.ndarray, count: int, _: object) -> tuple[np.ndarray, np.ndarray]:
        search = NearestNeighbors(n_neighbors=count, algorithm="brute")
        distances, indices = search.fit(points.astype(np.float32)).kneighbors()
        return indices.astype(np.int32), np.square(distances, dtype=np.float32)

    def cpu_seconds(steps: Steps[object]) -> float:
        start = time.process_time()
        finish(steps)
        return time.process_time() - start

    swaps = {
        "Nothing": nullcontext(),
        "K-means": patch("explorer.core.stability.clustering.methods.kmeans", kmeans),
        "Neighbours": patch("explorer.core.embedding.neighbours.nearest_neighbours", neighbours),
    }
    study(planted())  # compiles the kernels
    for name, swap in swaps.items():
        prepared = prepare(sample_abundances())
        with swap, thread_pool(1) as pool:
            yield {
                "From scikit-learn": name,
                "Study": cpu_seconds(run_study(prepared, Options(controls=0), pool)),
                "Choosing k": cpu_seconds(choose_k(prepared, pool)),
            }


def soundness(folder: Path | None) -> Iterator[dict[str, object]]:
    def flagged(table: pd.DataFrame, seed: int, k: int, cuts: list[str]) -> bool:
        noise = np.random.default_rng([seed, 1]).random(len(table))
        results = study(table.assign(NOISE=noise), k, controls=5, seed=seed, cuts=cuts)
        return bool((results.sweep["verdict"] == chance.MATTERS).any())

    def best_k(table: pd.DataFrame, seed: int) -> int | None:
        best = best_choice(finish(choose_k(prepare(table, seed))))
        return None if best is None else best["k"]

    def cloud(seed: int) -> pd.DataFrame:
        table, mixing = (
            planted(groups=1, seed=seed),
            np.random.default_rng(seed).normal(size=(4, 4)),
        )
        table[FEATURES] = table[FEATURES].to_numpy() @ (np.eye(4) + seed % 2 * mixing)
        return table

    on_noise = ["NOISE > 0.1 : 0, 0.2, 0.3, 0.5"]
    cases = {
        "Noise cut on 4 planted groups, k = 8: not flagged": lambda seed: (
            not flagged(planted(groups=4, seed=seed), seed, 8, on_noise)
        ),
        "Cut that removes 1 of 4 planted groups, k = 8: flagged": lambda seed: flagged(
            with_faint_group(planted(groups=4, seed=seed)), seed, 8, ["SNR > 70 : 90"]
        ),
        "One Gaussian cloud: no clusters": lambda seed: best_k(cloud(seed), seed) is None,
        "One skewed or heavy-tailed cloud: no clusters": lambda seed: (
            best_k(lopsided(seed), seed) is None
        ),
        "2 to 6 planted groups: their number": lambda seed: (
            best_k(planted(groups=2 + seed % 5, gap=5, seed=seed), seed) == 2 + seed % 5
        ),
    }
    if folder:
        giants = read_table(folder / "abundances" / "meszaros2015_mrt.txt").frame
        cases["Noise cut on 428 real APOGEE giants, k = 8: not flagged"] = lambda seed: (
            not flagged(giants, seed, 8, on_noise)
        )
    for case, is_right in cases.items():
        yield {"Case": case, f"Right, of {TRIALS} seeds": sum(map(is_right, range(TRIALS)))}


if __name__ == "__main__":
    if "--copies" in sys.argv:
        reference_labels(prepare(enlarged_sample(int(sys.argv[-1]))))
    elif "--landmarks" in sys.argv:
        print_table("What landmarks cost", landmark_cost())
    elif "--peers" in sys.argv:
        print_table("CPU seconds on the simulated sample, without controls", peers())
    elif "--soundness" in sys.argv:
        print_table("Stability verdicts", soundness(real_data()))
    else:
        print_table("Stability on the simulated sample", speed())
