import numpy as np
import pandas as pd
import pytest

from explorer.catalogs.abundances import stars_from, suggested_cut
from explorer.catalogs.formats import read_table
from explorer.core.errors import InputError
from explorer.core.stability.design import Cut
from tests.planted import planted, prepare


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("SNR>70:90,30", Cut("SNR", ">", 70, (30, 70, 90))),
        ("[Fe/H] <= −1.5 : -2 -1e0,", Cut("[Fe/H]", "<=", -1.5, (-2, -1.5, -1))),
        ("T eff WITHIN 1000 of 4500 : 500", Cut("T eff", "within", 1000, (500, 1000), 4500)),
        ("FLAG = 0", Cut("FLAG", "=", 0)),
    ],
)
def test_cuts_read_as_typed_and_survive_being_written(text, cut):
    assert Cut.parse(text) == Cut.parse(str(cut)) == cut


@pytest.mark.parametrize(
    "text", ["SNR", "SNR > high", "T within 5", "T > 5 of 3", "F = 0 : 1", "g < 3.6 : 3,3 3,9"]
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
    table = pd.DataFrame({"tag": range(40), "a": np.arange(40) % 7, "b": 1.5, "depth": range(40)})
    stars = stars_from(read_table(table), id_column="tag", cuts=[suggested_cut(table, "depth")])
    assert stars.design.features == ["a", "b"]
    assert stars.design.cuts == (Cut("depth", ">=", 3.9, (0.8, 3.9, 7.8, 12.9)),)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"features": ["ZN_FE"]}, "no column “ZN_FE”; its columns are FE_H"),
        ({"features": ["GC_NAME"]}, "holds text"),
        ({"id_column": "name"}, "no column “name”"),
        ({"cuts": ["NOISE > 0 : 1", "NOISE < 1 : 2"]}, "Only one cut on NOISE"),
    ],
)
def test_a_wrong_choice_is_explained(choices, cause):
    with pytest.raises(InputError, match=cause):
        stars_from(read_table(planted()), **choices)
