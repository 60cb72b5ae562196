"""The lesson files, and the truth of the answers that they give."""

from functools import partial

import numpy as np
import pytest

from explorer import InputError, fit_isochrone, sample_collection
from explorer.core.embedding.cluster_map import map_clusters
from explorer.core.quadtree.features import feature_table
from explorer.core.quadtree.perturb import Perturbation, Perturber, bounding_box
from explorer.core.quadtree.robustness import compare
from explorer.storage.lab import Lab
from explorer.storage.lessons import BUNDLED_LESSONS, read_lessons
from explorer.storage.work import Work
from explorer.views.lessons.staging import faults

SAMPLE = sample_collection()
NGC_104 = SAMPLE.cmds["NGC 104"]


def checked(folder):
    return read_lessons(folder, partial(faults, Work({SAMPLE.title: SAMPLE}), Lab()))


def test_the_bundled_lessons_are_sound_and_each_asks_for_a_prediction():
    lessons = checked(BUNDLED_LESSONS)
    assert [any(step.question for step in lesson.steps) for lesson in lessons] == [True] * 7


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('txt = "y"', "no key 'txt'"),
        ('answer = "z"\nquestion = "?"', "not one of the choices"),
        ("ask = x", "Invalid value"),
        ('choices = "Yes"', "must be a list"),
        ("set = { depht = 2 }", "no such setting"),
        ("then = { depth = 20 }", "from 1 to 9"),
        ('set = { cluster = "Nowhere" }', "no such cluster"),
        ('cone = "D"', "only mystery, A, B, C"),
        ('record = ["age"]', "no setting 'age'"),
    ],
)
def test_a_mistake_in_a_lesson_is_named_with_its_line(tmp_path, line, cause):
    sound = '[[step]]\ntext = "y"\nset = { depth = 2 }\n'
    (tmp_path / "mine.toml").write_text(
        f'title = "x"\n{sound}[[step]]\ntext = "y"\n{line}\n{sound}'
    )
    with pytest.raises(InputError, match=rf"mine.toml.*{cause}.*at line 7\b"):
        checked(tmp_path)


def test_a_lesson_without_a_step_is_refused(tmp_path):
    (tmp_path / "mine.toml").write_text('title = "x"')
    with pytest.raises(InputError, match=r"mine.toml.*at least one"):
        read_lessons(tmp_path)


def test_each_mystery_is_another_cluster_which_the_fit_and_the_key_agree_on(tmp_path, monkeypatch):
    monkeypatch.setenv("CMD_EXPLORER_WORKSPACES", str(tmp_path))
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "secret").write_text("seeded")
    numbers = [Lab().next_mystery() for _ in range(3)]  # as if the server were started each time
    key = Lab().key().set_index("field").dropna()
    assert (numbers, key["dm"].nunique()) == ([1, 2, 3], 3)
    for number in numbers:
        [cmd] = Lab().collection("mystery", number).cmds.values()
        assert cmd.title == f"Mystery {number} (simulated)"
        found, true = fit_isochrone(cmd).parameters, key.loc[cmd.name]
        for name in ("log_age", "av", "dm"):
            assert found[name] == pytest.approx(true[name], abs=0.2)


def test_the_lecturers_clusters_take_the_simulated_ones_places(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("CMD_EXPLORER_WORKSPACES", str(tmp_path))
    names = ["NGC_2682", "NGC_2477", "NGC_6405"]
    lab = Lab([real_data / "fields" / f"{name}.parquet" for name in names])
    lab.next_mystery()
    assert lab.key()["is"].tolist() == [*names, "NGC_2682"]
    [cmd] = lab.collection("mystery", 1).cmds.values()
    assert cmd.title == "Mystery 1"
    assert fit_isochrone(cmd).parameters["dm"] == pytest.approx(9.6, abs=0.15)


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
