import numpy as np
import pandas as pd
import pytest

from explorer.catalogs.abundances import stars_from
from explorer.catalogs.abundances.cuts import suggested_cut
from explorer.catalogs.formats import read_table
from explorer.core.errors import InputError
from explorer.core.stability.design import Cut
from tests.planted import planted, prepare, study


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("SNR>70:90,30", Cut("SNR", ">", 70, (30, 70, 90))),
        ("[Fe/H] <= −1.5 : -2 -1e0,", Cut("[Fe/H]", "<=", -1.5, (-2, -1.5, -1))),
        ("T eff WITHIN 1000 of 4500 : 500", Cut("T eff", "within", 1000, (500, 1000), 4500)),
        ("FLAG == 0", Cut("FLAG", "=", 0)),
        ("FLAG != 0", Cut("FLAG", "!=", 0)),
        ("|RV| ≤ 5 : 9", Cut("RV", "<=", 5, (5, 9), is_absolute=True)),
        ("abs(RV) > 5", Cut("RV", ">", 5, is_absolute=True)),
    ],
)
def test_cuts_read_as_typed_and_survive_being_written(text, cut):
    assert Cut.parse(text) == Cut.parse(str(cut)) == cut


@pytest.mark.parametrize(
    "text",
    [
        "SNR",
        "SNR > high",
        "T within 5",
        "T > 5 of 3",
        "F = 0 : 1",
        "g < 3.6 : 3,3 3,9",
        "A > 1 & B < 2",
        "A > 1 and B < 2",
        "1 < A < 2 : 3",
        "A => 1",
    ],
)
def test_a_cut_that_cannot_be_read_is_quoted(text):
    with pytest.raises(InputError, match=text):
        Cut.parse(text)


def test_cuts_are_strict_and_missing_values_fail():
    values = np.array([3500, 3501, 5499, 5500, np.nan])
    assert Cut.parse("T within 1000 of 4500").passes(values, 1000).tolist() == [0, 1, 1, 0, 0]


def test_single_precision_values_on_the_threshold_fail_as_in_a_csv():
    stars = stars_from(read_table(planted(3).assign(LOGG=np.float32([3.6, 3.5, np.nan]))))
    [cut] = stars.design.cuts
    assert cut.passes(stars.columns["LOGG"], cut.default).tolist() == [False, True, False]


def test_other_spellings_and_stand_ins_are_recognised_and_absences_noted():
    table = planted().rename(columns={"FE_H": "[Fe/H]", "APOGEE_ID": "apogee_id"})
    stars = stars_from(read_table(table.assign(snr=100.0, TEFF=np.nan)))
    assert stars.design.features == ["[Fe/H]", "MG_FE", "SI_FE", "AL_FE"]
    assert (stars.design.id_column, stars.design.name_column) == ("apogee_id", "GC_NAME")
    assert [str(cut) for cut in stars.design.cuts] == ["snr > 70 : 30, 50, 70, 90, 110, 130, 150"]
    assert "snr stands in for SNREV." in stars.notes
    assert "There is no TEFF_SPEC column with numbers, so its cut is left out." in stars.notes


def test_the_first_row_that_passes_stands_for_its_star():
    table = planted(20).assign(SNR=100.0)
    prepared = prepare(pd.concat([table.assign(SNR=10.0), table, table.assign(SNR=200.0)]))
    assert (
        prepared.stars.columns["SNR"][[*prepared.reference.rows, *prepared.held_out.rows]].tolist()
        == [100] * 20
    )


def test_rows_without_an_id_are_separate_stars_and_long_ids_keep_their_digits():
    ids = pd.array([2**60 + 1, 2**60 + 2, None, None], dtype="Int64")
    stars = stars_from(read_table(planted(4).assign(APOGEE_ID=ids)))
    assert stars.ids.tolist() == [str(2**60 + 1), str(2**60 + 2), "row 0000003", "row 0000004"]


def test_a_table_of_anything_uses_its_numbers_but_not_its_id_or_cut():
    table = pd.DataFrame({"tag": range(40), "a": np.arange(40) % 7, "c1x": 1.5, "depth": range(40)})
    table[["RA", "e_a", "a_err", "flag_a", "source_id", "glon"]] = 1.5
    stars = stars_from(read_table(table), id_column="tag", cuts=[suggested_cut(table, "depth")])
    assert stars.design.features == ["a", "c1x"]
    assert stars.design.cuts == (Cut("depth", ">=", 3.9, (0.8, 3.9, 7.8, 12.9)),)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"features": ["ZN_FE"]}, "no column “ZN_FE”; its columns are FE_H"),
        ({"features": ["GC_NAME"]}, "holds text"),
        ({"cuts": ["NOSIE > 0"]}, "Did you mean “NOISE”"),
        ({"cuts": ["GC_NAME > 0"]}, "holds no numbers"),
        ({"cuts": ["1 < NOISE > 0"]}, "opposite ways"),
        ({"id_column": "name"}, "no column “name”"),
        ({"cuts": ["NOISE > 0 : 1", "NOISE < 1 : 2"]}, "Only one cut on NOISE"),
    ],
)
def test_a_wrong_choice_is_explained(choices, cause):
    with pytest.raises(InputError, match=cause):
        stars_from(read_table(planted()), **choices)


