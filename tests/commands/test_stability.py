from dataclasses import replace
from unittest.mock import Mock

import pandas as pd
import pytest

from explorer.core.stability import prepared
from explorer.storage.report import report_html
from explorer.storage.stability_folder import read_results
from tests.planted import planted, study, with_faint_group


@pytest.fixture
def table(tmp_path):
    with_faint_group(planted(120, gap=12)).to_csv(tmp_path / "giants.csv", index=False)
    return str(tmp_path / "giants.csv")


def test_writes_tables_figures_and_settings(table, tmp_path, cli):
    folder = tmp_path / "new" / "results"
    words = ["-k", 3, "--seed", 5, "--cut", "SNR > 70 : 90", "--choose-k", "--figures", "svg"]
    printed = cli("stability", table, *words, "-o", folder)
    assert (printed.code, printed.out) == (0, "")
    assert "Sweeping the cuts" in printed.err
    assert "The SNR cut matters more than chance at 90" in printed.err
    assert "Best supported: k = 3" in printed.err
    sweep = pd.read_csv(folder / "sweep.csv")
    assert list(sweep.columns[:4]) == ["parameter", "value", "n_stars", "ari"]
    assert len(pd.read_csv(folder / "labels.csv")) == sweep["n_stars"][0] == 96
    assert pd.read_csv(folder / "generalizability.csv")["ari"].tolist() == [1]
    assert "ARI with the reference" in (folder / "figure_sweep.svg").read_text()
    assert len(list(folder.glob("figure_*.svg"))) == 9
    report = (folder / "report.html").read_text()
    assert (report.count("<td>believe</td>"), report.count("<img ")) == (3, 9)
    assert report.count("<figcaption>") == 9
    assert "The SNR cut matters more than chance at 90" in report
    saved = read_results(folder)
    assert (saved.seed, saved.options.k, saved.source) == (5, 3, "giants.csv")


def test_a_study_that_is_cut_short_resumes_and_gives_the_same(table, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("explorer.plots.stability.files.figure_files", lambda *_: {})
    words = "stability", table, "-k", 3, "--cut", "SNR > 70 : 90", "--no-controls", "-o"
    labels, calls = prepared._labels, []
    monkeypatch.setattr(prepared, "_labels", lambda *task: calls.append(1) or labels(*task))
    cli(*words, tmp_path / "whole")
    whole = len(calls)
    with monkeypatch.context() as patch:
        patch.setattr(
            "explorer.core.stability.held_out.predict", Mock(side_effect=KeyboardInterrupt)
        )
        assert cli(*words, tmp_path / "again").code
    assert "Resumed: 6 clusterings" in cli(*words, tmp_path / "again").err
    assert len(calls) == 2 * whole
    files = [
        {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}
        for name in ("whole", "again")
    ]
    assert files[0] == files[1]


def test_a_files_name_stays_text_in_the_report():
    page = report_html(replace(study(planted(60)), source="<b>&.csv"), {}).decode()
    assert "&lt;b&gt;&amp;.csv" in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-k", 999], "k = 999 needs"),
        (["--cut", "SNR"], "Cannot read the cut"),
        (["--id", "x"], "“x”"),
    ],
)
def test_bad_input_ends_with_a_sentence_and_writes_nothing(table, tmp_path, cli, words, cause):
    printed = cli("stability", table, *words, "-o", tmp_path / "results")
    assert printed.code == 1
    assert cause in printed.err.splitlines()[-1]
    assert not (tmp_path / "results").exists()


def test_a_real_table_with_no_cut_columns_is_saved(cli, real_data, tmp_path):
    result = cli("stability", real_data / "faults" / "no_cut_columns.csv", "-k", 3, "-o", tmp_path)
    assert result.code == 0
    saved = read_results(tmp_path)
    assert (len(saved.labels), len(saved.held_out), len(saved.sweep)) == (120, 30, 0)


def test_tables_outlive_the_figures_and_are_never_replaced_while_they_are_the_input(
    table, tmp_path, cli, monkeypatch
):
    monkeypatch.setattr("explorer.plots.stability.files.figure_files", lambda *_: 1 / 0)
    result = cli("stability", table, "-k", 3, "--cut", "none", "-o", tmp_path)
    assert result.code == 1
    assert result.err.endswith("but no figures (division by zero).\n")
    assert read_results(tmp_path).complete
    result = cli("stability", tmp_path / "abundances.csv", "-k", 3, "-o", tmp_path)
    (sentence,) = result.err.splitlines()
    assert "it is the input" in sentence
    assert len(read_results(tmp_path).labels) == 96
