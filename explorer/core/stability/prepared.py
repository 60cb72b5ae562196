"""A table made ready for clustering, which remembers the work that does not depend on k."""

from collections import defaultdict
from collections.abc import Callable, Iterable, MutableMapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints
from explorer.core.errors import InputError
from explorer.core.stability import imputation
from explorer.core.stability.clustering.methods import partitions
from explorer.core.stability.consensus import survey_consensus
from explorer.core.stability.design import Options, Stars
from explorer.core.stability.pipelines import PUBLISHED_COUNT, Pipeline, distinct_pipelines, project
from explorer.core.stability.results import TABLES, Results
from explorer.core.stability.samples import Sample, Sampler, derived_seed
from explorer.runtime.cache import Cache
from explorer.runtime.progress import Progress, Steps
from explorer.runtime.workers import run_task, run_tasks


@dataclass(frozen=True, eq=False)
class Clustering:
    """The consensus on one sample, with each pipeline's own labels in `runs`."""

    sample: Sample
    labels: Ints
    positions: Ints
    runs: Ints


class PreparedStars:
    """Keep one while the table, its design and the seed stay the same: it reuses its embeddings.

    `finished` keeps each pipeline's labels under all that they depend on, for a later run.
    """

    def __init__(self, stars: Stars, seed: int = 0) -> None:
        self.stars, self.seed = stars, seed
        self.finished: MutableMapping[str, bytes] | None = None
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
        self._embeddings = Cache()

    def require_stars(self, options: Options) -> None:
        if len(self.reference) < options.fewest_stars:
            raise InputError(
                f"Only {len(self.reference):,} training stars pass the default cuts, "
                f"and k = {options.k} needs at least {options.fewest_stars:,}."
            )

    def blank_results(self, options: Options) -> Results:
        stars, notes = self.stars, tuple(self.notes)
        return Results(stars.design, options, self.seed, stars.source, stars.simulated, notes)

    def fill_gaps(self, pool: Executor | None = None) -> Steps[None]:
        """Impute and standardise every row, once."""
        if self.tables:
            return
        training = self.reference.rows
        filled = {"mean": imputation.fill_with_means(self.values, training)}
        if any(pipeline.imputation == "forest" for pipeline in self.pipelines):
            seed = derived_seed(self.seed, "imputation")
            filled["forest"] = yield from imputation.fill_with_forests(
                self.values, training, seed, pool
            )
        self.tables = {how: imputation.standardise(rows, training) for how, rows in filled.items()}

    def points(self, sample: Sample, pipeline: Pipeline) -> Floats:
        rows = self.tables[pipeline.imputation][sample.rows]
        if sample.is_redrawn:
            rng = np.random.default_rng(derived_seed(self.seed, sample.key))
            rows = rows + self._errors[sample.rows] * rng.standard_normal(rows.shape)
        return rows.take(pipeline.columns, axis=1)

    @cached_property
    def _errors(self) -> Floats:
        """In the units of the standardised tables; 0 where there is none."""
        none = np.zeros(len(self.values))
        errors = np.column_stack([self.stars.errors.get(name, none) for name in self.features])
        spread = np.nanstd(self.values[self.reference.rows], axis=0)
        return np.where((errors > 0) & ~np.isnan(self.values), errors, 0) / spread

    def projection(self, sample: Sample, pipeline: Pipeline) -> Callable[[], Floats]:
        """A task that gives the pipeline's view of the sample."""
        seed = self._seed_of(sample, pipeline)
        task = partial(project, self.points(sample, pipeline), pipeline.view, seed)
        if not pipeline.uses_tsne:
            return task
        return partial(self._embeddings.get, (sample.key, pipeline), task)

    def cluster(
        self,
        stage: str,
        samples: Iterable[Sample],
        options: Options,
        take: Callable[[Clustering], object],
        pool: Executor | None,
    ) -> Steps[None]:
        """Run every pipeline on each distinct sample, and hand its consensus to `take`."""
        distinct = {sample.key: sample for sample in samples}
        slowest_first = sorted(self.pipelines, key=lambda pipeline: not pipeline.uses_tsne)

        def task(sample: Sample, pipeline: Pipeline) -> tuple[Any, Callable[[], Any]]:
            seed, name = self._seed_of(sample, pipeline), ""
            if self.finished is not None:
                content = self.points(sample, pipeline).tobytes()
                name = (
                    f"{sha256(content).hexdigest()} {pipeline} {options.k} {options.method} {seed}"
                )
                if kept := self.finished.get(name):
                    return (sample.key, pipeline, ""), partial(np.frombuffer, kept, np.int64)
            work = partial(_labels, self.projection(sample, pipeline), options, seed)
            return (sample.key, pipeline, name), work

        tasks = (task(sample, p) for sample in distinct.values() for p in slowest_first)
        found: dict[str, dict[Pipeline, Ints]] = defaultdict(dict)
        for done, ((key, pipeline, name), labels) in enumerate(run_tasks(tasks, pool), 1):
            if name and self.finished is not None:
                self.finished[name] = labels.astype(np.int64).tobytes()
            found[key][pipeline] = labels
            if len(found[key]) == len(self.pipelines):
                finished = found.pop(key)
                runs = np.array([finished[pipeline] for pipeline in self.pipelines])
                agreed = run_task(partial(survey_consensus, runs, options.k), pool)
                take(Clustering(distinct[key], *agreed, runs))
            yield Progress(stage, done / (len(distinct) * len(self.pipelines)))

    def every_row(self, labels: pd.DataFrame, predicted: Ints | None) -> pd.DataFrame:
        """Each input row's cluster or why it has none. `predicted` are the held-out stars'."""
        stars = self.stars
        reason = np.full(len(stars.ids), "another row of this star is used", object)
        for cut in reversed(stars.design.cuts):
            values = stars.columns[cut.column]
            reason[~cut.passes(values, cut.default)] = f"fails {cut.at(cut.default)}"
            reason[np.isnan(values)] = f"no value of {cut.column} to cut on"
        reason[~self.usable] = "none of the features"
        own = pd.DataFrame({"cluster": np.nan, "held_out": False, "reason": reason})
        own.loc[self.reference.rows, "reason"] = ""
        scores = list(labels.filter(["local_stability", "survival"]))
        for column in ("cluster", *scores):
            own.loc[self.reference.rows, column] = labels[column].to_numpy()
        waiting = "held out, and not yet given a cluster" * (predicted is None)
        own.loc[self.held_out.rows, ["held_out", "reason"]] = True, waiting
        own.loc[self.held_out.rows, "cluster"] = np.nan if predicted is None else predicted
        every = own.set_axis(stars.input_rows).reindex(range(len(stars.input_ids)))
        every = every.fillna({"held_out": False, "reason": "a copy of an earlier row"})
        every = every.assign(row=every.index + 1, id=stars.input_ids)
        return every[[*TABLES["stars"], *scores[1:]]].astype(TABLES["stars"]).reset_index(drop=True)

    def _seed_of(self, sample: Sample, pipeline: Pipeline) -> int:
        return derived_seed(self.seed, sample.key, str(pipeline))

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


def _labels(projection: Callable[[], Floats], options: Options, seed: int) -> Ints:
    return partitions(projection().astype(np.float64), options.method, [options.k], seed)[0]
