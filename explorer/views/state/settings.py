"""Everything a visitor can set. A link, a lesson step and a project file all carry these."""

from typing import Any

import param

from explorer.core.quadtree.perturb import Perturbation
from explorer.core.simulate.isochrones import FEH_RANGE, LOG_AGE_RANGE

TABS = ("CMD", "Members", "Fit", "Robustness", "Map", "Regression", "Stability", "Data")
DEEPEST = 9
ISOCHRONE = ("log_age", "feh", "dm", "ebv")
PERTURBATIONS = ("contamination", "reddening", "differential", "error")
SEARCH = ("members_near", "members_choice", "members_lassos")
# The Fit tab's sliders, and its boxes that hold a parameter, by the parameter's name.
FIT_SLIDERS = {name: f"fit_{name}" for name in ("log_age", "feh", "av", "dm")}
FIT_FIXES = {name: f"fix_{name}" for name in FIT_SLIDERS}
FIT = ("fit_start", *FIT_FIXES.values())
LASSOS = {
    "Picks the members": "pick",
    "Adds its stars": "add",
    "Removes its stars": "remove",
    "Keeps the members inside": "keep",
}
TABLE_FORMATS = {
    "CSV": "csv",
    "Parquet": "parquet",
    "FITS": "fits",
    "VOTable": "vot",
    "ECSV": "ecsv",
}


def _seed(doc: str) -> param.Integer:
    return param.Integer(0, bounds=(0, 999_999), label="Seed", doc=doc)


def _depth(doc: str, deepest: int) -> param.Integer:
    return param.Integer(3, bounds=(1, deepest), label="Depth", doc=doc)


def _fix(label: str, example: str) -> param.String:
    return param.String(
        "", label=label, doc=f"A value to hold it at, or a prior such as {example}."
    )


