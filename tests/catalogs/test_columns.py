import numpy as np
import pandas as pd
import pytest

from explorer.catalogs.contaminants import read_field
from explorer.catalogs.read import read_cmd
from explorer.core.data.bands import Axes
from explorer.core.errors import InputError
from tests.catalogs.files import stars, upload

STARS = stars()
BLUE, RED, COLOR = STARS.B, STARS.V, (STARS.B - STARS.V).round(3)
NOISE = pd.Series(np.random.default_rng(1).random(len(STARS)))


def read(columns, **options):
    return read_cmd(upload(pd.DataFrame(columns)), **options)


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    ("names", "bands"),
    [
        ("phot_bp_mean_mag phot_rp_mean_mag phot_g_mean_mag", "BP RP G"),
        ("G_BP G_RP G", "BP RP G"),
        ("BPmag RPmag Gmag", "BP RP G"),
        ("m_F606W m_F814W", "F606W F814W F606W"),
        ("F555W_VEGA F814W_VEGA", "F555W F814W F555W"),
        ("F275W F336W", "F275W F336W F336W"),
        ("Vvega Ivega", "F606W F814W F606W"),
        ("Bmag Vmag", "B V V"),
        ("V I", "V I V"),
        ("psfMag_g psfMag_r", "g r g"),
        ("g i", "g i g"),
        ("gMeanPSFMag rMeanPSFMag", "ps1_g ps1_r ps1_g"),
        ("lsst_g lsst_r", "lsst_g lsst_r lsst_g"),
        ("j_m k_m", "J Ks Ks"),
        ("Jmag Ksmag", "J Ks Ks"),
    ],
)
def test_bands_are_known_by_their_usual_names(names, bands, case):
    cmd = read(dict(zip(case(names).split(), (BLUE, RED, RED + 0.1), strict=False)))
    assert cmd.axes == Axes.from_bands(*bands.split())
    np.testing.assert_array_equal(cmd.color, COLOR)


@pytest.mark.parametrize("other", ["x", "Y", "r", "radius", "weight"])
@pytest.mark.parametrize("bands", [{"B": BLUE, "V": RED}, {"B": 18 + NOISE, "V": 17.5 - NOISE / 2}])
def test_an_unrelated_column_does_not_hide_b_and_v(bands, other):
    for more in ({}, {"I": bands["V"] - 0.8}):
        assert str(read(bands | more | {other: 30 * NOISE}).axes) == "V against B − V"


@pytest.mark.parametrize("name", ["B-V", "B−V", "b_v", "BV", "B-V (mag)", "Colour B-V", "BmV"])
def test_a_colour_column_is_known_however_it_is_spelt(name):
    assert read({"V": RED, name: COLOR}).provenance.columns == {"colour": name, "magnitude": "V"}


@pytest.mark.parametrize(
    "others",
    [
        {"e_B": NOISE / 9, "B_err": NOISE / 9},
        {"l": 200 + NOISE, "b": RED + NOISE},
        {"b": 15 + NOISE},
        {"B": 15 + 4 * NOISE},
        {"X": 30 * NOISE, "Y": RED - NOISE},
        {"E(B-V)": NOISE},
        {"Vr": 3 + NOISE, "RV": NOISE},
    ],
)
def test_errors_positions_and_velocities_never_make_a_colour(others):
    with pytest.raises(InputError, match=r"only one band|not clear"):
        read({"V": RED} | others)


def test_gaia_g_and_sloan_g_are_told_apart():
    columns = {"gmag": RED + 1, "rmag": RED, "Gmag": RED + 0.2, "BP-RP": COLOR}
    assert read(columns).provenance.columns["magnitude"] == "Gmag"
    assert read(columns, color="gmag-rmag").axes.bands == ("g", "r", "g")


def test_two_columns_for_one_band_are_a_question():
    table = pd.concat([RED, BLUE, RED + 0.3], axis=1)
    with pytest.raises(InputError, match=r"V could be any of V, V \(#3\)"):
        read_cmd(upload(table))
    np.testing.assert_array_equal(read_cmd(upload(table), "#2-#1", "#1").color, COLOR)


def test_an_exact_name_wins_over_a_difference():
    columns = {"BP": BLUE, "RP": RED, "G": RED, "BP-RP": COLOR + 1}
    np.testing.assert_allclose(read(columns, color="BP-RP").color, COLOR + 1)
    np.testing.assert_array_equal(read(columns, color="BP - RP").color, COLOR)


def test_a_missing_column_lists_those_there_are():
    with pytest.raises(InputError, match="no column 'W'; its columns are ID, B, V"):
        read(STARS, mag="W")


