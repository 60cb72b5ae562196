import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.catalogs import collection as collections
from explorer.catalogs.collection import open_collection, read_collection
from explorer.catalogs.formats.missing import digest, sentinels_in
from explorer.catalogs.summary import describe
from explorer.catalogs.survey import store
from explorer.catalogs.survey.work import Work
from explorer.core.data.collection import StoredCMDs
from explorer.core.models.regression import validate
from explorer.core.quadtree.features import feature_table
from tests.surveys import shuffled, survey, use_small_tasks, write_apart, write_hive, write_parts

TABLE = survey()


@pytest.fixture
def large(monkeypatch, tmp_path):
    use_small_tasks(monkeypatch, tmp_path / "cache")
    monkeypatch.setattr(collections, "HELD_ROWS", 100)
    monkeypatch.setattr(collections, "HELD_BYTES", 100)


def test_a_small_set_is_held_in_memory(tmp_path):
    assert isinstance(open_collection(write_parts(TABLE, tmp_path)).cmds, dict)


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: write_parts(TABLE, folder, 2),
        lambda folder: write_parts(shuffled(TABLE), folder, 2),
        lambda folder: write_parts(shuffled(TABLE), folder, 3, ending="csv"),
        lambda folder: write_hive(TABLE, folder),
        lambda folder: write_apart(TABLE, folder, "csv"),
    ],
)
def test_stars_on_disk_are_the_stars_in_memory(large, tmp_path, write):
    folder = write(tmp_path / "survey")
    stored, held = open_collection(folder), read_collection(folder)
    assert isinstance(stored.cmds, StoredCMDs)
    assert stored.entries == held.entries
    for name, cmd in held.cmds.items():
        np.testing.assert_array_equal(stored.cmds[name], cmd)
        np.testing.assert_array_equal(stored.cmds[name].nonmembers, cmd.nonmembers)
        pd.testing.assert_frame_equal(stored.cmds[name].stars, cmd.stars)
    for depth in (1, 3, 6, 7):
        tables = (feature_table(each, depth).medians for each in (stored, held))
        np.testing.assert_array_equal(*tables)
    assert not list((tmp_path / "cache").rglob("work/*"))


def test_features_and_regression_load_no_stars(large, tmp_path, monkeypatch):
    folder = write_parts(TABLE, tmp_path / "survey")
    rows = "".join(f"Pal {number},{number / 10}\n" for number in range(1, 13))
    (folder / "labels.csv").write_text(f"cluster,ebv\n{rows}")
    clusters = open_collection(folder)
    monkeypatch.setattr(store, "as_cmd", lambda *_: pytest.fail("Stars were loaded."))
    assert ("Pal 3" in clusters.cmds, "M 3" in clusters.cmds) == (True, False)
    assert describe(clusters)[0].startswith("12 clusters: G against BP − RP")
    assert feature_table(clusters, 6).medians.shape == (12, 63)
    result = validate(clusters, "ebv", 1)
    assert result.rms < result.baseline_rms / 3


_VALUES = (
    st.floats(-2_000, 2_000)
    | st.floats(8, 12)
    | st.sampled_from(
        [9.99, 9.999, -9.99, 9.95, 99.0, 99.9, 99.5, -99.0, 999.0, -999.0, 0.0, np.nan]
    )
)


@given(st.lists(st.lists(_VALUES, max_size=8), min_size=1, max_size=5))
def test_digests_of_the_pieces_show_the_whole_columns_sentinels(pieces):
    whole = np.concatenate([np.array(piece, float) for piece in pieces])
    joined = np.concatenate([digest(np.array(piece, float)) for piece in pieces])
    whole = whole[np.isfinite(whole)]
    assert sentinels_in("x", joined) == sentinels_in("x", digest(whole)) == sentinels_in("x", whole)


def test_two_runs_of_one_job_do_not_share_a_folder(tmp_path):
    with Work(parent=tmp_path) as first:
        first.open_folder("job")
        with Work(parent=tmp_path) as second:
            second.open_folder("job")
            assert second.folder != first.folder
        assert list(tmp_path.iterdir()) == [first.folder]
