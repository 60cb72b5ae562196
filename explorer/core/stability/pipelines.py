"""The pipelines: an imputation, a set of features and a view of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.embedding.tsne import principal_components, rough_tsne
from explorer.core.stability.clustering.landmarks import through_landmarks
from explorer.runtime.progress import checkpoint

PUBLISHED_COUNT = 18
_PERPLEXITIES = {"t-SNE 100": 100, "t-SNE 30": 30}
_COMPONENTS = 4
_RAW_ONLY = "Big"


@dataclass(frozen=True)
class Pipeline:
    imputation: str
    feature_set: str
    columns: tuple[int, ...]
    view: str

    @property
    def uses_tsne(self) -> bool:
        return self.view in _PERPLEXITIES

    def __str__(self) -> str:
        return f"{self.imputation} / {self.feature_set} / {self.view}"


def distinct_pipelines(
    feature_sets: Mapping[str, tuple[int, ...]], has_gaps: bool
) -> list[Pipeline]:
    """The published combinations, less those that would repeat another on these columns."""
    first_names: dict[tuple[int, ...], str] = {}
    for name, columns in feature_sets.items():
        if columns:
            first_names.setdefault(columns, name)
    imputations, pipelines = ["mean", "forest"] if has_gaps else ["mean"], []
    for columns, name in first_names.items():
        views = ["raw"]
        if name != _RAW_ONLY or len(first_names) == 1:
            # Keeping every principal component only rotates the stars.
            views += ["PCA"] * (len(columns) > _COMPONENTS) + list(_PERPLEXITIES)
        pipelines += [Pipeline(how, name, columns, view) for how in imputations for view in views]
    return pipelines


def project(points: Floats, view: str, seed: int) -> Floats:
    if view in _PERPLEXITIES:
        embed = partial(
            rough_tsne, perplexity=_PERPLEXITIES[view], seed=seed, checkpoint=checkpoint
        )
        # t-SNE works in single precision, so kept embeddings lose little by being half the size.
        return through_landmarks(points, embed, seed).astype(np.float32)
    return principal_components(points, _COMPONENTS) if view == "PCA" else points
