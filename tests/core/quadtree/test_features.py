import pytest

from explorer import InputError, QuadtreeFeatures, feature_table, validate
from explorer.core.quadtree.features import check_table_size
from tests.made_up import toy_collection


@pytest.mark.parametrize(
    "make",
    [
        lambda toys: feature_table(toys, depth=16),
        lambda toys: validate(toys, "dm", depth=16),
        lambda toys: QuadtreeFeatures(16).transform(toys.cmds.values()),
    ],
)
def test_a_table_too_large_for_memory_is_refused(make):
    with pytest.raises(InputError, match=r"Depth 16 on 306 clusters .* use depth 15 or less"):
        make(toy_collection(306, 5))


@pytest.mark.parametrize(("n_clusters", "depth"), [(305, 16), (10_000, 10), (1_000_000, 4)])
def test_the_refusal_names_the_deepest_table_that_fits(n_clusters, depth):
    check_table_size(n_clusters, depth)
    with pytest.raises(InputError, match=f"use depth {depth - 1} or less"):
        check_table_size(2 * n_clusters, depth)
