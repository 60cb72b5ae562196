"""`--scheduler` on a real Dask scheduler with two worker processes, all on loopback."""

import socket
import sys
from functools import partial

import psutil
import pytest
from distributed import Client, LocalCluster

from explorer.runtime.progress import finish
from tests.planted import planted, with_faint_group
from tests.surveys import shuffled, survey, use_small_tasks, write_apart, write_parts

TABLE = survey(30)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address=None,
        local_directory=str(tmp_path_factory.mktemp("dask")),
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def remote(client, monkeypatch, tmp_path):
    use_small_tasks(monkeypatch, tmp_path / "cache")
    return "--scheduler", client.scheduler.address


def n_tasks(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("command", ["features", "predict"])
def test_workers_give_the_same_table(cli, client, remote, tmp_path, monkeypatch, command):
    write_parts(shuffled(TABLE), tmp_path / "long", 3)
    write_apart(survey(3, seed=1).replace("Pal", "Ter", regex=True), tmp_path / "texts", "csv")
    (tmp_path / "texts" / "bad.csv").touch()
    monkeypatch.chdir(tmp_path)  # which the workers do not follow
    before, result = n_tasks(client), cli(command, "long", "texts", *remote)
    assert n_tasks(client) > before + 5
    assert result.out == cli(command, "long", "texts").out
    assert len(result.out.splitlines()) == 34
    assert result.code == 1
    assert "Left out bad.csv: it is empty." in result.err


def test_workers_give_the_same_stability_study(cli, client, remote, tmp_path, monkeypatch):
    with_faint_group(planted(120)).to_csv(tmp_path / "stars.csv", index=False)
    monkeypatch.setattr("explorer.plots.stability.files.figure_files", lambda *_: {})
    words = "stability", tmp_path / "stars.csv", "-k", 3, "--cut", "SNR > 70 : 90"
    before = n_tasks(client)
    assert cli(*words, "-o", tmp_path / "there", *remote).code == 0
    assert n_tasks(client) > before
    assert cli(*words, "-o", tmp_path / "here").code == 0
    for name in ("sweep.csv", "labels.csv", "generalizability.csv"):
        assert (tmp_path / "there" / name).read_text() == (tmp_path / "here" / name).read_text()


def test_losing_a_worker_loses_nothing(cli, client, remote, tmp_path, monkeypatch):
    folder = write_parts(shuffled(TABLE), tmp_path / "long", 3)
    expected = cli("features", folder).out
    victims = [psutil.Process(next(iter(client.cluster.workers.values())).pid)]
    killing = partial(finish, show=lambda _: victims and victims.pop().kill())
    monkeypatch.setattr("explorer.commands.streaming.with_bar", killing)
    result = cli("features", folder, *remote)
    assert not victims
    assert (result.code, result.out) == (0, expected)


def test_no_scheduler_and_no_dask_are_plain_messages(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("explorer.commands.streaming._PATIENCE", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        result = cli("features", tmp_path, "--scheduler", address)
        assert (result.code, result.err) == (1, f"No Dask scheduler answers at {address}.\n")
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "pip install '.[dask]'" in cli("features", tmp_path, "--scheduler", address).err
