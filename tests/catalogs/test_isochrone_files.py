import numpy as np
import pytest
from scipy.spatial import KDTree

from explorer import InputError, fit_isochrone, read_cmd
from explorer.catalogs.isochrone_files import read_isochrones
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster
from tests.isochrone_layouts import GRID, basti, mist, parsec, written

BANDS = ("BP", "RP", "G")
CMD = simulate_cluster(GRID, Cluster(9.1, dm=10), Survey(faint_limit=16), 400)


@pytest.mark.parametrize(("layout", "name"), [(parsec, "PARSEC"), (mist, "MIST"), (basti, "BaSTI")])
def test_each_layout_gives_back_the_isochrones_between_its_own(layout, name, tmp_path):
    grid = read_isochrones(written(layout(), tmp_path))
    assert grid.credit.startswith(name) and set(grid.bands) == set(BANDS)
    assert (grid.log_age_range, grid.feh_range) == ((8.6, 9.4), (-0.4, 0.3))
    read, true = (each.isochrone(BANDS, 9.1, 0.1) for each in (grid, GRID))
    for phase in (0, 2, 3):
        line = KDTree(true.magnitudes[true.phase == phase])
        assert np.median(line.query(read.magnitudes[read.phase == phase])[0]) < 0.15


def test_a_file_brings_bands_of_its_own_and_lists_them_to_a_cmd_in_others(tmp_path):
    folder = written(parsec("F090Wmag F150Wmag F115Wmag"), tmp_path)
    stars = CMD.stars.assign(F150W=0, F090W=CMD.color, F115W=CMD.mag)
    jwst = read_cmd(stars, color="F090W-F150W", mag="F115W")
    assert fit_isochrone(jwst).reason.startswith("Unknown bands")
    fit = fit_isochrone(jwst, isochrones=folder)
    assert fit.estimates["dm"].value == pytest.approx(10, abs=0.15)
    assert "interpolated from their wavelengths" in fit.notes[0]
    assert "they have F090W, F150W" in fit_isochrone(CMD, isochrones=folder).reason


def test_a_cluster_older_than_the_file_is_outside_the_models(tmp_path):
    fit = fit_isochrone(CMD, isochrones=written(parsec(ages=(8.8, 8.9), metals=[0]), tmp_path))
    assert fit.reason.startswith("Outside the models") and not fit.answered


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": "B,V\n1,2\n"}, "holds no PARSEC, MIST or BaSTI"),
        ({"a": "# MH logAge Mini mbolmag Vmag\n0 9 1 4 4\n"}, "no logL column"),
        ({"a": "# MH logAge Mini logL logTe label mbolmag Vmag\n0 9 x\n"}, "damaged"),
        (
            parsec(ages=[9], metals=[0]) | {"b": parsec(ages=[8], metals=[0.3])["output.dat"]},
            "same ages",
        ),
    ],
)
def test_a_faulty_file_gets_one_sentence(files, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_isochrones(written(files, tmp_path))
