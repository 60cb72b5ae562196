import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.harness import (
    choose,
    click_point,
    eventually,
    layer,
    open_tab,
    press,
    sources_with,
)


def rms(points):
    return np.sqrt(np.mean(np.subtract(points["predicted"], points["true"]) ** 2))


def test_regression_compares_the_models_and_opens_a_cluster(visit, globular_server):
    page = visit(globular_server)
    open_tab(page, "Regression")
    for linear in ("0.4060", "0.0597", "0.5603"):
        expect(page.get_by_text(linear).first).to_be_visible()
    press(page, "Depth", "ArrowLeft")
    expect(page.get_by_role("columnheader", name="Linear, depth 2")).to_be_visible()
    press(page, "Depth", "ArrowRight")
    choose(page, "Label", "(m−M)V (mag)")
    expect(page.get_by_role("heading", name="the splits behind its (m−M)V")).to_be_visible()
    expect(page.get_by_text("Outliers (large")).to_have_count(2)
    assert len(sources_with(page, "change", "split")[0]["change"]) == 12

    def plots_of_distance():
        best = sources_with(page, "true", "predicted", "low")[0]
        linear = max(sources_with(page, "cluster", "true", "predicted"), key=rms)
        assert min(best["true"]) > 12
        assert rms(linear) == pytest.approx(0.5603, abs=1e-4)
        return best, linear

    best, points = eventually(plots_of_distance)
    assert rms(best) < 0.28
    expect(page.get_by_role("row", name="(m−M)V")).to_contain_text(f"{rms(best):.4f}")
    row = np.argmax(points["true"])
    click_point(page, points["true"][row], points["predicted"][row], "linear.predicted")
    expect(page.get_by_role("heading", name=points["cluster"][row], exact=True)).to_be_visible()


def test_the_estimate_follows_the_sliders_and_places_the_isochrone(visit, server):
    page = visit(server, "isochrone=true")
    expect(page.get_by_text("without this cluster")).to_be_visible()
    # The twin of NGC 104 has E(B−V) = 0.04 and (m−M)V = 13.37.
    distance = page.get_by_role("slider", name="Distance", exact=True)
    expect(distance).to_have_attribute("aria-valuenow", re.compile(r"^13\.[123]"))
    press(page, "Reddening", "ArrowRight", 20)
    expect(page.get_by_role("row", name="E(B−V)")).to_contain_text(re.compile(r"\+0\.(19|20|21)"))
    dust = page.get_by_role("slider", name="Dust", exact=True)
    expect(dust).to_have_attribute("aria-valuenow", re.compile(r"^0\.2[345]"))

    tip = np.nanmin(np.array(layer(page, "cmd.isochrone", "data.y.length")["y"], dtype=float))

    press(page, "Distance", "ArrowRight", 5)
    expect(page.get_by_label("Follow the estimate").first).not_to_be_checked()
    layer(page, "cmd.isochrone", f"Math.min(...data.y.filter(y => y > 0)) > {tip + 0.05}")
    press(page, "Reddening", "Home")
    expect(page.get_by_role("columnheader", name="Shift")).to_have_count(0)
    expect(dust).to_have_attribute("aria-valuenow", re.compile(r"^0\.2[345]"))
