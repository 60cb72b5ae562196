import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from explorer.core.stability.clustering import linkage as our_linkage
from explorer.core.stability.clustering.methods import partitions
from explorer.core.stability.design import METHODS


@pytest.mark.parametrize("method", ["ward", "complete"])
@pytest.mark.parametrize("cache_bytes", [0, 10**9])
def test_trees_equal_scipy_however_few_rows_are_cached(method, cache_bytes, monkeypatch):
    monkeypatch.setattr(our_linkage, "_CACHE_BYTES", cache_bytes)
    points, ks = np.random.default_rng(0).normal(size=(300, 5)), [2, 8, 50]
    for k, labels in zip(ks, partitions(points, method, ks, 0), strict=True):
        assert adjusted_rand_score(fcluster(linkage(points, method), k, "maxclust"), labels) == 1


def test_kmeans_fits_as_tightly_as_scikit_learn():
    ratios = []
    for seed in range(5):
        points, _ = make_blobs(800, 7, centers=12, cluster_std=3, random_state=seed)
        [labels] = partitions(points, "kmeans", [8], seed)
        ours = sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(1, 9))
        ratios.append(ours / KMeans(8, n_init=10, random_state=seed).fit(points).inertia_)
    assert np.mean(ratios) < 1.005


def test_spectral_follows_curved_groups():
    points, truth = make_moons(1200, noise=0.04, random_state=0)
    assert adjusted_rand_score(truth, partitions(points, "spectral", [2], 0)[0]) == 1


def test_spectral_agrees_with_scikit_learn():
    points, _ = make_blobs(600, 4, centers=5, cluster_std=3.5, random_state=1)
    peer = SpectralClustering(5, affinity="nearest_neighbors", n_neighbors=61, random_state=0)
    [ours] = partitions(points, "spectral", [5], 0)
    assert adjusted_rand_score(peer.fit_predict(points), ours) > 0.97


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_far_groups_and_survives_duplicates(method):
    points, truth = make_blobs(500, 5, centers=4, cluster_std=0.3, random_state=0)
    assert adjusted_rand_score(truth, partitions(points, method, [4, 6], 0)[0]) == 1
    [labels] = partitions(np.repeat([[0.0], [9.0]], 15, axis=0), method, [2], 0)
    assert adjusted_rand_score(np.repeat([0, 1], 15), labels) == 1
    assert partitions(np.zeros((12, 2)), method, [3], 0).shape == (1, 12)
