import sys

import numpy as np
from playwright.sync_api import expect

from tests.browser.harness import (
    Server,
    click_point,
    layer,
    map_dots,
    open_tab,
    sources_with,
    upload,
)
from tests.surveys import expected_features, shuffled, survey, write_parts

N_CLUSTERS = 400
# Any set counts as large, and each load of a cluster's stars is logged.
_LAUNCH = """
import sys
from explorer.catalogs import collection
from explorer.catalogs.survey import store
from explorer.cli import main

collection.HELD_ROWS = 0
as_cmd = store.as_cmd
store.as_cmd = lambda entry, *rest: print(f"<{entry.name}>", flush=True) or as_cmd(entry, *rest)
main([sys.argv[1], "--port", "0", "--no-browser"])
"""


def test_a_survey_opens_without_its_stars_and_a_click_loads_one(visit, tmp_path):
    table = survey(N_CLUSTERS, 100)
    folder = write_parts(shuffled(table), tmp_path / "survey", 3, 10_000)
    rows = "".join(f"Pal {n + 1},{n / N_CLUSTERS}\n" for n in range(N_CLUSTERS))
    command = [sys.executable, "-c", _LAUNCH, folder]
    with Server(command=command, env={"CMD_EXPLORER_CACHE": str(tmp_path)}) as server:
        assert server.log.count("<Pal") < 5
        page = visit(server, "tab=Map")
        expect(page.get_by_text(f"{N_CLUSTERS} clusters; ")).to_be_visible()
        dots = map_dots(page)
        assert len({line for line in server.log.split("\n") if "<Pal" in line}) < N_CLUSTERS / 2
        row = int(np.argmax(dots["x"]))
        click_point(page, dots["x"][row], dots["y"][row], "map")
        expect(page.get_by_role("tab", name="CMD")).to_have_attribute("aria-selected", "true")
        layer(page, "cmd.splits", "data.n_stars[0] > 0")
        expect(page.get_by_role("slider", name="Contamination")).to_be_attached()
        chosen = page.get_by_role("combobox", name="Cluster").first.inner_text()
        n_stars = expected_features(table[table.cluster == chosen])[chosen][0]
        layer(page, "cmd.splits", f"data.n_stars[0] == {n_stars}")

        open_tab(page, "Data")
        upload(page, "Upload labels", {"labels.csv": f"cluster,ebv\n{rows}".encode()})
        expect(page.get_by_text(f"{N_CLUSTERS} of {N_CLUSTERS} clusters have")).to_be_visible()
        open_tab(page, "Regression")
        page.wait_for_function(
            "n => [...Bokeh.documents[0].all_models].some(m => m.data?.predicted?.length == n)",
            arg=N_CLUSTERS,
        )
        points = sources_with(page, "cluster", "true", "predicted")[0]
        assert np.corrcoef(points["true"], points["predicted"])[0, 1] > 0.9
        page.close()
