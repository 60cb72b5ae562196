import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from explorer.bundled import SAMPLE_DATA
from explorer.catalogs.collection import read_collection
from explorer.catalogs.samples import (
    isochrone_grid,
    sample_abundances,
    sample_collection,
    sample_field,
)
from explorer.core.data.bands import Axes


def turnoff(color, mag, dm_v):
    """The bluest point of the ridge line, from a parabola through running medians."""
    centres = dm_v + np.arange(3.2, 4.8, 0.05)
    ridge = np.array([np.median(color[np.abs(mag - centre) < 0.15]) for centre in centres])
    near = np.abs(centres - centres[ridge.argmin()]) < 0.42
    parabola = np.polynomial.Polynomial.fit(centres[near], ridge[near], 2)
    (vertex,) = parabola.deriv().roots()
    return parabola(vertex), vertex


def passing(table, snr=70, teff_width=1000, logg=3.6, membership=0.9):
    return table.query(
        f"SNREV > {snr} and {4500 - teff_width} < TEFF_SPEC < {4500 + teff_width} "
        f"and LOGG_SPEC < {logg} and VB_PROB > {membership} and STARFLAG == 0"
    ).drop_duplicates("APOGEE_ID")


def test_there_are_56_labelled_twins_led_by_the_largest():
    collection = sample_collection()
    sizes = [len(cmd) for cmd in collection.cmds.values()]
    assert list(collection.cmds) == list(collection.labels.index)
    assert collection.labels.shape == (56, 3)
    assert collection.labels.iloc[0].to_dict() == {"feh": -0.72, "ebv": 0.04, "dm_v": 13.37}
    assert (collection.labels.index[0], sizes[0]) == ("NGC 104", 100_000)
    assert 5_000 <= min(sizes) <= max(sizes[1:]) < 100_000


def test_the_twins_are_what_the_ordinary_reader_finds_in_their_file():
    read = read_collection([SAMPLE_DATA / "clusters.parquet"]).cmds
    assert list(read) == list(sample_collection().cmds)
    for name, cmd in sample_collection().cmds.items():
        assert np.array_equal(cmd, read[name])
        assert (cmd.axes, cmd.provenance) == (read[name].axes, read[name].provenance)
        assert cmd.simulated
        assert read[name].simulated


@pytest.mark.parametrize(
    ("name", "file", "separator", "bands"),
    [
        ("NGC 104", "acs_NGC104_ridge.csv", ",", ["v", "i"]),
        ("NGC 104", "base9_NGC104.phot", r"[\s\xa0]+", ["F606W", "F814W"]),
        ("NGC 2808", "hugs_NGC2808_subsample.csv", ",", ["F606W", "F814W"]),
        ("NGC 6397", "acs_NGC6397.dat", r"\s+", ["Vvega", "Ivega"]),
        ("NGC 7078", "acs_NGC7078_ridge.csv", ",", ["v", "i"]),
    ],
)
def test_a_twin_turns_off_where_the_real_cluster_does(real_data, name, file, separator, bands):
    table = pd.read_csv(real_data / "hst" / file, sep=separator, engine="python")
    blue, red = table[bands].dropna().to_numpy().T
    twin, dm_v = sample_collection().cmds[name], sample_collection().labels.dm_v[name]
    real, simulated = turnoff(blue - red, blue, dm_v), turnoff(twin.color, twin.mag, dm_v)
    color_offset, mag_offset = np.subtract(simulated, real)
    print(f"{file}: {real[0]:.3f}, {real[1]:.2f}; twin {color_offset:+.3f}, {mag_offset:+.2f}")
    assert abs(color_offset) < 0.05
    assert abs(mag_offset) < 0.3


def test_no_visitor_can_change_what_the_next_one_gets():
    cmd, grid = sample_collection().cmds["NGC 288"], isochrone_grid()
    for array in (cmd.color, cmd.mag, sample_field(cmd.axes), grid.magnitudes, grid.log_mass):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    labels, abundances = sample_collection().labels, sample_abundances().frame
    labels["feh"] = abundances["FE_H"] = 9.0
    assert sample_collection().labels.feh.max() < 0
    assert sample_abundances().frame.FE_H.max() < 1


