import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from explorer.bundled import SAMPLE_DATA
from explorer.catalogs.collection import read_collection
from explorer.catalogs.formats import read_table
from explorer.catalogs.read import read_cmd
from explorer.catalogs.samples import sample_collection
from explorer.core.errors import InputError
from tests.catalogs.files import stars, upload

FORMATS = ["fits", "votable", "parquet", "xlsx"] + [
    f"ascii.{kind}"
    for kind in [
        "csv",
        "tab",
        "basic",
        "commented_header",
        "fixed_width",
        "fixed_width_two_line",
        "ecsv",
        "ipac",
    ]
]


def save(frame, path, kind):
    if kind == "parquet":
        frame.to_parquet(path)
    elif kind == "xlsx":
        with path.open("wb") as file:
            frame.to_excel(file, index=False, engine="openpyxl")
    else:
        Table.from_pandas(frame).write(path, format=kind)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", FORMATS)
def test_a_sample_resaved_in_any_format_gives_the_same_stars(tmp_path, kind, dtype):
    sample = sample_collection().cmds["NGC 288"]
    color, mag = sample.color[:300], sample.mag[:300]
    frame = pd.DataFrame({"F606W": mag, "F814W": (mag - color).round(6)}).astype(dtype)
    frame.loc[7, "F814W"] = np.nan
    path = tmp_path / "no extension"
    save(frame, path, kind)
    for source in (path, upload(gzip.compress(path.read_bytes()))):
        cmd = read_cmd(source)
        np.testing.assert_array_equal([cmd.color, cmd.mag], np.delete([color, mag], 7, axis=1))


def test_the_sample_file_reads_as_the_sample_and_says_it_is_simulated():
    read = read_collection(SAMPLE_DATA / "clusters.parquet", SAMPLE_DATA / "labels.csv")
    pd.testing.assert_frame_equal(read.labels, sample_collection().labels)
    for name, cmd in sample_collection().cmds.items():
        np.testing.assert_array_equal(read.cmds[name], cmd)
        assert read.cmds[name].simulated


def test_a_machine_readable_table():
    rule = "-" * 80
    text = f"""Title: Simulated\nByte-by-byte Description of file: t.txt\n{rule}
   Bytes Format Units Label Explanations\n{rule}
   1-  6 F6.3   mag   Vmag  ? V magnitude
   7- 12 F6.3   mag   B-V   ? Colour\n{rule}\n12.500-0.100\n13.500\n14.500 0.700\n"""
    np.testing.assert_array_equal(read_cmd(upload(text)), [[-0.1, 12.5], [0.7, 14.5]])


def test_a_sextractor_text_catalogue():
    text = (
        "#   1 NUMBER  Running number\n#   2 MAG_B  Magnitude [mag]\n#   3 MAG_V  Magnitude [mag]\n"
    )
    np.testing.assert_array_equal(read_cmd(upload(text + "1 13 12.5\n2 99 14\n")), [[0.5, 12.5]])


def test_the_apogee_layout_loses_arrays_and_sentinels_but_no_digits(tmp_path):
    ids = MaskedColumn([2**62 + 1, 0], mask=[False, True])
    columns = {"APOGEE_ID": [b"2M01 ", b"2M02"], "X_H": np.ones((2, 3)), "GAIA_ID": ids}
    Table(columns | {"FE_H": np.float32([-1.5, -9999.99])}).write(tmp_path / "a.fits")
    table = read_table(tmp_path / "a.fits").frame
    assert table.iloc[0].to_dict() == {"APOGEE_ID": "2M01", "GAIA_ID": 2**62 + 1, "FE_H": -1.5}
    assert table.iloc[1].isna().tolist() == [False, True, True]


def test_parquet_ids_with_gaps_are_not_rounded(tmp_path):
    pq.write_table(pa.table({"source_id": [2**62 + 1, None], "a": [[1], [2]]}), tmp_path / "a")
    table = read_table(tmp_path / "a").frame
    assert (list(table), table["source_id"][0]) == (["source_id"], 2**62 + 1)
    assert not read_table(tmp_path / "a").simulated


def test_parquet_membership_is_judged_on_every_row(tmp_path):
    table = stars(30_000).assign(Pmem=np.repeat([0.9, 90], [25_000, 5_000]))
    table.to_parquet(tmp_path / "a")
    assert len(read_cmd(tmp_path / "a")) == 5_000


def test_a_blank_in_a_fits_ascii_table_is_not_zero():
    columns = [fits.Column(n, "F8.3", array=a) for n, a in (("V", [12, 13]), ("BV", [0.5, 0.625]))]
    fits.TableHDU.from_columns(columns).writeto(saved := io.BytesIO())
    cmd = read_cmd(upload(saved.getvalue().replace(b"0.625", b"     ")))
    np.testing.assert_array_equal(cmd, [[0.5, 12]])


