import ast
import json
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from explorer.catalogs.collection import Origin, read_collection
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.preview import preview
from explorer.core.errors import InputError
from tests.catalogs.files import stars, upload, zipped

TABLE = stars().assign(parallax=np.linspace(1, 2, 60).round(3))


def test_options_survive_json_and_a_script():
    own = {"mag_range": (np.float32(12), math.inf), "table": np.int64(2), "min_membership": 0}
    options = ReadOptions(
        bands=["B", "V", "V"], mag_range=(None, 20), files={"b": own, "a": ReadOptions("#2")}
    )
    given = {
        "mag_range": [None, 20],
        "bands": ["B", "V", "V"],
        "files": {
            "a": {"color": "#2"},
            "b": {"min_membership": 0, "mag_range": [12, None], "table": 2},
        },
    }
    assert options.given() == given
    assert options.mag_range == (-math.inf, 20)
    for copy in json.loads(json.dumps(options.given())), ast.literal_eval(repr(options.given())):
        assert {ReadOptions(**copy)} == {options}


@pytest.mark.parametrize(
    "given",
    [
        ["color"],
        {"colour": "B-V"},
        {"color": 3},
        {"more_axes": "U-B"},
        {"min_membership": "0.5"},
        {"min_membership": 10**400},
        {"mag_range": [1]},
        {"mag_range": [math.nan, 20]},
        {"mag_range": [math.inf, None]},
        {"bands": "BVV"},
        {"extinction": [1, 2, None]},
        {"table": True},
        {"table": 1.5},
        {"files": ["ab"]},
        {"files": {"a": 1}},
        {"files": {"a": {"colour": "B-V"}}},
        {"files": {"a": {"bands": ["B"]}}},
        {"files": {"a": {"files": {"b": {}}}}},
    ],
)
def test_a_wrong_value_is_an_input_error(given):
    with pytest.raises(InputError):
        ReadOptions.from_given(given)


def test_a_file_is_known_by_the_longest_end_of_its_path():
    files = {"M3.csv": {"mag": "short"}, "hst/M3.csv": {"mag": "long", "min_membership": 0}}
    options = ReadOptions("B-V", "V", min_membership=0.9, files=files)
    assert options.for_file("/data/hst/M3.csv") == ReadOptions("B-V", "long", min_membership=0)
    assert options.for_file("/data/nothst/M3.csv").mag == "short"
    assert options.for_file("/data/NM3.csv") == ReadOptions("B-V", "V", min_membership=0.9)


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("n_files", [3, 105])  # many alike are scanned as one table
def test_one_files_answer_leaves_the_others_alone(tmp_path, n_files, ending, is_long):
    for n in range(n_files):
        table = TABLE.assign(cluster=f"c{n}") if is_long else TABLE
        getattr(table, f"to_{ending}")(tmp_path / f"c{n}.{ending}", index=False)
    options = ReadOptions(files={f"c1.{ending}": {"color": "B-V", "mag": "parallax"}})
    uploads = [upload(path.read_bytes(), path.name) for path in tmp_path.glob("c[0-2].*")]
    for source, n_clusters in (tmp_path, n_files), (uploads, 3):
        cmds = read_collection(source, options=options).cmds
        assert len(cmds) == n_clusters
        for name, cmd in cmds.items():
            assert_array_equal(cmd.mag, TABLE.parallax if name == "c1" else TABLE.V)


def test_a_zip_member_answers_only_to_its_whole_name():
    packed = upload(zipped({"M3.csv": TABLE, "old/M3.csv": TABLE}))
    options = ReadOptions(files={"M3.csv": {"mag_range": [None, 15]}})
    cmds = read_collection(packed, None, options).cmds
    assert [len(cmd) for cmd in cmds.values()] == [(TABLE.V <= 15).sum(), 60]


def test_the_preview_shows_a_files_own_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        TABLE.to_excel(book, sheet_name="long", index=False)
        stars(10).to_excel(book, sheet_name="short", index=False)
    origin = Origin((tmp_path,), options=ReadOptions(files={"two.xlsx": {"table": 2}}))
    assert list(preview(origin).rows) == ["ID", "B", "V"]
