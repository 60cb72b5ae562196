import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.catalogs.cluster_names import match_names
from explorer.catalogs.collection import read_collection, with_labels
from explorer.catalogs.read import read_cmd
from explorer.catalogs.summary import describe
from explorer.core.errors import InputError
from tests.catalogs.files import stars, upload, zipped

LONG = stars().assign(cluster=["NGC 104", "M13", "Pal 5"] * 20)


@given(
    number=st.integers(1, 7800),
    spelling=st.sampled_from(
        ["NGC{:04}", "ngc {}", "NGC_{}", "Ngc-{}", "acs_NGC{}_ridge", "hlsp_wfc3_ngc{:04}_multi_v1"]
    ),
)
def test_a_number_matches_itself_and_no_neighbour(number, spelling):
    known = [f"NGC {number}", f"NGC {number}0", f"NGC 1{number}", f"IC {number}", f"NGC {number}A"]
    name = spelling.format(number)
    assert match_names([name], known) == {name: [f"NGC {number}"]}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("NGC_6205_M_13", "NGC 6205", True),
        ("NGC_6205_M_13", "Messier 13", True),
        ("NGC_104_47Tuc", "ngc104", True),
        ("47 Tucanae", "NGC 104", True),
        ("Terzan_5_11", "Terzan 11", False),
        ("Palomar 5", "Pal_5", True),
        ("Pişmiş 3", "Pismis_3", True),
        ("Basel_11a", "Basel 11", False),
        ("Basel_11a", "Basel 11b", False),
        ("Alessi_Teutsch_11", "Teutsch 11", False),
        ("ESO 452-11", "ESO 452-12", False),
    ],
)
def test_names_match_either_way_round(one, other, same):
    assert bool(match_names([one], [other])[one]) == same
    assert bool(match_names([other], [one])[other]) == same


def test_a_long_table_splits_in_order_of_name():
    collection = read_collection(upload(LONG))
    assert list(collection.cmds) == ["M13", "NGC 104", "Pal 5"]
    np.testing.assert_array_equal(collection.cmds["M13"].mag, LONG.V[1::3])
    np.testing.assert_array_equal(read_cmd(upload(LONG), cluster="pal5").mag, LONG.V[2::3])
    assert describe(collection)[1] == "Kept 60 of 60 rows; dropped none."
    with pytest.raises(InputError, match="holds M13, NGC 104, Pal 5"):
        read_cmd(upload(LONG))


def test_respelt_nameless_and_emptied_clusters_are_reported():
    table = LONG.assign(prob=[0.9, 0.9, 0.1] * 20)
    table.loc[[3, 4], "cluster"] = ["ngc104", None]
    collection = read_collection(upload(table))
    assert {name: len(cmd) for name, cmd in collection.cmds.items()} == {"NGC 104": 20, "M13": 19}
    notes = " ".join(collection.notes)
    assert all(word in notes for word in ("ngc104", "1 row(s) with no cluster", "Left out Pal 5"))


def test_a_folder_and_its_zip_read_alike(tmp_path):
    files = {"a/NGC0104.csv": stars(10), "M 13.v2.csv": stars(20), "ReadMe": "Photometry."}
    files |= {"labels.csv": "cluster,[Fe/H]\nNGC 6205,-1.5\n47 Tuc,-0.7", ".DS_Store": "\0"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(upload(content).content)
    for source in (tmp_path, upload(zipped(files))):
        collection = read_collection(source)
        assert collection.labels["feh"].to_dict() == {"M 13.v2": -1.5, "NGC0104": -0.7}
        assert collection.notes == (
            "Left out ReadMe: it has no rows of numbers.",
            "Took the labels from labels.csv.",
        )
        assert collection.origin.read().labels.equals(collection.labels)


def test_a_file_that_was_named_must_be_readable(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: no such file"):
        read_collection([upload(stars()), tmp_path / "absent.csv"])


def test_files_of_one_name_are_both_kept_and_mixed_bands_are_pointed_out():
    other = stars().rename(columns={"B": "F606W", "V": "F814W"})
    collection = read_collection([upload(stars(), "bv/M3.csv"), upload(other, "hst/M3.csv")])
    assert list(collection.cmds) == ["M3 (bv/M3.csv)", "M3 (hst/M3.csv)"]
    assert "different bands" in collection.notes[0]


def test_labels_join_by_name_and_unmatched_names_are_listed():
    labels = "Type;Name;E(B-V);age\nGC;NGC 6205;0,02;-999\nGC;ngc0104;0,04;12\nOC;M 67;0,05;4"
    collection = read_collection(upload(LONG), upload(labels))
    expected = {"ebv": [0.02, 0.04, np.nan], "age": [np.nan, 12, np.nan]}
    index = pd.Index(list(collection.cmds), name="cluster")
    pd.testing.assert_frame_equal(collection.labels, pd.DataFrame(expected, index))
    assert collection.notes == (
        "Labels: no row matches Pal 5.",
        "Labels: no photometry matches M 67.",
    )
    assert not with_labels(collection, upload("cluster,x\nM13,1\nPal5,2\nNGC104,3")).notes


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("cluster,feh\nNGC 104,-0.7\nngc104,-0.8\nNGC 104,-0.9", "NGC 104 more than one feh"),
        ("cluster,feh\nM 67,0", r"none of its names \(M 67\)"),
        ("feh,ebv\n-1,0.1", "needs a 'cluster' column"),
        ("cluster,feh\nM13,(1.5)\nPal 5,0.1\nM 3,0.2", "not plain numbers"),
    ],
)
def test_labels_that_cannot_be_trusted_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        read_collection(upload(LONG), upload(labels))
