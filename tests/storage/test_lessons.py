"""The lesson files, and the truth of the answers that they give."""

import numpy as np
import pytest

from explorer import InputError, sample_collection
from explorer.core.embedding.cluster_map import map_clusters
from explorer.core.quadtree.features import feature_table
from explorer.core.quadtree.perturb import Perturbation, Perturber, bounding_box
from explorer.core.quadtree.robustness import compare
from explorer.storage.lessons import read_lessons

SAMPLE = sample_collection()
NGC_104 = SAMPLE.cmds["NGC 104"]


def test_five_lessons_each_ask_for_a_prediction():
    assert [any(step.question for step in lesson.steps) for lesson in read_lessons()] == [True] * 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('title = "x"', "at least one"),
        ('title = "x"\n[[step]]\ntxt = "y"', "txt"),
        (
            'title = "x"\n[[step]]\ntext = "y"\nquestion = "?"\nanswer = "z"',
            "not one of the choices",
        ),
        ("title = x", "line 1"),
    ],
)
def test_a_mistake_in_a_lesson_is_named(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml.*{cause}"):
        read_lessons(tmp_path)


def test_the_blue_half_is_brighter():
    splits = compare(Perturber(NGC_104), Perturbation(), 2).set_index("feature")["median"]
    assert splits["mag_L"] < splits["mag_R"]


def test_four_per_cent_takes_level_five_but_ten_only_nudges_the_root():
    worst, corner = Perturber(NGC_104, "worst"), bounding_box(NGC_104)[0, 1]
    assert compare(worst, Perturbation(4), 5)["median"].iloc[-1] > corner - 0.05
    root = compare(worst, Perturbation(10), 1).iloc[0]
    assert 0.01 < root["median"] - root["clean"] < 0.15


def test_patchy_dust_barely_moves_the_first_split():
    root = compare(Perturber(NGC_104), Perturbation(differential=0.05), 1).iloc[0]
    assert abs(root["median"] - root["clean"]) < 0.01


def test_shape_only_sorts_distances_less_well():
    def neighbour_scatter(shape_only):
        nearest = map_clusters(feature_table(SAMPLE, 3), shape_only=shape_only).neighbours
        distances = SAMPLE.labels["dm_v"].to_numpy()
        return np.std(distances[nearest] - distances[:, None])

    assert neighbour_scatter(False) < neighbour_scatter(True)
