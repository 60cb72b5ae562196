"""Stars keep their rows, from any kind of source."""

import io

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import MaskedColumn, QTable, Table
from hypothesis import given
from hypothesis import strategies as st

from explorer.catalogs import limits
from explorer.catalogs.collection import read_collection
from explorer.catalogs.read import read_cmd
from explorer.core.errors import InputError
from explorer.storage.writing import write_table
from tests.catalogs.files import stars, upload
from tests.catalogs.test_formats import FORMATS, save

TABLE = stars().assign(
    source_id=2**62 + 1 + np.arange(60),
    remark=["binary", "variable", "single"] * 20,
    prob=[0.9, 0.2] * 30,
)
MEMBERS = TABLE[::2]


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind != "xlsx"])  # it rounds IDs
def test_every_column_survives_every_format(tmp_path, kind):
    save(TABLE, tmp_path / "a", kind)
    cmd = read_cmd(tmp_path / "a")
    (tmp_path / "a").unlink()
    pd.testing.assert_frame_equal(cmd.stars, MEMBERS)
    assert cmd.names_of(np.array([1])) == [str(2**62 + 3)]


@pytest.mark.parametrize(
    "source",
    [
        lambda: TABLE,
        lambda: TABLE.set_index("ID"),
        lambda: Table.from_pandas(TABLE),
        lambda: QTable.from_pandas(TABLE, units={"B": units.mag, "V": units.mag}),
        lambda: io.StringIO(TABLE.to_csv(index=False)),
        lambda: io.BytesIO(TABLE.to_parquet()),
    ],
)
def test_tables_and_open_files_are_sources(source):
    for cmd in (read_cmd(source()), read_collection({"M67": source()}).cmds["M67"]):
        np.testing.assert_array_equal(cmd.mag, MEMBERS.V)
        pd.testing.assert_frame_equal(cmd.stars, MEMBERS)


def test_what_is_no_source_is_told_so():
    with pytest.raises(InputError, match="an open file, a DataFrame or an Astropy table, not list"):
        read_cmd([1, 2])


@pytest.mark.parametrize("make", [pd.DataFrame.copy, Table.from_pandas])
def test_changing_the_callers_table_changes_no_cmd(make):
    cmd = read_cmd(table := make(TABLE))
    table["V"] += 1
    pd.testing.assert_frame_equal(cmd.stars, MEMBERS)


def test_cells_stay_as_they_were_written():
    text = "ID,gaia,V,B-V,I,flag,rv\n007,4611686018427387905,12,0.5,99.999,Y,<3\n"
    text += "".join(f"0{n},,13,0.6,12.1,N,{n}.5\n" for n in range(5))
    first = read_cmd(upload(text)).stars.iloc[0].tolist()
    assert first == ["007", 2**62 + 1, 12, 0.5, 99.999, "Y", "<3"]


@pytest.mark.parametrize("extension", ["csv", "parquet", "fits", "vot", "ecsv"])
def test_stars_are_saved_with_their_ids_and_units(tmp_path, extension):
    ids = MaskedColumn([2**62 + 1, 0, 2**62 + 3], mask=[False, True, False])
    table = Table({"source_id": ids, "V": [12, 13, 14.123456789012] * units.mag, "BV": [0.5] * 3})
    table["X_H"] = np.ones((3, 2))
    cmd = read_cmd(table)
    write_table(cmd.stars, path := tmp_path / f"a.{extension}", cmd.rows.units)
    back = read_cmd(path)
    assert back.stars["source_id"].dropna().tolist() == [2**62 + 1, 2**62 + 3]
    assert back.stars["V"].tolist() == [12, 13, 14.123456789012]
    assert list(back.stars) == table.colnames
    assert back.rows.units == ({} if extension == "csv" else {"V": "mag"})


def test_a_very_large_parquet_file_that_changed_is_not_taken_for_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LARGE_BYTES", 10)
    monkeypatch.setattr("explorer.catalogs.formats.parquet._AT_ONCE", 10)
    TABLE.to_parquet(tmp_path / "a")
    before, after = read_cmd(tmp_path / "a"), read_cmd(tmp_path / "a")
    pd.testing.assert_frame_equal(before.stars, MEMBERS)
    TABLE[::-1].to_parquet(tmp_path / "a")
    with pytest.raises(InputError, match="has changed"):
        len(after.stars)


_FLAWS = ["{},,15.5,1", "{},16.0,15.5,", "{},99.999,15.5,1", "# {},16.0,15.5,1", "#{},16.0,15.5,1"]


@given(st.lists(st.sampled_from(_FLAWS), max_size=6), st.sampled_from(["", "S"]), st.booleans())
def test_rows_in_equal_rows_kept_plus_rows_reported(flaws, prefix, has_long_row):
    good = [f"{prefix}{n},16.{n},15.{n},0.9" for n in range(30)]
    flaws += ["{},16.0,15.5,1,7"] * has_long_row
    rows = [*good[:20], *(flaw.format(50 + n) for n, flaw in enumerate(flaws)), *good[20:]]
    cmd = read_cmd(upload("\n".join(["ID,B,V,prob", *rows])))
    assert len(cmd) + sum(cmd.provenance.dropped.values()) == cmd.provenance.n_rows == len(rows)
    assert len(cmd) == 30 + bool(prefix) * flaws.count(_FLAWS[-1])  # among names, #5 is a name
