import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.catalogs.formats import read_table
from explorer.catalogs.read import read_cmd
from explorer.core.errors import InputError
from tests.catalogs.files import HARRIS, hugs_text, stars, upload


@given(
    seed=st.integers(0, 99),
    n=st.sampled_from([3, 20, 200]),
    separator=st.sampled_from([",", ", ", ";", "\t", "|", " ", "   ", "\xa0"]),
    decimal_comma=st.booleans(),
    title=st.sampled_from([[], ["Photometry of M 67", ""], ["# Exported 2024", "# by: Zoë"]]),
    comment=st.sampled_from(["", "#", "# "]),
    case=st.sampled_from([str, str.lower]),
    below=st.sampled_from([[], [["-", "mag", "mag", "mag"]], [["---"] * 4]]),
    footer=st.sampled_from([[], ["", "End of table"], ["#TRILEGAL normally terminated"]]),
    minus=st.sampled_from("-−"),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    seed,
    n,
    separator,
    decimal_comma,
    title,
    comment,
    case,
    below,
    footer,
    minus,
    line_end,
    encoding,
):
    table = stars(n, seed).assign(BV=lambda t: (t.B - t.V).round(3))
    point = "," if decimal_comma and "," not in separator else "."
    minus = "-" if encoding == "cp1252" else minus
    rows = [
        [str(star), *(f"{x:.3f}".replace(".", point).replace("-", minus) for x in values)]
        for star, *values in table.itertuples(index=False)
    ]
    header = comment + separator.join(map(case, table.columns))
    lines = [*title, header, *(separator.join(row) for row in below + rows), *footer]
    cmd = read_cmd(upload(line_end.join(lines).encode(encoding)))
    np.testing.assert_array_equal([cmd.color, cmd.mag], [table.BV, table.V])
    assert cmd.axes.bands == ("B", "V", "V")


@given(st.lists(st.sets(st.integers(0, 3), max_size=2), min_size=1, max_size=30), st.booleans())
def test_blank_cells_of_a_fixed_width_table_stay_in_their_columns(blanks, trim):
    blanks = [set()] * 10 + blanks
    values = np.random.default_rng(0).uniform(5, 20, (len(blanks), 4)).round(3)
    lines = ["#  n        U        B        V        I"]
    for number, (row, blank) in enumerate(zip(values, blanks, strict=True)):
        row[list(blank)] = np.nan
        line = f"{number:4}" + "".join(f"{x:9.3f}" for x in row).replace("nan", "   ")
        lines.append(line.rstrip() if trim else line)
    np.testing.assert_array_equal(read_table(upload("\n".join(lines))).frame[list("UBVI")], values)


@given(
    st.text(' \t\n,;|#"-.0123456789eBV<\0', max_size=80) | st.binary(max_size=60).map(b" ".__add__)
)  # with no other format's mark
def test_any_content_gives_stars_or_a_message_about_the_content(content):
    try:
        assert len(read_cmd(upload(content), "#1", "#2"))
    except InputError as error:
        assert error.__cause__ is None or isinstance(error.__cause__, InputError)


