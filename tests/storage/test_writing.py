import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

from explorer.catalogs.formats import read_table
from explorer.core.errors import InputError
from explorer.storage.writing import csv_text, write_table

TABLE = pd.DataFrame(
    {
        "cluster": ["Pişmiş 3", "=M4"],
        "n": [2**60 + 1, 7],
        "dm": [1.5, np.nan],
        "feh": [-1.0, 0.25],
        "far": [True, False],
    }
)
UNITS = {"dm": "mag", "feh": "dex", "n": ""}


@pytest.mark.parametrize("name", ["out", "out.CSV", "out.txt", "out.v2", "run.3"])
def test_plain_names_get_csv(tmp_path, name):
    write_table(TABLE, tmp_path / name, UNITS)
    assert (tmp_path / name).read_text(encoding="utf-8") == csv_text(TABLE)


def test_tsv_has_tabs_and_no_formulas(tmp_path):
    write_table(TABLE, tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_bytes().endswith(b"\n'=M4\t7\t\t0.25\tFalse\n")


def test_parquet_keeps_types_and_units(tmp_path):
    write_table(TABLE, tmp_path / "out.parquet", UNITS)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), TABLE)
    assert pq.read_schema(tmp_path / "out.parquet").field("feh").metadata == {b"unit": b"dex"}


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")  # about dex
@pytest.mark.parametrize(
    ("extension", "file_format", "name"),
    [
        ("fits", "fits", "Pismis 3"),
        ("vot", "votable", "Pişmiş 3"),
        ("ecsv", "ascii.ecsv", "Pişmiş 3"),
    ],
)
def test_astropy_reads_values_and_units(tmp_path, extension, file_format, name):
    write_table(TABLE, tmp_path / f"out.{extension}", UNITS)
    read = Table.read(tmp_path / f"out.{extension}", format=file_format)
    assert [str(unit) for unit in (read[c].unit for c in UNITS)] == ["mag", "dex", "None"]
    assert list(read[0]) == [name, 2**60 + 1, 1.5, -1, True]
    assert list(read["dm"].mask) == [False, True]


@pytest.mark.parametrize("name", ["out.xlsx", "out.json", "out.csv.gz", "out.h5", "out.png"])
def test_a_misleading_extension_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"use \.csv, \.tsv, \.parquet"):
        write_table(TABLE, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "latest.csv").symlink_to("first.csv")
    write_table(TABLE, tmp_path / "latest.csv")
    assert (tmp_path / "first.csv").read_text(encoding="utf-8") == csv_text(TABLE)


def test_a_votable_of_any_width_leaves_memory_sound(tmp_path):
    script = (
        "import sys, pathlib, pandas; from explorer.storage.writing import write_table\n"
        "table = pandas.DataFrame({'a': ['x' * n for n in range(600)]})\n"
        "write_table(table, pathlib.Path(sys.argv[1]))"
    )
    guarded = os.environ | {"PYTHONMALLOC": "debug"}
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.vot"], env=guarded, check=True)


def test_an_id_that_looks_like_a_comment_survives_ecsv(tmp_path):
    write_table(pd.DataFrame({"id": ["#5", "S6"], "V": [1.5, 2.5]}), tmp_path / "a.ecsv")
    assert read_table(tmp_path / "a.ecsv").frame["id"].tolist() == ["#5", "S6"]