@pytest.mark.parametrize(
    ("text", "passing"),
    [
        ("x != 0", [-2, -1, 1, 2]),
        ("|x| < 2", [-1, 0, 1]),
        ("-1 <= x < 2", [-1, 0, 1]),
        ("2 > x > -1", [0, 1]),
        ("x between -1 and 1", [-1, 0, 1]),
        ("0 < x", [1, 2]),
    ],
)
def test_a_cut_means_what_was_typed(text, passing):
    values = np.array([-2, -1, 0, 1, 2, np.nan])
    passes = np.all([cut.passes(values, cut.default) for cut in Cut.parse_all(text)], axis=0)
    assert values[passes].tolist() == passing


def design_of(*names, **columns):
    values = np.random.default_rng(0).normal(size=(30, len(names)))
    return stars_from(read_table(pd.DataFrame(values, columns=names).assign(**columns)))


@pytest.mark.parametrize(
    "names",
    [
        "FE_H BA_FE EU_FE TIII_FE O_FE N_FE",
        "fe_h ba_fe y_fe Ti2_fe",
        "[Fe/H] [Ba/Fe] [TiI/Fe] [TiII/Fe] [V/H]",
        "FeH BaFe MgFe",
        "FEH MG1 BA2 LI1",
        "A(Li) Fe Mg Al O",
    ],
)
def test_every_element_is_a_feature_and_nothing_else_is(names):
    others = "e_fe_h FE_H_ERR flag_ba_fe e_[Ba/Fe] NL_MG1 RA DEC Teff logg V K Vmag pm b SNR"
    stars = design_of(*others.split(), *names.split())
    assert sorted(stars.design.features) == sorted(names.split())
    assert stars.design.cuts == ()
    assert any("try “SNR >= " in note for note in stars.notes)


def test_an_abundance_that_is_not_used_is_named():
    stars = design_of("FE_H", "MG_FE", "MG_H", "ALPHA_M", "CE_FE", APOGEE_ID=range(30))
    assert stars.design.features == ["FE_H", "MG_FE"]
    assert all(name in " ".join(stars.notes) for name in ("MG_H", "ALPHA_M", "CE_FE"))


def test_galah_and_gaia_eso_get_their_own_flags():
    flags = {"flag_sp": 0, "flag_fe_h": 0, "flag_ba_fe": [1, 0, 0] * 10}
    for snr, cuts in (("snr_c3_iraf", ["flag_sp", "flag_fe_h"]), ("snr_px_ccd3", ["flag_sp"])):
        stars = design_of("fe_h", "ba_fe", "logg", **flags, **{snr: 50.0})
        assert [cut.column for cut in stars.design.cuts] == [*cuts, snr]
        assert np.isnan(stars.columns["ba_fe"]).sum() == 10
    stars = design_of("FEH", "MG1", "BA2", "LI1", SFLAGS=["SNR", "BIN", None] * 10)
    [cut] = stars.design.cuts
    assert cut.passes(stars.columns[cut.column], 0).sum() == 20


@pytest.mark.parametrize(
    ("ids", "n_stars", "note"),
    [
        ({"source_id": [f"4.1{n % 7}E+18" for n in range(60)]}, 60, "rounded"),
        ({"source_id": [4110000000000000000 + n % 7 * 1000 for n in range(60)]}, 60, "rounded"),
        ({"id": np.arange(60) // 3, "cluster": list("ABC") * 20}, 60, "start again"),
        ({"id": np.arange(60) // 3}, 60, "unalike"),
        ({"source_id": 2**61 + 1 + np.arange(60) // 3}, 20, "first row"),
    ],
)
def test_rounded_or_restarting_ids_never_merge_stars(ids, n_stars, note):
    table = planted(60).drop(columns=["APOGEE_ID", "GC_NAME"]).assign(**ids)
    stars = stars_from(read_table(table))
    assert len(set(stars.ids)) == n_stars
    assert note in " ".join(stars.notes)


def test_every_input_row_has_a_cluster_or_a_reason():
    table = planted(90).assign(SNR=np.repeat([np.nan, 10, 100], [2, 3, 85]))
    table = pd.concat([table, table[-1:], table[-2:-1].assign(SNR=200.0)], ignore_index=True)
    stars = study(table).stars
    assert stars["id"].tolist() == table["APOGEE_ID"].tolist()
    assert stars["reason"].value_counts().to_dict() == {
        "": 85,
        "fails SNR > 70": 3,
        "no value of SNR to cut on": 2,
        "a copy of an earlier row": 1,
        "another row of this star is used": 1,
    }
    assert stars["cluster"].notna().equals(stars["reason"] == "")
    assert 10 < stars["held_out"].sum() < 25
    assert stars["cluster"].groupby(table["GC_NAME"]).nunique().tolist() == [1, 1, 1]


@pytest.mark.parametrize("name", ["no_cut_columns", "dwarfs", "rounded_ids", "ids_restart"])
def test_the_faulty_tables_keep_all_their_stars(real_data, name):
    results = study(read_table(real_data / "faults" / f"{name}.csv"))
    assert results.stars["cluster"].notna().sum() == 150
    assert results.abundances.shape[1] == (6 if name == "dwarfs" else 4)
