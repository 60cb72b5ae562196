"""A table made ready for clustering, which remembers the work that does not depend on k."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.errors import InputError
from explorer.core.stability import imputation
from explorer.core.stability.consensus import consensus
from explorer.core.stability.design import Options, Stars
from explorer.core.stability.pipelines import (
    PUBLISHED_COUNT,
    Pipeline,
    distinct_pipelines,
    run_pipeline,
)
from explorer.core.stability.samples import Sample, Sampler, derived_seed
from explorer.core.stability.tasks import Crew, Task


@dataclass(frozen=True, eq=False)
class Clustering:
    """The consensus on one sample, with each pipeline's own labels in `runs`."""

    sample: Sample
    labels: Ints
    positions: Ints
    runs: Ints


class Lab:
    """Keep one while the table, its design and the seed stay the same: it reuses its embeddings."""

    def __init__(self, stars: Stars, seed: int = 0) -> None:
        self.stars, self.seed = stars, seed
        self.notes = list(stars.notes)
        self.features = stars.design.features
        self._choose_rows()
        self._drop_flat_features()
        numbers = {name: column for column, name in enumerate(self.features)}
        feature_sets = {
            name: tuple(sorted(numbers[feature] for feature in members if feature in numbers))
            for name, members in stars.design.feature_sets.items()
        }
        passing = np.concatenate([self.reference.rows, self.held_out.rows])
        has_gaps = bool(np.isnan(self.values[passing]).any())
        self.pipelines = distinct_pipelines(feature_sets, has_gaps)
        self._describe()
        self.tables: dict[str, Floats] = {}
        self.embeddings: dict[tuple[str, Pipeline], Floats] = {}

    def require_stars(self, options: Options) -> None:
        if len(self.reference) < options.fewest_stars:
            raise InputError(
                f"Only {len(self.reference):,} training stars pass the default cuts, "
                f"and k = {options.k} needs at least {options.fewest_stars:,}."
            )

    @property
    def forests_to_fit(self) -> int:
        if self.tables or all(pipeline.imputation == "mean" for pipeline in self.pipelines):
            return 0
        return imputation.ROUNDS * int(np.isnan(self.values).any(axis=0).sum())

    def fill_gaps(self, crew: Crew) -> Iterator[None]:
        """Impute and standardise every row, once. Yields after each forest."""
        if self.tables:
            return
        training = self.reference.rows
        filled = {"mean": imputation.fill_with_means(self.values, training)}
        if self.forests_to_fit:
            seed = derived_seed(self.seed, "imputation")
            filled["forest"] = yield from imputation.fill_with_forests(
                self.values, training, seed, crew
            )
        self.tables = {how: imputation.standardise(rows, training) for how, rows in filled.items()}

    def points(self, sample: Sample, pipeline: Pipeline) -> Floats:
        return self.tables[pipeline.imputation][sample.rows].take(pipeline.columns, axis=1)

    def cluster(
        self, samples: Iterable[Sample], options: Options, crew: Crew
    ) -> Iterator[Clustering | None]:
        """Yield once for each pipeline run: None, or the consensus if it was a sample's last."""
        distinct = {sample.key: sample for sample in samples}
        slowest_first = sorted(self.pipelines, key=lambda pipeline: not pipeline.uses_tsne)
        tasks = (
            self._task(sample, pipeline, options)
            for sample in distinct.values()
            for pipeline in slowest_first
        )
        done: dict[str, dict[Pipeline, Ints]] = defaultdict(dict)
        for (key, pipeline), (labels, embedding) in crew.run(tasks):
            if embedding is not None:
                self.embeddings[key, pipeline] = embedding
            done[key][pipeline] = labels
            if len(done[key]) < len(self.pipelines):
                yield None
                continue
            finished = done.pop(key)
            runs = np.array([finished[pipeline] for pipeline in self.pipelines])
            agreed = crew.call(consensus, runs, options.k)
            yield Clustering(distinct[key], agreed.labels, agreed.positions, runs)

    def _task(self, sample: Sample, pipeline: Pipeline, options: Options) -> Task:
        key = sample.key, pipeline
        if key in self.embeddings:
            points, view = self.embeddings[key], "raw"
        else:
            points, view = self.points(sample, pipeline), pipeline.view
        seed = derived_seed(self.seed, sample.key, str(pipeline))
        return Task(key, run_pipeline, (points, view, options.method, options.k, seed))

    def _choose_rows(self) -> None:
        self.values = np.column_stack([self.stars.columns[name] for name in self.features])
        self.usable = np.isfinite(self.values).sum(axis=1) > 0
        self.sampler = Sampler(self.stars, self.usable, self.seed)
        self.reference = self.sampler.sample(self.sampler.passing())
        self.held_out = self.sampler.sample(self.sampler.passing(training=False))
        if len(self.reference) < 2:
            raise InputError(self._why_no_stars())

    def _why_no_stars(self) -> str:
        if not self.usable.any():
            return f"No row has a value in {', '.join(self.features)}."
        for cut in self.stars.design.cuts:
            if not cut.passes(self.stars.columns[cut.column], cut.default).any():
                return f"No row passes the cut {cut.at(cut.default)}."
        return "Too few stars pass the default cuts to be clustered."

    def _drop_flat_features(self) -> None:
        varied = []
        for name, values in zip(self.features, self.values[self.reference.rows].T, strict=True):
            distinct = len(np.unique(values[~np.isnan(values)]))
            if distinct > 1:
                varied.append(name)
            else:
                fault = "constant" if distinct else "empty"
                self.notes.append(f"{name} is {fault} among the training stars, and is left out.")
        if not varied:
            raise InputError("Every feature is empty or constant among the training stars.")
        if varied != self.features:
            self.features = varied
            self._choose_rows()
            self._drop_flat_features()

    def _describe(self) -> None:
        rows, training, test = len(self.values), len(self.reference), len(self.held_out)
        if blank := rows - int(self.usable.sum()):
            self.notes.append(f"Rows left out for having none of the features: {blank:,}.")
        self.notes.append(
            f"{rows:,} rows hold {self.sampler.n_stars:,} stars, of which {training + test:,} pass "
            f"the default cuts: {training:,} for training and {test:,} held out."
        )
        sets = {pipeline.feature_set: pipeline.columns for pipeline in self.pipelines}
        for name, columns in sets.items():
            self.notes.append(f"{name} features: {', '.join(self.features[i] for i in columns)}.")
        if len(self.pipelines) < PUBLISHED_COUNT:
            self.notes.append(
                f"{len(self.pipelines)} pipelines run, not {PUBLISHED_COUNT}: on these columns "
                "the others would repeat them."
            )