def test_the_files_are_small_and_marked_as_simulated():
    assert sum(path.stat().st_size for path in SAMPLE_DATA.rglob("*")) < 15e6
    for name in ("clusters", "field", "abundances"):
        assert pq.read_schema(SAMPLE_DATA / f"{name}.parquet").metadata[b"simulated"] == b"true"
    assert sample_abundances().simulated


@pytest.mark.parametrize("bands", [("BP", "RP", "G"), ("F606W", "F814W", "F606W"), ("u", "g", "r")])
def test_the_field_has_every_star_at_a_plausible_colour(bands):
    field = sample_field(Axes.from_bands(*bands))
    assert field.shape == (124_722, 2)
    assert -1 < field[:, 0].min() < field[:, 0].max() < 7.5  # brown dwarfs


@pytest.mark.parametrize("axes", [Axes("x", "y"), Axes.from_bands("F275W", "F814W", "F814W")])
def test_there_is_no_field_in_other_bands(axes):
    assert sample_field(axes) is None


def test_the_fields_fitted_colours_follow_a_trilegal_run_made_in_those_bands(real_data):
    b, v, i = np.genfromtxt(real_data / "field/trilegal_ubvri.dat", usecols=(12, 13, 15)).T
    ours = [sample_field(Axes.from_bands(*pair, "V"))[:, 0] for pair in ("BV", "VI")]
    for v_i in (0.7, 1.0, 1.4):
        expected = np.median((b - v)[np.abs(v - i - v_i) < 0.05])
        assert np.median(ours[0][np.abs(ours[1] - v_i) < 0.05]) == pytest.approx(expected, abs=0.1)


def test_the_abundance_table_has_the_published_counts():
    table = sample_abundances().frame
    assert (len(table), table.APOGEE_ID.nunique(), len(passing(table))) == (7_737, 6_422, 3_286)
    assert passing(table).GC_NAME.value_counts().head(2).to_dict() == {
        "NGC5139": 1221,
        "NGC6656": 233,
    }
    assert table.APOGEE_ID.str.startswith("SIM-").all()


def test_the_stars_that_pass_have_the_published_statistics():
    stars = passing(sample_abundances().frame)
    summary = pd.read_csv(SAMPLE_DATA / "rebuild/abundance_summary.csv", index_col="column")
    for name, published in summary.iterrows():
        values = stars[name]
        measured = [values.mean(), values.std(), *values.quantile([0, 0.25, 0.5, 0.75, 1])]
        assert values.isna().sum() == published.missing
        np.testing.assert_allclose(measured, published["mean":], atol=0.05 * published.sd)


@pytest.mark.parametrize(
    ("cut", "loosening"),
    [
        ("snr", [150, 130, 110, 90, 70, 50, 30]),
        ("teff_width", [500, 1000, 1500, 2000]),
        ("logg", [3.0, 3.6, 3.9, 4.2]),
        ("membership", [0.99, 0.9, 0.7, 0.5]),
    ],
)
def test_each_looser_cut_adds_stars(cut, loosening):
    sizes = [len(passing(sample_abundances().frame, **{cut: value})) for value in loosening]
    assert np.diff(sizes).min() > 0


@pytest.mark.parametrize("pair", [("C_FE", "N_FE"), ("O_FE", "NA_FE"), ("MG_FE", "AL_FE")])
def test_light_elements_are_anticorrelated_within_a_cluster(pair):
    stars = passing(sample_abundances().frame).query("GC_NAME == 'NGC6656'")
    assert stars[pair[0]].corr(stars[pair[1]]) < -0.3


def test_noisy_spectra_scatter_more_and_have_more_gaps():
    members = sample_abundances().frame.query("VB_PROB > 0.9")
    noisy, clean = members.query("SNREV < 50").NI_FE, members.query("SNREV > 200").NI_FE
    assert noisy.std() > 1.5 * clean.std()
    assert noisy.isna().mean() > 3 * clean.isna().mean()


def test_non_members_are_metal_rich_disc_stars():
    table = sample_abundances().frame
    assert table.query("VB_PROB < 0.1").FE_H.median() > passing(table).FE_H.median() + 0.7
