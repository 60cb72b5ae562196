"""What a visitor is shown of the host's own files."""

import asyncio
import re

import pytest

import explorer
from explorer.catalogs.samples import isochrone_grid
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster
from explorer.storage.served import Served
from explorer.storage.workspaces import WorkspaceFolder
from explorer.views.cmd.estimate import EstimatePanel
from explorer.views.fit.tab import FitView
from explorer.views.state import page_state
from explorer.views.state.workspaces import Workspaces
from tests.views.page import Page


def estimate(state):
    panel = EstimatePanel(state)
    panel.update(state.cmd)
    state.visit.run_until(lambda: panel._table.object)
    return panel._table.object


def fit(state):
    view = FitView(state)
    state.visit.run_until(lambda: view._facts._values.object)
    return view._facts._values.object


@pytest.mark.parametrize("shown", [estimate, fit])
def test_no_distance_shown_to_a_visitor_rests_on_the_hosts_parallaxes(shown, tmp_path, monkeypatch):
    monkeypatch.setattr(page_state, "Visit", lambda loop: Page())
    survey = Survey(("B", "V", "V"), faint_limit=17)
    stars = simulate_cluster(isochrone_grid(), Cluster(9.0, dm=10, ebv=0.1), survey, 200).stars
    stars = stars.set_axis(["B-V", "V"], axis=1)

    async def numbers(table, is_host):
        table.to_csv(path := tmp_path / "private.csv", index=False)
        served = Served([explorer.read_collection(path)])
        workspace = Workspaces(served, WorkspaceFolder(tmp_path / "workspaces")).get("key")
        state = page_state.State(page_state.Launch(served, shared=True), workspace, is_host)
        return re.findall(r"\d+\.\d+", shown(state))

    private = stars.assign(parallax=0.96, parallax_error=0.02)
    from_photometry = asyncio.run(numbers(stars, is_host=False))
    assert asyncio.run(numbers(private, is_host=False)) == from_photometry
    assert asyncio.run(numbers(private, is_host=True)) != from_photometry
