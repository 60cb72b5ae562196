"""The whole validation: reference clusters, the sweep, held-out stars and the controls."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints
from explorer.core.stability import chance, held_out
from explorer.core.stability.agreement import ari, best_jaccard, matching_numbers
from explorer.core.stability.chance import Point
from explorer.core.stability.consensus import local_stability
from explorer.core.stability.design import Options
from explorer.core.stability.lab import Clustering, Lab
from explorer.core.stability.results import Progress, Results, table
from explorer.core.stability.samples import Sample, derived_seed, subsample
from explorer.core.stability.tasks import Crew

_JACCARD_SUBSAMPLES = 5


def run_study(lab: Lab, options: Options, crew: Crew | None = None) -> Generator[Progress]:
    """Yield after every task. The last `results` are complete; any earlier ones are sound too.

    Setting `crew.stop` raises `concurrent.futures.CancelledError` out of the generator.
    """
    lab.require_stars(options)
    crew = crew or Crew()
    with crew.stopping_on_error():
        yield from _Study(lab, options, crew).run()


def blank_results(lab: Lab, options: Options) -> Results:
    stars = lab.stars
    return Results(stars.design, options, lab.seed, stars.source, stars.simulated, tuple(lab.notes))


class _Study:
    reference: Clustering

    def __init__(self, lab: Lab, options: Options, crew: Crew) -> None:
        self.lab, self.options, self.crew = lab, options, crew
        self.results = blank_results(lab, options)
        self.points = chance.sweep_points(lab)
        # Each distinct sample that can be clustered and is not the reference, by its key.
        self.moved = {
            point.sample.key: point
            for point in self.points
            if point.sample.key != lab.reference.key and not self._reason(point)
        }
        self.by_star: dict[str, Ints] = {}
        self.control_aris: dict[str, list[float]] = defaultdict(list)
        self.emptied: dict[str, dict[str, int]] = {}
        self.verdicts = {lab.reference.key: chance.SAME_STARS}

    def run(self) -> Iterator[Progress]:
        lab = self.lab
        yield from self._stage("Filling gaps", lab.forests_to_fit, lab.fill_gaps(self.crew))
        yield from self._cluster("Reference clusters", [lab.reference], self._take_reference)
        samples = [point.sample for point in self.moved.values()]
        yield from self._cluster("Sweeping the cuts", samples, self._take_point)
        yield from self._generalize()
        yield from self._resample()
        if self.options.controls and self.points:
            yield from self._run_controls()
            yield from self._judge()
        self._publish(complete=True)
        yield Progress("Done", 1, 1, self.results)

    def _stage(self, name: str, total: int, steps: Iterator[Any]) -> Iterator[Progress]:
        for done, _ in enumerate(steps, 1):
            yield Progress(name, done, total, self.results)

    def _cluster(
        self, stage: str, samples: Sequence[Sample], take: Callable[[Clustering], None]
    ) -> Iterator[Progress]:
        total = len({sample.key for sample in samples}) * len(self.lab.pipelines)
        for done, found in enumerate(self.lab.cluster(samples, self.options, self.crew), 1):
            if found:
                take(found)
            yield Progress(stage, done, total, self.results)

    def _publish(self, **changes: Any) -> None:
        self.results = replace(self.results, **changes)

    def _note(self, note: str) -> None:
        self._publish(notes=(*self.results.notes, note))

    def _spread(self, found: Clustering) -> Ints:
        return self.lab.sampler.by_star(found.sample, found.labels)

    def _take_reference(self, found: Clustering) -> None:
        lab, rows = self.lab, found.sample.rows
        # Numbering by the first feature, usually [Fe/H], keeps numbers alike from run to run.
        means = pd.Series(lab.tables["mean"][rows, 0]).groupby(found.labels).transform("mean")
        labels = (
            pd.DataFrame({"mean": means, "tie": found.labels}).groupby(["mean", "tie"]).ngroup()
        )
        self.reference = found = replace(found, labels=labels.to_numpy() + 1)
        shown = [p for p in lab.pipelines if p.view == "t-SNE 30"][-1]
        tsne_1, tsne_2 = lab.embeddings[found.sample.key, shown].astype(np.float64).T
        stars = pd.DataFrame(
            {
                "id": lab.stars.ids[rows],
                "cluster": found.labels,
                "local_stability": local_stability(found.runs, found.labels),
                "known_name": lab.stars.known_names[rows],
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
            abundances=pd.DataFrame(lab.values[rows], columns=lab.features),
            runs=pd.DataFrame(found.runs.T, columns=[str(p) for p in lab.pipelines]),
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
        ours = self.lab.sampler.star_of_row[self.reference.sample.rows]
        done = [point for point in self.points if point.sample.key in self.by_star]
        columns = {point.name: self.by_star[point.sample.key][ours] for point in done}
        self._publish(sweep_labels=pd.DataFrame(columns))
        self._publish_sweep()

    def _shared(self, point: Point) -> int:
        return min(len(point.sample), len(self.lab.reference))

    def _reason(self, point: Point) -> str:
        left, needed = self._shared(point), self.options.fewest_stars
        if left >= needed:
            return ""
        return f"Too few stars: {left:,} are left, and k = {self.options.k} needs {needed:,}."

    def _ari(self, key: str) -> float:
        return ari(self.by_star[self.lab.reference.key], self.by_star[key])

    def _publish_sweep(self) -> None:
        reference, rows = self.by_star[self.lab.reference.key], []
        controls = [
            {"cut": chance.NEW_SEED, "ari": value}
            for value in sorted(self.control_aris[self.lab.reference.key])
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

    def _generalize(self) -> Iterator[Progress]:
        lab, clustered = self.lab, list[Clustering]()
        if len(lab.held_out) < self.options.fewest_stars:
            self._note(
                f"Too few stars are held out ({len(lab.held_out)}) to test generalizability."
            )
            return
        yield from self._cluster("Clustering the held-out stars", [lab.held_out], clustered.append)
        tasks = list(held_out.prediction_tasks(lab, self.reference))
        predictions = {task.key: np.empty(0, np.int64) for task in tasks}  # fixes their order
        steps = (predictions.update([finished]) for finished in self.crew.run(tasks))
        yield from self._stage("Predicting the held-out stars", len(tasks), steps)
        votes = pd.DataFrame(list(predictions.values())).mode().iloc[0].to_numpy(np.int64)
        own = clustered[0].labels
        own = matching_numbers(own, votes)[own]
        scores, confusion = held_out.score(own, predictions, len(self.results.clusters))
        local = scores.filter(like="cluster_").mean().to_numpy()
        ids = lab.stars.ids[lab.held_out.rows]
        self._publish(
            generalizability=scores,
            confusion=confusion,
            held_out=pd.DataFrame({"id": ids, "test_cluster": own, "predicted_cluster": votes}),
            clusters=self.results.clusters.assign(generalizability=local),
        )

    def _resample(self) -> Iterator[Progress]:
        seeds = (derived_seed(self.lab.seed, "jaccard", i) for i in range(_JACCARD_SUBSAMPLES))
        samples = [subsample(self.lab.reference, seed) for seed in seeds]
        scores: dict[str, Floats] = {}

        def take(found: Clustering) -> None:
            scores[found.sample.key] = best_jaccard(
                self._spread(self.reference), self._spread(found)
            )

        yield from self._cluster("Subsampling", samples, take)
        jaccard = pd.DataFrame([scores[sample.key] for sample in samples]).mean().to_numpy()
        self._publish(clusters=self.results.clusters.assign(jaccard=jaccard))

    def _run_controls(self) -> Iterator[Progress]:
        lab, home, draws = self.lab, self.lab.reference.key, range(self.options.controls)
        # Each control sample, the point whose band it joins, and the clustering it is compared to.
        plan = [(Sample(lab.reference.rows, repeat=i + 1), home, home) for i in draws]
        for key, point in self.moved.items():
            larger = lab.sampler.sample(point.loose).key
            plan += [(chance.random_twin(lab, point, "band", i), key, larger) for i in draws]
        roles = {sample.key: (band, larger) for sample, band, larger in plan}

        def take(found: Clustering) -> None:
            band, larger = roles[found.sample.key]
            self.control_aris[band].append(ari(self.by_star[larger], self._spread(found)))
            if len(self.control_aris[band]) == len(draws):
                if band != home and self._ari(band) >= min(self.control_aris[band]):
                    self.verdicts.setdefault(band, chance.WITHIN_CHANCE)
                self._publish_sweep()

        yield from self._cluster("Random controls", [sample for sample, _, _ in plan], take)

    def _judge(self) -> Iterator[Progress]:
        draws = chance.draws_needed(len(self.moved))

        def test(point: Point) -> Iterator[None]:
            real = yield from chance.beats_chance(self.lab, point, self.options.k, draws, self.crew)
            self.verdicts[point.sample.key] = chance.MATTERS if real else chance.UNCONFIRMED
            self._publish_sweep()

        for key, point in self.moved.items():
            if key not in self.verdicts:
                yield from self._stage(f"Testing {point.name} against chance", draws, test(point))
