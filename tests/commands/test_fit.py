import io
import shutil

import pandas as pd
import pytest

from explorer import sample_cone
from sample_data.rebuild.cones import CLUSTERS


def test_a_folder_of_raw_cones_gives_a_row_each_and_a_figure(cli, tmp_path):
    for name in ("old", "blank"):
        shutil.copy(sample_cone(name), tmp_path)
    figure = tmp_path.parent / "fit.svg"
    result = cli("fit", tmp_path, "--fix", "feh=0+-0.1", "--figure", figure)
    table = pd.read_csv(io.StringIO(result.out), index_col="cluster")
    ends = ("", "_lo", "_hi")
    assert list(table)[:12] == [n + end for n in ("log_age", "feh", "av", "dm") for end in ends]
    old, blank = table.loc["old"], table.loc["blank"]
    assert old.dm == pytest.approx(CLUSTERS["old"][0].cluster.dm, abs=0.05)
    assert "members were found first" in old.notes and "mean parallax" in old.notes
    assert blank.iloc[:12].isna().all() and blank.reason.startswith("Not a cluster")
    assert all(word in figure.read_text() for word in ("PARSEC", " Myr", " pc", "Not a cluster"))

    (tmp_path / "old.parquet").unlink()
    (tmp_path / "fit.csv").write_text(result.out)  # its own table is no input, and may be replaced
    assert cli("fit", tmp_path, "-o", tmp_path / "fit.csv").code == 0
    assert pd.read_csv(tmp_path / "fit.csv").cluster.tolist() == ["blank"]


def test_it_overwrites_nothing_that_it_reads(cli, tmp_path):
    (stars := tmp_path / "stars.svg").write_text("B,V\n12,11\n13,12\n")
    assert all("it is the input" in cli("fit", stars, o, stars).err for o in ("-o", "--figure"))


def test_a_faulty_fix_is_refused_before_anything_is_read(cli):
    assert "VALUE+-SIGMA" in cli("fit", "no-such-file.csv", "--fix", "dm").err
