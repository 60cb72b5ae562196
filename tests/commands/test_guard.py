import os
from pathlib import Path

import pandas as pd
import pytest
from astropy.table import Table

from explorer.catalogs.archives.surveys import SURVEYS
from explorer.catalogs.formats import read_table
from tests.catalogs.files import stars


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CMD_EXPLORER_CACHE", "cache")
    gaia = SURVEYS["gaia"]
    catalogues = "stars.txt", "apart.csv", "set/a.csv", "set/deep/b.csv", gaia.path / "a.txt"
    for path in map(Path, [*catalogues, gaia.folder / "clusters.zip", gaia.folder / "mwgc.dat"]):
        path.parent.mkdir(parents=True, exist_ok=True)
        stars().rename(columns={"B": "bp_rp", "V": "Gmag"}).eval("bp_rp = bp_rp - Gmag").to_csv(
            path
        )
    for name in "known.csv", "set/labels.csv", "locked.csv":
        Path(name).write_text("cluster,feh\na,-1\nb,-2\n")
    Path("locked.csv").chmod(0o444)
    Path("soft.csv").symlink_to("stars.txt")
    Path("hard.csv").hardlink_to("stars.txt")
    Path("set/linked.csv").symlink_to("../apart.csv")
    os.mkfifo("pipe")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("features stars.txt -o stars.txt", "it is the input stars.txt"),
        ("features stars.txt -o absent/../stars.txt", "it is the input"),
        ("features ~/stars.txt -o set/../stars.txt", "it is the input"),
        ("features stars.txt -o ~/stars.txt", "it is the input"),
        ("features stars.txt -o soft.csv", "it is the input"),
        ("features soft.csv -o stars.txt", "it is the input"),
        ("features stars.txt -o hard.csv", "it is the input"),
        ("features set -o set/deep/b.csv", "part of the input set"),
        ("features set -o set/labels.csv", "part of the input set"),
        ("features set -o apart.csv", "part of the input set"),
        ("features gaia -o cache/v1/gaia/catalogues/a.txt", "part of the input gaia"),
        ("features gaia -o cache/v1/gaia/mwgc.dat", "part of the input gaia"),
        ("predict stars.txt -o stars.txt", "it is the input"),
        ("predict stars.txt --train set --labels known.csv -o known.csv", "the input known.csv"),
        ("predict stars.txt --train set -o set/a.csv", "part of the input set"),
        ("features stars.txt -o locked.csv", "it is read-only"),
        ("features stars.txt -o .", "it is a folder"),
        ("predict stars.txt -o set", "it is a folder"),
        ("features stars.txt -o absent/out.csv", "there is no folder"),
        ("features stars.txt -o stars.txt/out.csv", "there is no folder"),
        ("features stars.txt -o pipe", "not an ordinary file"),
        ("features stars.txt -o out.xlsx", "not written as .xlsx"),
    ],
)
def test_an_unsafe_output_gets_one_sentence_before_any_work(cli, command, cause):
    before = contents()
    result = cli(*command.split())
    (sentence,) = result.err.splitlines()
    assert (result.code, cause in sentence) == (1, True)
    assert contents() == before


@pytest.mark.parametrize("extension", ["csv", "tsv", "parquet", "fits", "vot", "ecsv"])
def test_results_in_the_input_folder_are_replaced_and_never_read_as_stars(cli, extension):
    # At depth 6 the smallest cluster leaves blanks.
    stars(3).to_csv("set/few.csv", index=False)
    for command, *words in [["features", "--depth", 6], ["predict"], ["features"], ["predict"]]:
        output = f"set/{command}.{extension}"
        result = cli(command, "set", *words, "-o", output)
        assert result.code == 0, result.err
        assert list(read_table(output).frame["cluster"]) == ["a", "b", "few", "linked"]


@pytest.mark.parametrize("command", ["fit", "predict"])
def test_results_without_one_number_are_still_known_for_ours(cli, command):
    Path("few").mkdir()
    stars(9).to_csv("few/a.csv", index=False)
    for _ in range(2):
        assert cli(command, "few", "-o", "few/results.csv").code == 0
    assert pd.read_csv("few/results.csv")["dm"].isna().tolist() == [True]


def test_results_are_protected_once_they_are_an_input_or_have_been_added_to(cli):
    assert cli("predict", "set", "-o", "estimates.csv").code == 0
    Path("set/labels.csv").write_bytes(Path("estimates.csv").read_bytes())
    training = "predict", "stars.txt", "--train", "set"
    assert "is the input" in cli(*training, "--labels", "estimates.csv", "-o", "estimates.csv").err
    assert "part of the input" in cli(*training, "-o", "set/labels.csv").err
    pd.read_csv("estimates.csv").assign(mine=1).to_csv("set/notes.csv", index=False)
    assert "part of the input" in cli("predict", "set", "-o", "set/notes.csv").err


def test_medians_and_estimates_carry_their_units(cli):
    stars().assign(pmra=range(60)).to_csv("moving.csv", index=False)
    cli("features", "moving.csv", "--axis", "pmra", "-o", "features.ecsv")
    cli("predict", "stars.txt", "-o", "estimates.ecsv")
    columns = {**Table.read("features.ecsv").columns, **Table.read("estimates.ecsv").columns}
    units = {"n_stars": None, "color": "mag", "mag_L": "mag", "pmra_LL": None}
    units |= {"log_age_lo": "dex", "dm": "mag"}
    assert {name: columns[name].unit for name in units} == units