def test_unknown_bands_have_no_reddening_until_it_is_given():
    columns = {"mag": RED, "color": COLOR}
    assert read(columns).axes.reddening is None
    assert read(columns, extinction=(4, 3, 2)).axes.reddening == (1, 2)
    assert read(columns, bands=("b", "V", "V")).axes == Axes.from_bands("B", "V", "V")


def test_magnitude_range_and_further_axes():
    cmd = read(STARS.assign(U=BLUE + 1), mag_range=(14, 18), more_axes=("U-B",))
    assert np.asarray(cmd).shape == (RED.between(14, 18).sum(), 3)
    assert set(cmd.more_axes["U − B"]) == {1}


@pytest.mark.parametrize("unmeasured", [0, 99.999, 100.3, -99.9999, -9999])
def test_unmeasured_bands_do_not_cancel_into_a_colour(unmeasured):
    table = STARS.assign(I=RED)
    table.loc[:4, ["B", "V"]] = unmeasured
    assert read(table, color="B-V", mag="I").provenance.dropped == {"no colour or magnitude": 5}


@pytest.mark.parametrize(
    ("name", "values", "options", "kept"),
    [
        ("memberprob", [0.5, 0.95, 0.96], {}, 1),
        ("prob", [0.5, 0.95, 0.96], {}, 2),
        ("Pmem", [50, 95, 96], {}, 2),
        ("Pmem", [50, 95, 96], {"min_membership": 0.95}, 1),
        ("Pmem", [50, 95, 96], {"min_membership": 95}, 1),
        ("prob", [0, -1, np.nan], {"min_membership": 0}, 3),
        ("probs", [0.5, 0.95, 0.96], {}, 2),
        ("memb_probs", [0.5, 0.95, 0.96], {}, 2),
        ("Membership_Probability_GMM", [0.5, 0.95, 0.96], {}, 2),
        ("Mem", ["M", "NM", "NM"], {}, 1),
        ("classprob_dsc_combmod_star", [0.1, 0.2, 0.96], {}, 3),
        ("member", [True, False, False], {}, 1),
        ("Pmem", [1, 3, 7], {"membership_scale": "percent", "min_membership": 0.05}, 1),
    ],
)
def test_membership_cuts_are_strict(name, values, options, kept):
    assert len(read(STARS.assign(**{name: values * 20}), **options)) == 20 * kept


@pytest.mark.parametrize(
    ("columns", "options", "question"),
    [
        ({"Pmem": 7 * NOISE}, {}, "neither plainly 0–1 nor per cent"),
        ({"PM_PROB": NOISE, "RV_PROB": NOISE / 2}, {}, "any of PM_PROB, RV_PROB"),
        ({"P": NOISE}, {}, "P may say which stars are members"),
        ({"prob_final": NOISE}, {}, "prob_final may say"),
        ({"nonmember_prob": NOISE}, {}, "nonmember_prob may say"),
        ({"Memb": ["SM", "BN"] * 30}, {}, "Memb may say"),
        ({}, {"min_membership": 0.9}, "no membership column"),
        ({"prob": NOISE / 9}, {}, r"no stars are left of its 60 rows \(60 below"),
    ],
)
def test_doubts_about_membership_are_put_to_the_user(columns, options, question):
    with pytest.raises(InputError, match=question):
        read(STARS.assign(**columns), **options)


@pytest.mark.parametrize(
    "pair",
    [
        "F115W F200W",
        "F200W F444W",
        "F090W F150W2",
        "F356W F410M",
        "F444W F1000W",
        "F814W F115W",
        "F410M F547M",
        "F225W F275W",
        "F106 F158",
        "J0378 J0660",
    ],
)
def test_colours_run_blue_minus_red_by_wavelength(pair):
    blue, red = pair.split()
    for columns in (
        {blue: BLUE, red: RED},
        {red: RED, blue: BLUE},
        {red: RED, f"{red}-{blue}": -COLOR},
    ):
        cmd = read(columns)
        assert cmd.axes.color_label == f"{blue} − {red}"
        np.testing.assert_array_equal(cmd.color, COLOR)


def test_field_stars_come_in_the_bands_of_the_cmd():
    field = upload(STARS.assign(I=RED - 1, prob=0.0))
    expected = np.column_stack([np.ones(len(RED)), RED - 1])
    np.testing.assert_allclose(read_field(field, Axes.from_bands("V", "I", "I")), expected)
    with pytest.raises(InputError, match="G against BP − RP, and the field stars have B, V, I"):
        read_field(field, Axes.from_bands("BP", "RP", "G"))
