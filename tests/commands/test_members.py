import io
import json

import numpy as np
import pandas as pd
import pytest

from explorer.catalogs.read import read_cmd
from explorer.catalogs.samples import sample_cone
from explorer.members import find_members, is_raw_cone, members_of
from explorer.storage.writing import write_table

TABLE = pd.read_parquet(sample_cone("old")).astype({"ra": float})
TABLE["source_id"] += 2**62
VIZIER = {"ra": "RA_ICRS", "dec": "DE_ICRS", "parallax": "Plx", "pmra": "pmRA", "pmdec": "pmDE"}
VIZIER |= {f"{name}_error": f"e_{own}" for name, own in VIZIER.items()}
VIZIER |= {"pmra_pmdec_corr": "pmRApmDEcor", "parallax_pmra_corr": "PlxpmRAcor"}
VIZIER |= {"parallax_pmdec_corr": "PlxpmDEcor", "phot_g_mean_mag": "Gmag"}


def test_every_row_is_printed_with_its_columns_and_then_gives_a_cmd(cli, tmp_path):
    table = TABLE.assign(membership="mine", ra=TABLE.ra + 1e-13)
    table.loc[3, ["pmra", "pmdec", "parallax"]] = np.nan
    table.to_csv(raw := tmp_path / "raw.csv", index=False)
    result = cli("members", raw)
    printed, given = (pd.read_csv(f) for f in (io.StringIO(result.out), raw))
    pd.testing.assert_frame_equal(
        printed.iloc[:, :-1], given.rename(columns={"membership": "input_membership"})
    )
    assert printed.membership.isna().tolist() == [row == 3 for row in range(len(table))]
    n_members = (printed.membership > 0.5).sum()
    assert f"{n_members} members" in result.err

    result = cli(
        "members", raw, "-o", tmp_path / "m.fits", "--json", "--figure", tmp_path / "m.svg"
    )
    assert json.loads(result.out)["n_members"] == len(read_cmd(tmp_path / "m.fits")) == n_members
    assert "Proper motions" in (tmp_path / "m.svg").read_text()


def test_no_cluster_is_an_answer(cli):
    result = cli("members", sample_cone("blank"), "--json")
    summary = json.loads(result.out)
    assert (result.code, summary["found"], summary["n_members"], summary["pmra"]) == (
        0,
        False,
        0,
        None,
    )
    assert "blank (simulated): no cluster here" in result.err


def test_viziers_names_give_the_same_probabilities():
    np.testing.assert_array_equal(
        find_members(TABLE.rename(columns=VIZIER)).probability, find_members(TABLE).probability
    )


@pytest.mark.parametrize("absent", ["error|corr", "parallax", "mag|bp_rp"])
def test_a_table_that_lacks_some_columns_gives_much_the_same(absent):
    members = find_members(TABLE.drop(columns=TABLE.filter(regex=absent)))
    assert np.mean((members.probability > 0.5) == (find_members(TABLE).probability > 0.5)) > 0.98
    assert (members.summary()["parallax"] is None) == (absent == "parallax")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.drop(columns="pmdec"), "no pmdec column"),
        (TABLE.assign(pmra=np.nan), "'pmra' holds no plain numbers"),
        (TABLE.assign(pmra_error=-TABLE.pmra_error), "'pmra_error' has .* impossible"),
        (TABLE.assign(parallax_error=0.0), "'parallax_error' has .* impossible"),
        (TABLE.assign(pmra_pmdec_corr=1.5), "'pmra_pmdec_corr' has .* impossible"),
        (TABLE.assign(dec=TABLE.ra), "'dec' has .* impossible"),
    ],
)
def test_a_fault_names_its_column(table, cause):
    with pytest.raises(ValueError, match=cause):
        find_members(table)


def test_it_overwrites_nothing_that_it_reads(cli, tmp_path):
    TABLE.to_csv(raw := tmp_path / "raw.svg")
    assert all("it is the input" in cli("members", raw, o, raw).err for o in ("-o", "--figure"))


def test_a_raw_cone_is_told_from_its_members():
    raw = read_cmd(TABLE)
    members, _ = members_of(raw)
    assert (is_raw_cone(raw), is_raw_cone(members)) == (True, False)
    assert len(members) + len(members.nonmembers) == len(raw)
    pd.testing.assert_frame_equal(members.stars, find_members(TABLE).cmd().stars.iloc[:, :-1])


@pytest.mark.parametrize("ending", ["csv", "parquet", "fits", "vot", "ecsv"])
def test_simulated_members_are_still_called_so_when_read_back(ending, tmp_path):
    members = find_members(sample_cone("young"))
    write_table(members.stars, path := tmp_path / f"members.{ending}")
    assert read_cmd(path).simulated
    write_table(members.stars.drop(columns="simulated"), path)
    assert not read_cmd(path).simulated