def test_rows_that_lost_a_cell_are_never_shifted():
    lines = stars().to_csv(sep=" ", index=False).splitlines()
    lines[10] = "10 15.5"
    cmd = read_cmd(upload("\n".join(lines)))
    np.testing.assert_array_equal(cmd.mag, stars().V.drop(9))
    assert "1 row(s) with the wrong number of cells" in cmd.provenance.notes[0]
    lines[11:15] = ["11 15.5"] * 4
    with pytest.raises(InputError, match=r"5 rows do not have the table's 3 cells.*'10 15\.5'"):
        read_cmd(upload("\n".join(lines)))


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("V (mag) B - V\n12.5 0.5\n13.5 0.6", ["V (mag)", "B-V"]),
        ("V err V B-V\n12.5 0.01 0.5\n13.5 0.02 0.6", ["V", "err V", "B-V"]),
        ("V err B err\n12.5 0.1 13 0.1\n13.5 0.1 14 0.2", ["V", "err", "B", "err (#4)"]),
        ('"V" "BV"\n"1" 12.5 0.5\n"2" 13.5 0.6\n"3" 14 0.7', ["#1", "V", "BV"]),
        ("V sigma\nC9-S0 12.5 0.01\nC9-S1 13.5 0.02", ["#1", "V", "sigma"]),
        ("id,V,B-V\n#1,12.5,0.5\n#2,13.5,0.6", ["id", "V", "B-V"]),
        ("Exposure,300\nV,B-V\n12.5,0.5\n13.5,0.6", ["V", "B-V"]),
        ("Photometry,\nV,B-V\n12.5,0.5\nV,B-V\n13.5,0.6\nMean,0.55", ["V", "B-V"]),
        ("# V, B-V\n12.5\t0.5\n13.5\t0.6", ["V", "B-V"]),
        ('V,B-V\n"12,5","0,5"\n"13,5","0,6"', ["V", "B-V"]),
        ("cluster V BV\nNGC 104 12.5 0.5\n47 Tuc 13.5 0.6", ["cluster", "V", "BV"]),
        ("cluster V BV\nM67 12.5 0.5\nNGC 104 13.5 0.6", ["cluster", "V", "BV"]),
        ("# Column 1: V\n# Column 2: B-V\n12.5 0.5\n13.5 0.6", ["V", "B-V"]),
        ("% V B-V\n1 2\n12.5 0.5\n13.5 0.6", ["V", "B-V"]),
        ('"V\n(mag)",B-V\n12.5,0.5\n13.5,0.6', ["V (mag)", "B-V"]),
        ("V BV Notes\n12.5 0.5 a variable\n13.5 0.6" + "\n14.5 0.7" * 9, ["V", "BV"]),
        ("RA Dec V\n1 2 3.5 -4 5 6 12.5\n1 2 4.5 -4 5 7 13.5", None),
    ],
)
def test_headers_as_people_type_them(text, columns):
    table = read_table(upload(text)).frame
    assert table.filter(regex=r"^V( \(mag\))?$").iloc[:2, 0].tolist() == [12.5, 13.5]
    assert columns is None or list(table) == columns


def test_long_ids_and_names_stay_as_written():
    text = "cluster,gaia,V\n0104,2342899853902293505,12.5\nNA,,13.5\n Pişmiş 3 ,7,14\n"
    table = read_table(upload(text)).frame
    assert table["cluster"].tolist() == ["0104", "NA", "Pişmiş 3"]
    assert table["gaia"][0] == "2342899853902293505"


def test_numbers_in_brackets_are_refused_since_they_may_be_negative():
    with pytest.raises(InputError, match=r"'B-V' are not plain numbers, such as '\(0\.1\)'"):
        read_cmd(upload("V,B-V\n12,0.5\n13,(0.1)\n14,0.7\n15,0.8\n"))


def test_the_hugs_layout_is_cut_strictly_at_95_per_cent():
    cmd = read_cmd(upload(hugs_text(50)))
    assert (len(cmd), cmd.axes.bands) == (35, ("F606W", "F814W", "F606W"))
    assert cmd.provenance.dropped == dict.fromkeys(
        ["no colour or magnitude", "membership unknown", "below the membership cut"], 5
    )
    assert cmd.nonmembers.shape == (5, 2)
    assert len(read_cmd(upload(hugs_text(50)), min_membership=0)) == 45


def test_the_harris_layout():
    table = read_table(upload(HARRIS)).frame.set_index("cluster")
    assert list(table.index) == ["NGC 104", "NGC 6205", "Ko 2"]
    np.testing.assert_array_equal(table, [[-1, 0.1, 14], [-2, 0.2, 16], [np.nan, 0.3, 17]])


@pytest.mark.parametrize("separator", [" ", ","])
def test_a_long_row_far_down_is_left_out_and_counted(separator):
    table = stars(3_000).assign(x=1.5, Pmem=np.repeat([0.9, 90], [2_000, 1_000]), y=2)
    lines = table.to_csv(sep=separator, index=False).splitlines()
    lines[2_500] = f"7{separator}{lines[2_500]}"
    cmd = read_cmd(upload("\n".join(lines)), mag="#3")
    np.testing.assert_array_equal(cmd.mag, table.V[2_000:].drop(2_499))
    assert len(cmd) + sum(cmd.provenance.dropped.values()) == cmd.provenance.n_rows == 3_000
    assert "1 row(s) with the wrong number of cells" in cmd.provenance.notes[0]


@pytest.mark.parametrize("between", ["ID,V,B", "# ID,V,B", "\nNGC 188,,\nID,B,V"])
def test_a_second_table_is_not_run_into_the_first(between):
    rows = stars().to_csv(index=False, header=False)
    with pytest.raises(InputError, match="a second table begins"):
        read_cmd(upload(f"ID,B,V\n{rows}{between}\n{rows}"))
