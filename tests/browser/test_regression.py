import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.harness import open_tab, screen_point, sources_with


def test_regression_draws_its_scores_and_opens_a_cluster(visit, globular_server):
    page = visit(globular_server)
    open_tab(page, "Regression")
    for rms in ("0.4060", "0.0597", "0.5603"):
        expect(page.get_by_text(rms)).to_be_visible()
    drawn = sources_with(page, "cluster", "true", "predicted")
    points = next(source for source in drawn if min(source["true"]) > 12)
    errors = np.subtract(points["predicted"], points["true"])
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(0.5603, abs=1e-4)
    row = np.argmax(points["true"])
    page.mouse.click(
        *screen_point(page, points["true"][row], points["predicted"][row], "dm_v.predicted")
    )
    expect(page.get_by_role("heading", name=points["cluster"][row], exact=True)).to_be_visible()
