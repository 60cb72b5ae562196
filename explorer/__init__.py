"""CMD Explorer's Python API. Names load on first use, so importing the package costs nothing."""

from importlib import import_module
from typing import Any

_HOMES = {
    "CMD": "core.data.cmd",
    "ClusterRegressor": "estimator",
    "InputError": "core.errors",
    "Perturbation": "core.quadtree.perturb",
    "Perturber": "core.quadtree.perturb",
    "QuadtreeFeatures": "core.quadtree.transformer",
    "ReadOptions": "catalogs.options",
    "apply_regions": "core.data.regions",
    "compare": "core.quadtree.robustness",
    "consensus_labels": "core.stability.consensus",
    "contaminants": "catalogs.contaminants",
    "estimate": "estimates",
    "feature_table": "core.quadtree.features",
    "main": "cli",
    "map_clusters": "core.embedding.cluster_map",
    "open_collection": "catalogs.collection",
    "plot_cmd": "plots.cmd",
    "quadtree_features": "core.quadtree.tree",
    "read_cmd": "catalogs.read",
    "read_collection": "catalogs.collection",
    "sample_collection": "catalogs.samples",
    "tsne": "core.embedding.tsne",
    "validate": "core.models.regression",
    "validate_best": "estimates",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module(f"explorer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
