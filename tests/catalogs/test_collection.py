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
        ("Terzan_5_11", "Terzan 5", True),
        ("Terzan_1_HP_2", "Terzan 1", True),
        ("ESO452-11", "1636-283", True),
        ("ESO_452-11_1636-283", "ESO452-SC11", True),
        ("ESO280-06", "ESO-SC06", True),
        ("ESO_130_06", "ESO 130-6", True),
        ("M25", "IC_4725", True),
        ("UBC_0057", "UBC 57", True),
        ("NGC2516_gaia_dr3", "NGC 2516", True),
        ("M67_2MASS", "NGC 2682", True),
        ("NGC104_F606W_F814W", "47 Tuc", True),
        ("M31_B225", "M31", False),
        ("M33-U49", "M 33", False),
        ("NGC 1399 GC 2", "NGC 1399", False),
        ("NGC 6822 Hubble VII", "NGC 6822", False),
        ("Z0.001", "Z0.01", False),
        ("FeH-1.5", "FeH+1.5", False),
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
            "Labels: took M 13.v2 for NGC 6205, NGC0104 for 47 Tuc.",
        )
        assert collection.origin.read().labels.equals(collection.labels)


def test_a_file_that_was_named_must_be_readable(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: no such file"):
        read_collection([upload(stars()), tmp_path / "absent.csv"])


def test_files_of_one_name_are_both_kept_and_mixed_bands_are_pointed_out():
    other = stars().rename(columns={"B": "F606W", "V": "F814W"})
    collection = read_collection([upload(stars(), "bv/M3.csv"), upload(other, "hst/M3.csv")])
    assert list(collection.cmds) == ["M3 (bv/M3.csv)", "M3 (hst/M3.csv)"]
    assert "different bands" in collection.notes[-1]


def test_labels_join_by_name_and_unmatched_names_are_listed():
    labels = "Type;Name;E(B-V);age\nGC;NGC 6205;0,02;-999\nGC;ngc0104;0,04;12\nOC;M 67;0,05;4"
    collection = read_collection(upload(LONG), upload(labels))
    expected = {"ebv": [0.02, 0.04, np.nan], "age": [np.nan, 12, np.nan]}
    index = pd.Index(list(collection.cmds), name="cluster")
    pd.testing.assert_frame_equal(collection.labels, pd.DataFrame(expected, index))
    assert collection.notes == (
        "Labels: no row matches Pal 5.",
        "Labels: no photometry matches M 67.",
        "Labels: took M13 for NGC 6205.",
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


@pytest.mark.parametrize(
    "names",
    [["1", "01", "001"], ["Z0.001", "Z0.01", "Z0.1"], ["run1", "run01", "FeH-0.5", "FeH0.5"]],
)
def test_numbers_that_differ_only_by_zeros_or_signs_are_different_clusters(names):
    table = stars().assign(cluster=names * (60 // len(names)))
    labels = "cluster,x\n" + "".join(f"{name},{n}.5\n" for n, name in enumerate(names[:2]))
    collection = read_collection(upload(table), upload(labels))
    assert sorted(collection.cmds) == sorted(names)
    assert collection.labels["x"].dropna().to_dict() == {names[0]: 0.5, names[1]: 1.5}


@pytest.mark.parametrize("column", ["Object", "Name", "target"])
def test_a_name_that_many_rows_share_is_the_clusters(column):
    shared = stars().assign(**{column: ["King 1", "King 2"] * 30})
    assert list(read_collection(upload(shared)).cmds) == ["King 1", "King 2"]
    own = stars().assign(**{column: ["-"] * 50 + list("abcdefghij")})
    assert list(read_collection(upload(own)).cmds) == ["stars"]


@pytest.mark.parametrize(
    ("one", "other", "are_parts"),
    [
        ("part-0.csv", "part-1.csv", True),
        ("members_1.csv", "members_2.csv", True),
        ("night=1/rows.csv", "night=2/rows.csv", True),
        ("members.csv", "members_dereddened.csv", False),
        ("members_dr2.csv", "members_dr3.csv", False),
        ("members (1).csv", "members (2).csv", False),
        ("old/members.csv", "new/members.csv", False),
    ],
)
def test_only_numbered_parts_are_one_table(one, other, are_parts):
    collection = read_collection(upload(zipped({one: LONG, other: LONG.assign(ID=LONG.ID + 60)})))
    assert [len(cmd) for cmd in collection.cmds.values()] == ([40] * 3 if are_parts else [20] * 6)
    assert ("as one table" if are_parts else "Kept apart") in collection.notes[0]


def test_a_linked_folder_is_read_once(tmp_path):
    for folder in ("set", "elsewhere"):
        (tmp_path / folder).mkdir()
        stars().to_csv(tmp_path / folder / f"{folder}.csv")
    (tmp_path / "set" / "more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "set")
    assert list(read_collection(tmp_path / "set").cmds) == ["elsewhere", "set"]


def test_repeated_ids_are_reported_only_within_a_cluster():
    assert not read_collection(upload(LONG.assign(ID=LONG.index // 3))).notes
    [note] = read_collection(upload(LONG.assign(ID=LONG.index % 57))).notes
    assert "3 row(s) repeat an earlier 'ID'" in note


def test_ages_and_distances_give_their_logarithms_and_blanked_nines_are_reported():
    labels = "Name,Age_[Myr],Dist_[kpc],r\nM13,100,1,999\nPal 5,1000,10,2\nNGC 104,10,0.1,3"
    collection = read_collection(upload(LONG), upload(labels))
    np.testing.assert_allclose(collection.labels[["log_age", "dm"]], [[8, 10], [7, 5], [9, 15]])
    assert "Labels: took 999 in 'r' to mean no value." in collection.notes
