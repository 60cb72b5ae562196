"""The whole validation: reference clusters, the sweep, held-out stars and the controls."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints
from explorer.core.stability import chance, held_out
from explorer.core.stability.chance import Point
from explorer.core.stability.clustering.agreement import ari, best_jaccard, matching_numbers
from explorer.core.stability.consensus import local_stability
from explorer.core.stability.design import Options
from explorer.core.stability.prepared import Clustering, PreparedStars
from explorer.core.stability.results import Results, table
from explorer.core.stability.samples import Sample, derived_seed, subsample
from explorer.runtime.progress import Steps
from explorer.runtime.workers import run_task

_JACCARD_SUBSAMPLES = _REDRAWS = 5
_FEWEST_CONTROLS = 3
_LIKE_SIZE = 0.2  # in the log of the share of rows that a cut keeps


def run_study(
    prepared: PreparedStars, options: Options, pool: Executor | None = None
) -> Steps[Results]:
    """Each step's `so_far` is sound `Results`, and a new object whenever there is more to show."""
    prepared.require_stars(options)
    study = _Study(prepared, options, pool)
    for progress in study.run():
        yield progress._replace(so_far=study.results)
    return study.results


class _Study:
    reference: Clustering
    votes: Ints  # the held-out stars' clusters

    def __init__(self, prepared: PreparedStars, options: Options, pool: Executor | None) -> None:
        self.prepared, self.options, self.pool = prepared, options, pool
        self.results = prepared.blank_results(options)
        self.points = chance.sweep_points(prepared)
        # Each distinct sample that can be clustered and is not the reference, by its key.
        self.moved = {
            point.sample.key: point
            for point in self.points
            if point.sample.key != prepared.reference.key and not self._reason(point)
        }
        self.by_star: dict[str, Ints] = {}
        self.control_aris: dict[str, list[float]] = defaultdict(list)
        self.emptied: dict[str, dict[str, int]] = {}
        self.verdicts = {prepared.reference.key: chance.SAME_STARS}

    def run(self) -> Steps[None]:
        prepared = self.prepared
        yield from prepared.fill_gaps(self.pool)
        yield from self._cluster("Reference clusters", [prepared.reference], self._take_reference)
        samples = [point.sample for point in self.moved.values()]
        yield from self._cluster("Sweeping the cuts", samples, self._take_point)
        yield from self._generalize()
        yield from self._resample()
        yield from self._redraw()
        if self.options.controls and self.points:
            yield from self._run_controls()
            yield from self._judge()
        self._publish(complete=True)

    def _cluster(
        self, stage: str, samples: Sequence[Sample], take: Callable[[Clustering], None]
    ) -> Steps[None]:
        return self.prepared.cluster(stage, samples, self.options, take, self.pool)

    def _publish(self, **changes: Any) -> None:
        self.results = replace(self.results, **changes)

    def _note(self, note: str) -> None:
        self._publish(notes=(*self.results.notes, note))

    def _spread(self, found: Clustering) -> Ints:
        return self.prepared.sampler.by_star(found.sample, found.labels)

    def _take_reference(self, found: Clustering) -> None:
        prepared, rows = self.prepared, found.sample.rows
        # Numbering by the first feature, usually [Fe/H], keeps numbers alike from run to run.
        means = pd.Series(prepared.tables["mean"][rows, 0]).groupby(found.labels).transform("mean")
        labels = (
            pd.DataFrame({"mean": means, "tie": found.labels}).groupby(["mean", "tie"]).ngroup()
        )
        self.reference = found = replace(found, labels=labels.to_numpy() + 1)
        shown = [p for p in prepared.pipelines if p.view == "t-SNE 30"][-1]
        tsne_1, tsne_2 = (
            run_task(prepared.projection(found.sample, shown), self.pool).astype(np.float64).T
        )
        stars = pd.DataFrame(
            {
                "id": prepared.stars.ids[rows],
                "cluster": found.labels,
                "local_stability": local_stability(found.runs, found.labels),
                "known_name": prepared.stars.known_names[rows],
                "tsne_1": tsne_1,
                "tsne_2": tsne_2,
                "heat_map_position": np.argsort(np.lexsort((found.positions, found.labels))),
            }
        )
        summary = stars.groupby("cluster", as_index=False).agg(
            n_stars=("id", "size"), local_stability=("local_stability", "mean")
        )
        if len(summary) < self.options.k:
            self._note(f"The pipelines tell apart only {len(summary)} groups of stars.")
        self._publish(
            labels=stars,
            stars=prepared.every_row(stars, None),
            abundances=pd.DataFrame(prepared.values[rows], columns=prepared.features),
            runs=pd.DataFrame(found.runs.T, columns=[str(p) for p in prepared.pipelines]),
            clusters=table("clusters", summary.to_dict("records")),
        )
        self._take_point(found)

    def _take_point(self, found: Clustering) -> None:
        key, labels, reference = found.sample.key, self._spread(found), self._spread(self.reference)
        self.by_star[key] = labels = matching_numbers(labels, reference)[labels]
        emptied = {
            "removed_cluster": chance.emptied_cluster(reference, labels),
            "added_cluster": chance.emptied_cluster(labels, reference),
        }
        self.emptied[key] = {column: cluster for column, cluster in emptied.items() if cluster}
        if self.emptied[key]:
            self.verdicts[key] = chance.MATTERS
        ours = self.prepared.sampler.star_of_row[self.reference.sample.rows]
        done = [point for point in self.points if point.sample.key in self.by_star]
        columns = {point.name: self.by_star[point.sample.key][ours] for point in done}
        self._publish(sweep_labels=pd.DataFrame(columns))
        self._publish_sweep()

    def _shared(self, point: Point) -> int:
        return min(len(point.sample), len(self.prepared.reference))

    def _reason(self, point: Point) -> str:
        left, needed = self._shared(point), self.options.fewest_stars
        if left >= needed:
            return ""
        return f"Too few stars: {left:,} are left, and k = {self.options.k} needs {needed:,}."

    def _ari(self, key: str) -> float:
        return ari(self.by_star[self.prepared.reference.key], self.by_star[key])

    def _publish_sweep(self) -> None:
        reference, rows = self.by_star[self.prepared.reference.key], []
        controls = [
            {"cut": chance.NEW_SEED, "ari": value}
            for value in sorted(self.control_aris[self.prepared.reference.key])
        ]
        for point in self.points:
            key = point.sample.key
            row = {
                "parameter": point.cut.column,
                "value": point.value,
                "n_stars": len(point.sample),
                "cut": point.name,
                "n_shared": self._shared(point),
                "verdict": self.verdicts.get(key, ""),
                "reason": self._reason(point),
            }
            if key in self.by_star:
                labels = self.by_star[key]
                changed = (labels != reference) & (labels > 0) & (reference > 0)
                row |= {"ari": self._ari(key), "n_changed": changed.sum()} | self.emptied[key]
            if band := sorted(self.control_aris[key]):
                row |= {"control_low": band[0], "control_high": band[-1]}
            if key in self.moved:
                controls += [{"cut": point.name, "ari": value} for value in band]
            rows.append(row)
        self._publish(sweep=table("sweep", rows), controls=table("controls", controls))

    def _generalize(self) -> Steps[None]:
        prepared, clustered = self.prepared, list[Clustering]()
        votes = np.empty(0, np.int64)
        if len(prepared.held_out):
            predictions = yield from held_out.predict(prepared, self.reference, self.pool)
            votes = pd.DataFrame(list(predictions.values())).mode().iloc[0].to_numpy(np.int64)
        self.votes = votes
        self._publish(stars=prepared.every_row(self.results.labels, votes))
        if len(votes) < self.options.fewest_stars:
            self._note(f"Too few stars are held out ({len(votes)}) to test generalizability.")
            return
        yield from self._cluster(
            "Clustering the held-out stars", [prepared.held_out], clustered.append
        )
        own = clustered[0].labels
        own = matching_numbers(own, votes)[own]
        scores, confusion = held_out.score(own, predictions, len(self.results.clusters))
        local = scores.filter(like="cluster_").mean().to_numpy()
        ids = prepared.stars.ids[prepared.held_out.rows]
        self._publish(
            generalizability=scores,
            confusion=confusion,
            held_out=pd.DataFrame({"id": ids, "test_cluster": own, "predicted_cluster": votes}),
            clusters=self.results.clusters.assign(generalizability=local),
        )

    def _resample(self) -> Steps[None]:
        seeds = (derived_seed(self.prepared.seed, "jaccard", i) for i in range(_JACCARD_SUBSAMPLES))
        samples = [subsample(self.prepared.reference, seed) for seed in seeds]
        scores: dict[str, Floats] = {}

        def take(found: Clustering) -> None:
            scores[found.sample.key] = best_jaccard(
                self._spread(self.reference), self._spread(found)
            )

        yield from self._cluster("Subsampling", samples, take)
        jaccard = pd.DataFrame([scores[sample.key] for sample in samples]).mean().to_numpy()
        self._publish(clusters=self.results.clusters.assign(jaccard=jaccard))

    def _redraw(self) -> Steps[None]:
        """Cluster the stars again with each abundance drawn afresh within its error."""
        prepared, runs = self.prepared, dict[str, Ints]()
        if not prepared.stars.errors.keys() & prepared.features:
            return
        samples = [Sample(prepared.reference.rows, i + 1, is_redrawn=True) for i in range(_REDRAWS)]

        def take(found: Clustering) -> None:
            runs[found.sample.key] = found.labels

        yield from self._cluster("Redrawing within the errors", samples, take)
        reference, again = self.reference.labels, [runs[sample.key] for sample in samples]
        kept = np.mean(
            [matching_numbers(run, reference)[run] == reference for run in again], axis=0
        )
        survival = np.mean([best_jaccard(reference, run) for run in again], axis=0)
        stars = prepared.every_row(self.results.labels.assign(survival=kept), self.votes)
        self._publish(stars=stars, clusters=self.results.clusters.assign(survival=survival))

    def _run_controls(self) -> Steps[None]:
        """Cuts of like size share their controls, which stop once all of them are within chance."""
        prepared, home = self.prepared, self.prepared.reference.key
        groups: dict[int, list[Point]] = defaultdict(list)
        for point in self.moved.values():
            groups[int(np.log(len(point.loose) / len(point.strict)) / _LIKE_SIZE)].append(point)
        # For each control sample: the bands that it joins, and the clustering it is compared to.
        roles: dict[str, tuple[list[str], str]] = {}

        def take(found: Clustering) -> None:
            bands, larger = roles[found.sample.key]
            score = ari(self.by_star[larger], self._spread(found))
            for band in bands:
                self.control_aris[band].append(score)

        for draw in range(self.options.controls):
            samples = [Sample(prepared.reference.rows, repeat=draw + 1)] * (draw < _FEWEST_CONTROLS)
            roles |= {sample.key: ([home], home) for sample in samples}
            for points in groups.values():
                keys = [point.sample.key for point in points]
                if draw < _FEWEST_CONTROLS or not all(key in self.verdicts for key in keys):
                    point = points[draw % len(points)]
                    samples.append(chance.random_twin(prepared, point, "band", draw))
                    roles[samples[-1].key] = keys, prepared.sampler.sample(point.loose).key
            yield from self._cluster(f"Random controls, round {draw + 1}", samples, take)
            for key in self.moved:
                if self._ari(key) >= min(self.control_aris[key]):
                    self.verdicts.setdefault(key, chance.WITHIN_CHANCE)
            self._publish_sweep()

    def _judge(self) -> Steps[None]:
        k, draws = self.options.k, chance.draws_needed(len(self.moved))
        for key, point in self.moved.items():
            if key not in self.verdicts:
                real = yield from chance.beats_chance(self.prepared, point, k, draws, self.pool)
                self.verdicts[key] = chance.MATTERS if real else chance.UNCONFIRMED
                self._publish_sweep()
