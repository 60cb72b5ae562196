import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.catalogs.columns.selection import as_written
from explorer.catalogs.formats import read_table
from explorer.catalogs.formats.cells import decimal_mark, to_number


def tidy(frame):
    return read_table(frame).frame


thousandths = st.integers(-(10**9), 10**9).map(lambda n: n / 1000)


@given(thousandths, st.sampled_from(["", ",", " ", "'"]), st.sampled_from("-−–"))
def test_a_number_survives_grouping_minus_signs_and_decimal_commas(value, group, minus):
    text = f"{value:,.3f}".replace(",", group).replace("-", minus)
    assert to_number(text) == value
    assert to_number(text.translate(str.maketrans(",.", ".,")), decimal=",") == value


@pytest.mark.parametrize(
    "cell", ["+12.5", "12.5 mag", "12.5:", "12.5 ± 0.1", "12.5(3)", "1.25D+01", "１２.５", "12,5"]
)
def test_numbers_as_papers_print_them(cell):
    assert to_number(cell) == 12.5


@pytest.mark.parametrize("cell", ["", "NGC 104", "(0.5)", "<12.5", "12 30 45.6", "1_000", "1.2.3"])
def test_what_is_not_one_number_is_not_guessed(cell):
    assert to_number(cell) is None


def test_three_digits_after_a_comma_follow_the_rest_of_the_file():
    assert decimal_mark(["4,987", "0,5"], default=".") == ","
    assert decimal_mark(["4,987", "5,012"], default=".") == "."
    assert decimal_mark(["14,987", "15,012"]) == ","


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("sentinel", [99.999, -99.9999, -9999, -9999.99, -999, 99, 9.999, np.inf])
def test_sentinels_are_missing(sentinel, dtype):
    column = tidy(pd.DataFrame({"FE_H": np.array([-1.5, sentinel, 0.25], dtype)}))["FE_H"]
    np.testing.assert_array_equal(column, [-1.5, np.nan, 0.25])


@pytest.mark.parametrize(
    ("name", "values"), [("SNR", [50, 99.9, 300]), ("V", [9.999, 12, 8]), ("Pmem", [0, 99, 99.999])]
)
def test_nines_among_like_values_are_measurements(name, values):
    assert tidy(pd.DataFrame({name: values}))[name].tolist() == values


@given(st.lists(st.floats(-50, 50, width=32).filter(lambda x: abs(x) > 1), min_size=1))
def test_single_precision_is_read_as_it_prints(values):
    single = np.float32(values)
    np.testing.assert_allclose(
        as_written(single), [float(str(x)) for x in single], atol=0, rtol=2e-7
    )
    rounded = np.round(values, 4)
    np.testing.assert_array_equal(as_written(rounded.astype(np.float32)), rounded)


@pytest.mark.parametrize("sentinels", [[-9.999], [9.999] * 3])
def test_small_sentinels_among_faint_magnitudes_are_missing(sentinels):
    column = tidy(pd.DataFrame({"V": [15.0, 18.0, 21.0, *sentinels]}))["V"]
    assert column.dropna().tolist() == [15, 18, 21]
