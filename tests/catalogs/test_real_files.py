import re

import numpy as np
import pandas as pd
import pytest

from explorer.catalogs.collection import read_collection, with_labels
from explorer.catalogs.contaminants import read_field
from explorer.catalogs.formats import read_table
from explorer.catalogs.read import read_cmd
from explorer.core.data.bands import Axes
from explorer.core.errors import InputError
from explorer.core.quadtree.features import feature_table


def test_every_format_gives_its_expected_count_and_medians(real_data):
    expected = pd.read_csv(real_data / "formats" / "expected.csv").fillna({"colour_column": ""})
    assert len(expected) >= 17
    for row in expected.itertuples():
        path, columns = real_data / "formats" / row.file, {}
        if not row.n_usable:
            with pytest.raises(InputError, match="only one band"):
                read_cmd(path)
            continue
        if row.mag_column.startswith("#"):
            with pytest.raises(InputError, match="no header"):
                read_cmd(path)
            color = row.colour_column or f"{row.blue_band}-{row.red_band}"
            columns = {"color": color, "mag": row.mag_column}
        cmd = read_cmd(path, min_membership=0, **columns)
        assert (cmd.provenance.n_rows, len(cmd)) == (row.n_rows, row.n_usable), row.file
        medians = [row.median_colour, row.median_mag]
        assert np.median(cmd, axis=0) == pytest.approx(medians, abs=6e-5), row.file


def test_the_faulty_shapes_give_their_expected_results(real_data):
    expected = pd.read_csv(real_data / "faults" / "expected.csv").query("command == 'features'")
    assert len(expected) >= 11
    for file, right in zip(expected.file, expected.right, strict=True):
        collection = read_collection(real_data / "faults" / file)
        first = next(iter(collection.cmds.values()))
        numbers = [float(number) for number in re.findall(r"(?<![\w.])\d[\d.]*", right)]
        if right.startswith("one cluster"):
            found = [len(collection.cmds), len(first), *feature_table(collection, 2).medians[0, :2]]
            assert found == pytest.approx([1, *numbers], abs=6e-5), file
        elif right.startswith("3 clusters"):
            assert sorted(collection.cmds) == sorted(right.split(": ")[1].split(", "))
        elif "overflow" in right:
            assert "overflow" in collection.notes[0]
        else:
            assert [np.median(first.color)] == pytest.approx(numbers, abs=6e-5), file


def test_hst_catalogues(real_data):
    cmds = read_collection(real_data / "hst").cmds
    assert len(cmds) == len(list((real_data / "hst").iterdir()))
    for name, n_stars, color in (("acs_NGC6397", 16_064, 0.990), ("acs_NGC4147", 21_879, 0.828)):
        assert (len(cmds[name]), np.median(cmds[name].color)) == (n_stars, pytest.approx(color))
    for name in ("acs_NGC6397", "base9_NGC104", "hugs_NGC2808_subsample", "hugs_native_rows"):
        assert cmds[name].axes.bands == ("F606W", "F814W", "F606W")
    assert len(cmds["base9_NGC104"]) == 3_000
    hugs = pd.read_csv(real_data / "hst" / "hugs_NGC2808_subsample.csv")
    np.testing.assert_allclose(cmds["hugs_NGC2808_subsample"].mag, hugs.F606W[hugs.MP > 95])


def test_trilegal(real_data):
    path = real_data / "field" / "trilegal_ubvri.dat"
    blue, visual = np.loadtxt(path, usecols=(12, 13), unpack=True)
    field = read_field(path, Axes.from_bands("B", "V", "V"))
    np.testing.assert_allclose(field, np.column_stack([blue - visual, visual]), atol=1e-9)


def test_the_globular_set_its_published_file_and_harris_agree(real_data):
    folder = real_data / "globular"
    collection = read_collection(folder / "members.parquet", folder / "labels.csv")
    assert collection.labels.dropna().shape == (71, 3)
    pd.testing.assert_frame_equal(
        with_labels(collection, folder / "mwgc.dat").labels, collection.labels
    )
    published = read_cmd(folder / "NGC_288.txt")
    assert len(published) == 8_054
    np.testing.assert_array_equal(published, collection.cmds["NGC 288"])


@pytest.mark.parametrize(
    ("name", "n_rows"),
    [
        ("meszaros2015_mrt.txt", 428),
        ("occam_dr17.csv", 2_515),
        ("apogee_dr17_halo.fits", 1_612),
        ("apogee_dr16_sgr.fits", 400),
    ],
)
def test_abundance_tables_keep_no_sentinel(real_data, name, n_rows):
    table = read_table(real_data / "abundances" / name).frame
    abundances = table.filter(regex=r"(?i)(_FE|FE_H|/H\]|/Fe\])$").select_dtypes("number")
    assert len(table) == n_rows
    assert 0 < abundances.abs().max().max() < 9
