"""The estimators' timings, or with `accuracy` the tables of docs/accuracy.md."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from benchmarks.harness import best_time, print_table, real_data
from explorer.catalogs.collection import read_collection
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.samples import isochrone_grid, sample_collection, sample_field
from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection
from explorer.core.models.linear import leave_one_out
from explorer.core.models.model import Model
from explorer.core.models.regression import validate
from explorer.core.models.summary import summarise
from explorer.core.models.training import train, validate_best
from explorer.core.quadtree.features import feature_table
from explorer.estimates import estimate
from explorer.runtime.progress import finish
from explorer.storage.model_file import gaia_model
from sample_data.rebuild.mock_gaia import LABELS, mock_catalogues

Row = dict[str, object]
FOLDS = {"globular": None, "open": 10}


def real_set(folder: Path, name: str) -> Collection:
    options = ReadOptions(min_membership=0 if name == "open" else None)
    return read_collection(folder / name / "members.parquet", folder / name / "labels.csv", options)


def quarters(collection: Collection) -> tuple[Collection, Collection]:
    """The clusters on which the models were designed, and the quarter that was set aside."""
    names = sorted(collection.cmds)
    aside = set(np.random.default_rng(2027).permutation(names)[: len(names) // 4])

    def part(chosen: list[str]) -> Collection:
        cmds = {name: collection.cmds[name] for name in chosen}
        return Collection(collection.title, cmds, collection.labels.loc[chosen])

    return part([n for n in names if n not in aside]), part([n for n in names if n in aside])


def accuracy(folder: Path, name: str) -> Iterator[Row]:
    whole = real_set(folder, name)
    explored, aside = quarters(whole)
    targets = list(whole.labels)

    def row(method: str, clusters: Collection, rms: object, inside: object = None) -> Row:
        cells = [f"{value:.3f}" for value in rms]
        if inside is not None:
            cells = [f"{cell} ({share:.0%})" for cell, share in zip(cells, inside, strict=True)]
        return {"Method": method, "Clusters": len(clusters.cmds)} | dict(
            zip(targets, cells, strict=True)
        )

    def scored(method: str, model: Model, clusters: Collection) -> Row:
        summaries = [summarise(cmd.color, cmd.mag) for cmd in clusters.cmds.values()]
        found, true = model.predict(summaries, targets=targets), clusters.labels.to_numpy()
        inside = ((found.low <= true) & (true <= found.high)).mean(axis=0)
        return row(method, clusters, np.sqrt(np.mean((found.values - true) ** 2, axis=0)), inside)

    linear = [validate(whole, target) for target in targets]
    yield row("Predicting the mean", whole, [fit.baseline_rms for fit in linear])
    yield row("`linear`", whole, [fit.rms for fit in linear])
    for method, guide in (("`best`", gaia_model()), ("`best` without the guide", None)):
        fits = finish(validate_best(whole, targets, guide, FOLDS[name]))
        yield row(method, whole, [fit.rms for fit in fits], [fit.coverage for fit in fits])
    yield scored("`best`, set-aside quarter", finish(train(explored, targets, gaia_model())), aside)
    yield scored("Simulation-trained", gaia_model(), whole)
    yield scored("Simulation-trained, set-aside quarter", gaia_model(), aside)
    if name == "open":
        peer = pd.read_csv(folder / "open" / "cavallo2024.csv", index_col="cluster")
        for ending, clusters in (("", whole), (", set-aside quarter", aside)):
            errors = peer.reindex(clusters.labels.index)[targets] - clusters.labels
            yield row(f"Cavallo et al. 2024{ending}", clusters, np.sqrt((errors**2).mean()))


def declining(folder: Path) -> Iterator[Row]:
    """What `predict` answers with no training set, where the answer should often be blank."""
    clusters = real_set(folder, "globular")
    whole, true = list(clusters.cmds.values()), clusters.labels["dm_v"]
    aside = list(quarters(clusters)[1].cmds)
    cases = {"Whole": whole}
    for limit in (18, 17, 16):
        cases[f"Cut at G < {limit}"] = [
            c.where(c.mag < limit) for c in whole if c.mag.min() < limit
        ]
    cases["Their non-members alone"] = [
        CMD(c.name, *c.nonmembers.T.copy(), c.axes) for c in whole if c.nonmembers is not None
    ]
    for title, cmds in cases.items():
        found = estimate(*cmds, targets="dm_v").set_index("cluster")
        off, half_width = (found["dm_v"] - true).abs(), (found["dm_v_hi"] - found["dm_v_lo"]) / 2
        yield {
            "Globulars": title,
            "CMDs": len(cmds),
            "Answered": int(off.count()),
            "Of those set aside": f"{off[aside].count()} of {found.index.isin(aside).sum()}",
            "Confident misses": int(
                (off > np.maximum(0.5, 3 * half_width.reindex(off.index))).sum()
            ),
            "RMS of dm_v": float(np.sqrt((off**2).mean())),
        }


def linear_against_refitting(collection: Collection) -> Iterator[Row]:
    features = feature_table(collection, 3).for_models()
    values = collection.labels["dm"].to_numpy()
    ours = partial(leave_one_out, features, values)
    theirs = partial(cross_val_predict, LinearRegression(), features, values, cv=LeaveOneOut())
    fast, slow = best_time(ours), best_time(theirs, 2)
    yield {
        "Clusters": len(values),
        "Ours (ms)": 1e3 * fast,
        "scikit-learn's refits (ms)": 1e3 * slow,
        "Ratio": slow / fast,
        "Largest difference": float(np.abs(ours() - theirs()).max()),
    }


def mock_set(count: int) -> Collection:
    axes = gaia_model().axes
    every = mock_catalogues(isochrone_grid(), sample_field(axes), 1)
    mocks = list(islice(((truth[:-1], stars) for truth, stars in every if not truth[-1]), count))
    cmds = {str(i): CMD(str(i), *stars.T.copy(), axes) for i, (_, stars) in enumerate(mocks)}
    labels = pd.DataFrame([truth for truth, _ in mocks], list(cmds), LABELS)
    return Collection("simulated", cmds, labels.drop(columns="feh"))


def best_times(name: str, collection: Collection, folds: int | None) -> Row:
    targets, cmd = list(collection.labels), next(iter(collection.cmds.values()))
    model = finish(train(collection, targets, gaia_model()))

    def afresh() -> None:  # a copy of the collection has nothing cached
        finish(validate_best(replace(collection), targets, gaia_model(), folds))

    def one(model: Model) -> float:
        return 1e3 * best_time(lambda: model.predict(summarise(cmd.color, cmd.mag)))

    return {
        "Set": name,
        "Clusters": len(collection.cmds),
        "Folds": folds or "leave-one-out",
        "Cross-validation (s)": best_time(afresh, 1, warm_up=False),
        "One estimate (ms)": one(model),
        "One simulation-trained estimate (ms)": one(gaia_model()),
    }


def summary_times() -> Iterator[Row]:
    cmd = sample_collection().cmds["NGC 104"]
    for n in (1_000, 10_000, 100_000):
        # Ten different samples, because a processor learns the branches of a repeated one.
        rows = [np.random.default_rng(seed).permutation(len(cmd))[:n] for seed in range(10)]
        samples = [(cmd.color[each], cmd.mag[each]) for each in rows]
        seconds = best_time(lambda samples=samples: [summarise(*stars) for stars in samples])
        yield {"Stars": n, "ns a star": 1e8 * seconds / n}


def main() -> None:
    folder = real_data()
    if sys.argv[1:] == ["accuracy"]:
        if not folder:
            sys.exit("Set CMD_EXPLORER_REAL_DATA to the folder of real catalogues.")
        for name in FOLDS:
            print_table(f"RMS and interval coverage: {name} clusters", accuracy(folder, name))
        print_table("Declining", declining(folder))
        return
    sets = [(name, real_set(folder, name), FOLDS[name]) for name in FOLDS] if folder else []
    simulated = [("simulated", mock_set(count), 10) for count in (766, 7660)]
    usual = sets[-1] if sets else simulated[0]
    print_table(f"Linear leave-one-out, {usual[0]} clusters", linear_against_refitting(usual[1]))
    print_table("The best model", (best_times(*each) for each in sets + simulated))
    print_table("A cluster's summary", summary_times())


if __name__ == "__main__":
    main()
