"""Saved stars keep their rows, exactly, in every format."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from numpy.testing import assert_allclose

from explorer import Perturbation, Perturber, apply_regions
from explorer.core.data.bands import Axes
from explorer.core.data.cmd import CMD, Rows
from explorer.plots.cmd_layers import make_frame
from explorer.views.cmd.stars import star_table
from explorer.views.state.settings import TABLE_FORMATS
from explorer.views.widgets.card import table_bytes

FIRST_ID = 2**62 + 1
_N = np.arange(20)
ROWS = pd.DataFrame(
    {"source_id": FIRST_ID + _N, "Mag": 99.0, "plx": _N / 8, "note": "=1+1", "good": _N > 3},
    index=2 * _N,
)
STARS = CMD(
    "simulated",
    _N / 20,
    10.0 + _N,
    Axes.from_bands("B", "V", "V"),
    rows=Rows(lambda: ROWS, "source_id", {"plx": "mas"}),
)
# The ten faintest, reddened, and two contaminants.
FAINT = apply_regions(STARS, [(False, [-1, 2, 2, -1], [0, 0, 19.5, 19.5])])
SPOILT = make_frame(Perturber(FAINT), Perturbation(contamination=20, reddening=0.1), 2)


def test_a_cell_holds_its_own_rows_and_says_nothing_of_sliders_at_zero():
    table, _ = star_table(make_frame(Perturber(STARS), Perturbation(), 2), "RL")
    assert list(table) == [*ROWS, "row", "color", "cmd_mag", "contaminant", "cluster"]
    assert (table["source_id"] - FIRST_ID).tolist() == [10, 11, 12, 13, 14]
    assert table["row"].tolist() == [21, 23, 25, 27, 29]


def test_other_columns_can_be_withheld_with_or_without_ids():
    for rows, kept in ((STARS.rows, {"source_id"}), (Rows(lambda: ROWS), set())):
        frame = make_frame(Perturber(replace(STARS, rows=rows)), Perturbation(), 2)
        table, _ = star_table(frame, ids_only=True)
        assert (set(table) & set(ROWS), len(table)) == (kept, 20)


def test_catalogued_values_stay_and_what_the_sliders_did_is_beside_them():
    table, _ = star_table(SPOILT)
    members, contaminants = table[:10], table[10:]
    assert table["contaminant"].tolist() == [False] * 10 + [True] * 2
    assert (members["Mag"].tolist(), members["cmd_mag"].tolist()) == ([99] * 10, [*range(20, 30)])
    assert_allclose(members["perturbed_mag"] - members["cmd_mag"], 0.31)
    assert set(table["added_reddening"]) == {0.1}
    assert contaminants[[*ROWS, "row", "color", "cmd_mag"]].isna().all(axis=None)
    assert contaminants["perturbed_mag"].min() > 19.5


@pytest.mark.parametrize("ending", TABLE_FORMATS.values())
def test_long_ids_are_exact_beside_the_blanks_of_contaminants(ending):
    file = io.BytesIO(table_bytes(ending, *star_table(SPOILT)))
    if ending in ("csv", "parquet"):
        saved = getattr(pd, f"read_{ending}")(file, dtype_backend="numpy_nullable")
        assert saved["note"][0] == ("'=1+1" if ending == "csv" else "=1+1")
        ids = saved["source_id"].to_numpy(object, na_value=None).tolist()
    else:
        saved = Table.read(
            file, format={"vot": "votable", "ecsv": "ascii.ecsv"}.get(ending, ending)
        )
        assert (saved["plx"].unit, saved["perturbed_mag"].unit) == ("mas", "mag")
        ids = saved["source_id"].tolist()
    assert ids == [*range(FIRST_ID + 10, FIRST_ID + 20), None, None]


def test_stars_are_named_by_id_or_else_by_row():
    nameless = replace(FAINT, rows=Rows(lambda: ROWS))
    named, by_row = (make_frame(Perturber(cmd), Perturbation(20), 2) for cmd in (FAINT, nameless))
    assert named.lone_names() == [str(FIRST_ID + n) for n in range(10, 20)]
    assert by_row.lone_names() == [f"row {row}" for row in range(21, 41, 2)]