def test_sheets_and_side_by_side_blocks_are_clusters(tmp_path):
    with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
        pd.DataFrame([["Read me first"]]).to_excel(book, sheet_name="Notes", index=False)
        stars(10).to_excel(book, sheet_name="M 3", index=False, startrow=2, startcol=1)
        pd.DataFrame([["M 4", *[None] * 3, "M 5"]]).to_excel(book, header=False, index=False)
        stars(20).to_excel(book, index=False, startrow=1)
        stars(30).to_excel(book, index=False, startrow=1, startcol=4)
    cmds = read_collection(tmp_path / "lab.xlsx").cmds
    assert {name: len(cmd) for name, cmd in cmds.items()} == {"M 3": 10, "M 4": 20, "M 5": 30}


@pytest.mark.parametrize("column", ["{}", "mag"])
def test_a_sheet_for_each_band_is_matched_by_id(tmp_path, column):
    def write(*columns):
        with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
            for band, rows in (("B", stars()), ("V", stars()[:9:-1])):
                sheet = rows[[*columns, band]].rename(columns={band: column.format(band)})
                sheet.to_excel(book, sheet_name=band, index=False)

    write("ID")
    cmd = read_cmd(tmp_path / "lab.xlsx")
    np.testing.assert_array_equal(cmd, read_cmd(stars()[10:]))
    assert cmd.provenance.dropped == {"no colour or magnitude": 10}
    write()
    with pytest.raises(InputError, match="an ID of its own"):
        read_cmd(tmp_path / "lab.xlsx")


@pytest.mark.parametrize("kind", ["fits", "votable", "parquet"])
def test_one_row_of_arrays_is_a_table(tmp_path, kind):
    arrays = {"B": [stars().B.to_numpy()], "V": [stars().V.to_numpy()], "exposure": [30]}
    Table(arrays).write(tmp_path / "a", format=kind)
    np.testing.assert_array_equal(read_cmd(tmp_path / "a"), read_cmd(stars()))


@pytest.mark.parametrize("blank", ["null", "NULL", "NA", "--"])
def test_ecsv_may_spell_out_its_blanks(blank):
    Table({"V": [12.5, 13.5], "BV": [0.5, 0.75]}).write(text := io.StringIO(), format="ascii.ecsv")
    assert read_cmd(upload(text.getvalue().replace("0.75", blank))).mag.tolist() == [12.5]


def test_an_archives_overflow_is_told():
    Table.from_pandas(stars()).write(saved := io.BytesIO(), format="votable")
    cut = saved.getvalue().replace(
        b"</TABLE>", b'</TABLE><INFO name="QUERY_STATUS" value="OVERFLOW"/>'
    )
    assert "cut this result short" in read_collection(upload(cut)).notes[0]


def test_of_several_vizier_tables_the_first_is_read_and_the_rest_are_named():
    part = "#RESOURCE=x\n#Table\tt:\nVmag;B-V\nmag;mag\n----;---\n{};0.5\n14.0; \n\n"
    source = upload("#\n" + part.format(12) + part.format(13))
    first = read_cmd(source)
    assert (first.mag.tolist(), read_cmd(source, table=2).mag.tolist()) == ([12], [13])
    assert "first of its 2 tables" in first.provenance.notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"V,B-V\n", "no rows of numbers"),
        (b"<!DOCTYPE html><html>404</html>", "web page"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old Excel"),
        (b"PAR1 and no more", "damaged"),
        (gzip.compress(b"V,BV\n12,0.5\n" * 99, mtime=0)[:-12], "damaged"),
        (fits.PrimaryHDU().header.tostring().encode(), "no table"),
    ],
)
def test_what_is_no_table_is_named_for_what_it_is(content, cause):
    with pytest.raises(InputError, match=f"^Cannot read stars.txt: .*{cause}"):
        read_table(upload(content))


def test_a_truncated_fits_file_is_refused(tmp_path):
    save(stars(2000), tmp_path / "a", "fits")
    with pytest.raises(InputError, match="damaged"):
        read_table(upload((tmp_path / "a").read_bytes()[:20_000]))


def test_an_upload_cannot_name_a_path_on_the_server(tmp_path):
    stars().to_csv(private := tmp_path / "private.csv")
    linked = f'<VOTABLE><DATA><BINARY><STREAM href="{private.as_uri()}"/></BINARY></DATA></VOTABLE>'
    for source, cause in (
        (upload("", name=str(private)), "empty"),
        (upload(str(private)), "no rows"),
        (upload(linked), "points to data outside itself"),
    ):
        with pytest.raises(InputError, match=cause):
            read_collection(source)


def test_reading_text_loads_no_library_for_other_formats(tmp_path):
    stars().to_csv(tmp_path / "a.csv")
    code = "import sys, explorer; explorer.read_collection(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.csv"], text=True)
    assert not {"astropy", "openpyxl", "pyvo", "panel"} & set(loaded.split())
