"""CMD Explorer's Python API. Each name loads on first use."""

lazy from explorer.catalogs.collection import open_collection, read_collection
lazy from explorer.catalogs.contaminants import contaminants
lazy from explorer.catalogs.options import ReadOptions
lazy from explorer.catalogs.read import read_cmd
lazy from explorer.catalogs.samples import sample_collection, sample_cone
lazy from explorer.cli import main
lazy from explorer.core.data.bands import Axes
lazy from explorer.core.data.cmd import CMD
lazy from explorer.core.data.collection import Collection
lazy from explorer.core.data.regions import apply_regions
lazy from explorer.core.embedding.cluster_map import map_clusters
lazy from explorer.core.embedding.tsne import tsne
lazy from explorer.core.errors import InputError
lazy from explorer.core.models.regression import validate
lazy from explorer.core.quadtree.features import feature_table
lazy from explorer.core.quadtree.perturb import Perturbation, Perturber
lazy from explorer.core.quadtree.robustness import compare
lazy from explorer.core.quadtree.transformer import QuadtreeFeatures
lazy from explorer.core.quadtree.tree import quadtree_features
lazy from explorer.core.stability.consensus import consensus_labels
lazy from explorer.estimates import estimate, validate_best
lazy from explorer.estimator import ClusterRegressor
lazy from explorer.fitting import fit_isochrone
lazy from explorer.jupyter import show
lazy from explorer.members import Members, find_members
lazy from explorer.plots.cmd import plot_cmd
lazy from explorer.plots.members import apply_lassos
lazy from explorer.study import stability_study

__version__ = "0.1.0"
__all__ = [
    "CMD",
    "Axes",
    "ClusterRegressor",
    "Collection",
    "InputError",
    "Members",
    "Perturbation",
    "Perturber",
    "QuadtreeFeatures",
    "ReadOptions",
    "apply_lassos",
    "apply_regions",
    "compare",
    "consensus_labels",
    "contaminants",
    "estimate",
    "feature_table",
    "find_members",
    "fit_isochrone",
    "main",
    "map_clusters",
    "open_collection",
    "plot_cmd",
    "quadtree_features",
    "read_cmd",
    "read_collection",
    "sample_collection",
    "sample_cone",
    "show",
    "stability_study",
    "tsne",
    "validate",
    "validate_best",
]
