"""The stability study's speed and memory: `python -m benchmarks.stability`.

With `--soundness`, it counts right and wrong verdicts on data whose answers are known instead.
"""

import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import CMD_EXPLORER, best_time, print_table, real_data, run_command
from explorer.catalogs.formats import read_table
from explorer.catalogs.samples import sample_abundances
from explorer.core.stability import chance
from explorer.core.stability.choose_k import choose_k
from explorer.core.stability.design import Options
from explorer.core.stability.lab import Lab
from explorer.core.stability.study import blank_results, run_study
from explorer.core.stability.summary import best_choice
from explorer.core.stability.tasks import Crew
from tests.planted import FEATURES, finish, lab_of, planted, study, with_faint_group

PUBLISHED_FITS = 136
TRIALS = 20


def tenfold_sample() -> pd.DataFrame:
    """Ten copies of the simulated sample, each with its own IDs and scatter."""
    sample, rng = sample_abundances(), np.random.default_rng(0)
    table = pd.concat([sample.assign(APOGEE_ID=sample["APOGEE_ID"] + f"-{i}") for i in range(10)])
    for name in lab_of(sample).features:
        table[name] += rng.normal(0, 0.5 * sample[name].std(), len(table))
    return table


def reference_seconds(lab: Lab, options: Options) -> float:
    start = time.perf_counter()
    next(step for step in run_study(lab, options) if len(step.results.labels))
    return time.perf_counter() - start


def cancel_seconds(lab: Lab, delay: float) -> float:
    crew, start = Crew(), time.perf_counter()
    threading.Timer(delay, crew.stop.set).start()
    with suppress(CancelledError):
        finish(run_study(lab, Options(), crew))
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
    reference_seconds(lab_of(sample), Options())  # compiles the kernels
    fits = [partial(TSNE(perplexity=p, random_state=0).fit_transform, points) for p in (30, 100)]
    peer = PUBLISHED_FITS * np.mean([best_time(fit, 1, warm_up=False) for fit in fits])
    yield row(f"scikit-learn's {PUBLISHED_FITS} t-SNE fits, all cores", peer, note="from 2 fits")
    seconds, memory = command("--no-controls")
    yield row("`stability --no-controls`", seconds, memory, f"1/{peer / seconds:.0f} of that")
    yield row("`stability`, with controls", *command())
    lab = lab_of(sample)
    yield row("Reference clusters", reference_seconds(lab, Options()))
    yield row("The same with another k", reference_seconds(lab, Options(k=6)))
    choosing = choose_k(lab, blank_results(lab, Options()))
    yield row("Choosing k", best_time(partial(finish, choosing), 1, warm_up=False))
    yield row("Cancel, worst of 3", max(cancel_seconds(lab_of(sample), t) for t in (0.3, 1, 3)))
    large = tenfold_sample()
    yield row("Cancel at 10× the stars", max(cancel_seconds(lab_of(large), t) for t in (1, 9, 12)))
    reference = run_command(sys.executable, "-m", "benchmarks.stability", "--tenfold")
    yield row("Reference clusters at 10× the stars", *reference, "whole process")


def soundness(folder: Path | None) -> Iterator[dict[str, object]]:
    def flagged(table: pd.DataFrame, seed: int, k: int, cuts: list[str]) -> bool:
        noise = np.random.default_rng([seed, 1]).random(len(table))
        results = study(table.assign(NOISE=noise), k, controls=5, seed=seed, cuts=cuts)
        return bool((results.sweep["verdict"] == chance.MATTERS).any())

    def best_k(table: pd.DataFrame, seed: int) -> int | None:
        lab = lab_of(table, seed)
        best = best_choice(finish(choose_k(lab, blank_results(lab, Options()))).choose_k)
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
        "2 to 6 planted groups: their number": lambda seed: (
            best_k(planted(groups=2 + seed % 5, gap=5, seed=seed), seed) == 2 + seed % 5
        ),
    }
    if folder:
        giants = read_table(folder / "abundances" / "meszaros2015_mrt.txt")
        cases["Noise cut on 428 real APOGEE giants, k = 8: not flagged"] = lambda seed: (
            not flagged(giants, seed, 8, on_noise)
        )
    for case, is_right in cases.items():
        yield {"Case": case, f"Right, of {TRIALS} seeds": sum(map(is_right, range(TRIALS)))}


if __name__ == "__main__":
    if "--tenfold" in sys.argv:
        reference_seconds(lab_of(tenfold_sample()), Options())
    elif "--soundness" in sys.argv:
        print_table("Stability verdicts", soundness(real_data()))
    else:
        print_table("Stability on the simulated sample", speed())
