# The public names. Editors read this list, and `__init__.py` loads each name from it on first use.

from .catalogs.collection import open_collection as open_collection
from .catalogs.collection import read_collection as read_collection
from .catalogs.contaminants import contaminants as contaminants
from .catalogs.options import ReadOptions as ReadOptions
from .catalogs.read import read_cmd as read_cmd
from .catalogs.samples import sample_collection as sample_collection
from .catalogs.samples import sample_cone as sample_cone
from .cli import main as main
from .core.data.bands import Axes as Axes
from .core.data.cmd import CMD as CMD
from .core.data.collection import Collection as Collection
from .core.data.regions import apply_regions as apply_regions
from .core.embedding.cluster_map import map_clusters as map_clusters
from .core.embedding.tsne import tsne as tsne
from .core.errors import InputError as InputError
from .core.models.regression import validate as validate
from .core.quadtree.features import feature_table as feature_table
from .core.quadtree.perturb import Perturbation as Perturbation
from .core.quadtree.perturb import Perturber as Perturber
from .core.quadtree.robustness import compare as compare
from .core.quadtree.transformer import QuadtreeFeatures as QuadtreeFeatures
from .core.quadtree.tree import quadtree_features as quadtree_features
from .core.stability.consensus import consensus_labels as consensus_labels
from .estimates import estimate as estimate
from .estimates import validate_best as validate_best
from .estimator import ClusterRegressor as ClusterRegressor
from .members import Members as Members
from .members import find_members as find_members
from .plots.cmd import plot_cmd as plot_cmd
from .study import stability_study as stability_study

__version__: str