class Settings(param.Parameterized):
    """A parameter's `doc` is the sentence that its control shows as help."""

    tab = param.Selector(default="CMD", objects=list(TABS))
    dark = param.Boolean(False)
    projector = param.Boolean(False, label="Projector", doc="Large type, for the back row.")

    lesson = param.Integer(0, bounds=(0, 999), label="Lesson", doc="Each takes a few minutes.")
    step = param.Integer(1, bounds=(1, 999))

    cluster = param.String("", label="Cluster", doc="The cluster whose stars are shown.")
    compare = param.String(
        "", label="Compare with", doc="A second cluster, shown alongside with the same sliders."
    )
    depth = _depth("Levels of median splits: depth d gives 2^d − 1 features.", DEEPEST)
    contamination = param.Number(
        0.0, bounds=(0, 50), step=1, doc="Stars added from outside, in per cent of the members."
    )
    reddening = param.Number(
        0.0, bounds=(0, 1), step=0.01, doc="Extra dust in front of every member: E(B−V), in mag."
    )
    differential = param.Number(
        0.0,
        bounds=(0, 0.2),
        step=0.005,
        label="Patchy dust",
        doc="Differential reddening: the star-to-star scatter of E(B−V), in mag.",
    )
    error = param.Number(
        0.0,
        bounds=(0, 0.2),
        step=0.005,
        label="Photometric error",
        doc="Gaussian noise added to each band, in mag, for a star of median brightness.",
    )
    error_grows = param.Boolean(
        True,
        label="Larger errors when faint",
        doc="Photon noise: the error grows tenfold for every five magnitudes.",
    )
    source = param.Selector(
        objects={
            "Simulated Milky Way field": "field",
            "The catalogue's non-members": "nonmembers",
            "Your field file": "file",
            "A uniform box": "box",
            "The worst case": "worst",
        },
        label="Contaminants from",
        doc="Where the added stars are drawn from.",
    )
    seed = _seed("Another seed draws other contaminants and other noise.")
    # Each is [keep, colours, magnitudes].
    regions = param.List(
        label="Type a region", doc="Two colours, then two magnitudes. Enter applies it."
    )
    cell = param.String(
        "",
        regex=r"^[LR]{0,9}$",
        doc="The clicked cell, as its turns from the root: L is bluer or brighter.",
    )
    stars_format = param.Selector(
        objects=TABLE_FORMATS, label="Save stars as", doc="All but CSV also hold units."
    )
    marked = param.List(item_type=str, doc="Names of the clusters lassoed on the map.")

    members_cut = param.Number(
        0.5,
        bounds=(0.01, 0.99),
        step=0.01,
        label="Probability",
        doc="A star is a member if its probability is above this.",
    )
    members_near = param.List(
        label="Search at the motion", doc="pmra and pmdec, in mas/yr. A click on the plot sets it."
    )
    members_choice = param.Integer(
        1,
        bounds=(1, 99),
        label="Which cluster",
        doc="With its motion. Rich and central come first.",
    )
    members_lassos = param.List(doc="Each is [action, plot, x, y], as `apply_lassos` takes them.")

    fit_follows = param.Boolean(True, doc="Whether the four sliders are where the fit put them.")
    fit_hidden = param.Boolean(
        False, doc="For a lesson: the fit is not shown until Fit is pressed."
    )
    fit_log_age = param.Number(
        9.0, bounds=(6, 10.14), step=0.01, label="Age", doc="log10(age / year)."
    )
    fit_feh = param.Number(0.0, bounds=(-2.5, 0.5), step=0.01, label="Metallicity", doc="[Fe/H].")
    fit_av = param.Number(
        0.0, bounds=(0, 10), step=0.01, label="Extinction", doc="A_V, which is 3.1 E(B−V)."
    )
    fit_dm = param.Number(
        10.0, bounds=(0, 28), step=0.02, label="Distance", doc="The true distance modulus."
    )
    fit_start = param.List(doc="The sliders' values from which the fit is refined, if any.")
    fix_log_age = _fix("Fix log age", "9.6+-0.1")
    fix_feh = _fix("Fix [Fe/H]", "-1.3+-0.1")
    fix_av = _fix("Fix A_V", "0.3+-0.05")
    fix_dm = _fix("Fix dm", "9.6+-0.1")
    fit_cells = param.Integer(
        5, bounds=(2, 7), label="Levels of cells", doc="The quadtree's depth, for the residuals."
    )

    map_depth = _depth("Levels of splits behind the map: deeper sees finer detail.", 6)
    perplexity = param.Integer(
        10, bounds=(2, 100), doc="Roughly how many neighbours t-SNE keeps close to each cluster."
    )
    map_seed = _seed("Another seed gives another, equally valid, picture.")
    map_label = param.String("", label="Colour by", doc="The label that colours the thumbnails.")
    shape_only = param.Boolean(
        False,
        label="Shape only",
        doc="Slide every CMD to the same median colour and magnitude, which takes out distance "
        "and reddening.",
    )
    map_guests = param.String(
        "",
        label="Place on this map",
        doc="Another loaded set, placed among its nearest neighbours.",
    )

    model_depth = _depth("Levels of splits that the linear model sees.", 6)
    model_label = param.String("", label="Label", doc="The label whose estimates are plotted.")
    leaning_model = param.Selector(
        default="best",
        objects=["best", "linear"],
        label="Splits behind",
        doc="The model whose most influential splits are drawn on the CMD.",
    )

    isochrone = param.Boolean(
        False, label="Draw the isochrone", doc="A PARSEC model of stars of one age and composition."
    )
    isochrone_follows = param.Boolean(
        True, label="Follow the estimate", doc="Moving one of the four sliders below takes over."
    )
    log_age = param.Number(
        10.1, bounds=LOG_AGE_RANGE, step=0.01, label="Age", doc="The isochrone's log10(age / year)."
    )
    feh = param.Number(
        0.0, bounds=FEH_RANGE, step=0.01, label="Metallicity", doc="The isochrone's [Fe/H], in dex."
    )
    dm = param.Number(
        10.0, bounds=(0, 25), step=0.02, label="Distance", doc="True distance modulus, in mag."
    )
    ebv = param.Number(
        0.0,
        bounds=(0, 3),
        step=0.005,
        label="Dust",
        doc="The isochrone's reddening E(B−V), in mag.",
    )

    def perturbation(self) -> Perturbation:
        strengths = {name: round(getattr(self, name), 9) for name in PERTURBATIONS}  # as in `cut`
        return Perturbation(**strengths, error_grows=self.error_grows)

    def cut(self) -> float:
        """Without the noise that arrow keys add up, which would let in a star at the cut."""
        return float(round(self.members_cut, 9))

    def fit_options(self) -> dict[str, Any]:
        """As `fit_isochrone` takes them."""
        texts = {name: getattr(self, key).strip() for name, key in FIT_FIXES.items()}
        start = dict(zip(FIT_SLIDERS, self.fit_start, strict=False))
        return {"fix": {name: text for name, text in texts.items() if text}, "start": start}

    def fit_sliders(self) -> dict[str, float]:
        return {name: round(getattr(self, key), 3) for name, key in FIT_SLIDERS.items()}

    def reset(self, *names: str) -> None:
        self.param.update({name: self.param[name].default for name in names})
