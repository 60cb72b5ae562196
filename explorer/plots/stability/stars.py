"""Figures of a stability study's reference clusters: the stars, the consensus and the profiles."""

from dataclasses import dataclass, field
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from explorer.core.stability.clustering.agreement import matching_numbers
from explorer.core.stability.consensus import consensus_image
from explorer.core.stability.results import Results
from explorer.plots.palette import BLUE, CATEGORIES, COLORBAR, GREY, SEQUENTIAL
from explorer.plots.style import framed

TSNE_AXES = ("t-SNE 1", "t-SNE 2")
BLUES = ("#f3f7fb", "#dbe9f6", "#bad6eb", "#89bedc", "#539ecd", "#2b7bba", "#0b559f", "#08306b")
INK = "#10202f"  # for text on a pale ground of our own, in either theme

_PIXELS = 300
_MOST_NAMES = 9


@dataclass(frozen=True)
class Look:
    """The choices that the linked figures share. `slots` gives each cluster its colour."""

    x: str = TSNE_AXES[0]
    y: str = TSNE_AXES[1]
    color_by: str = "cluster"
    highlight: int = 0
    slots: dict[int, int] = field(default_factory=dict)

    def color(self, cluster: int) -> str:
        return CATEGORIES[(self.slots.get(cluster, cluster) - 1) % len(CATEGORIES)]


def color_slots(results: Results, earlier: Results, slots: dict[int, int]) -> dict[int, int]:
    """Give each cluster the colour of the earlier cluster that it shares most stars with."""
    before = earlier.labels.set_index("id")["cluster"].map(lambda c: slots.get(c, c))
    shared = before.reindex(results.labels["id"], fill_value=0).to_numpy(np.int64)
    numbers = matching_numbers(results.labels["cluster"].to_numpy(np.int64), shared)
    return dict(enumerate(numbers.tolist()))


def study_frame(figure: Any, results: Results, **options: Any) -> Any:
    """The house frame, with a mark on simulated data that stays in an exported figure."""
    return framed(figure, title="Simulated stars" * results.simulated, **options)


def axis_names(results: Results) -> list[str]:
    return [*TSNE_AXES, *results.abundances]


def star_plane(results: Results, look: Look) -> Any:
    """Every training star, in t-SNE or in two features."""
    everyone = _placed(results, look)
    picked = everyone["cluster"] == (look.highlight or everyone["cluster"])
    stars, size = everyone[picked], float(np.clip(200 / np.sqrt(len(everyone) + 1), 2, 7))
    style: dict[str, Any] = {"color": "color"}
    if look.color_by == "local stability":
        style = {"color": "local_stability", "cmap": list(SEQUENTIAL), "clim": (0, 1)}
        style |= {"colorbar": True, "colorbar_opts": COLORBAR, "clabel": "Local stability"}
    elif look.color_by == "known name":
        groups = common_names(results.labels["known_name"], _MOST_NAMES)
        names = groups[groups != "other"].value_counts().index
        colors = dict(zip(names, CATEGORIES, strict=False)) | {"other": GREY}
        stars = stars.assign(group=groups[stars.index]).sort_values("group", ascending=False)
        style = {"color": "group", "cmap": colors}
    else:
        stars = stars.assign(color=stars["cluster"].map(look.color))
    layers = [_faint(everyone[~picked], size), _points(stars).opts(size=size, alpha=0.8, **style)]
    if look.color_by == "cluster":
        layers += _numbers(stars.groupby("cluster", as_index=False)[["x", "y"]].median())
    legend = {"show_legend": look.color_by == "known name", "legend_position": "right"}
    return study_frame(_overlay(layers), results, xlabel=look.x, ylabel=look.y, **legend)


def moved_stars(results: Results, cut: str, look: Look) -> Any:
    """The stars that change cluster at a sweep point, in the colours of the clusters they join."""
    stars = _placed(results, look)
    after = results.sweep_labels[cut][stars.index]
    moved = (after > 0) & (after != stars["cluster"])
    movers = stars.assign(new_cluster=after, color=after.map(look.color))[moved]
    layers = [
        _faint(stars[~moved & (after > 0)], 3).relabel("Same cluster"),
        _faint(stars[after == 0], 4).relabel("Removed").opts(alpha=0.55, marker="square"),
        _points(movers).relabel("Moved").opts(color="color", size=6),
    ]
    return study_frame(
        _overlay(layers), results, xlabel=look.x, ylabel=look.y, legend_position="right"
    )


def consensus_blocks(results: Results) -> pd.DataFrame:
    """The numbers in the heat map: C, averaged over blocks of stars."""
    positions = results.labels["heat_map_position"].to_numpy()
    return pd.DataFrame(consensus_image(results.runs.to_numpy().T, positions, _PIXELS).clip(0, 1))


def heat_map(results: Results, look: Look) -> Any:
    """The ordered consensus matrix, with each cluster's block outlined in its colour."""
    n, clusters = len(results.labels), results.clusters
    ends = clusters["n_stars"].cumsum()
    starts = ends - clusters["n_stars"]
    image = hv.Image(consensus_blocks(results).to_numpy()[::-1], bounds=(0, 0, n, n))
    see_through = [f"{BLUE}{alpha:02x}" for alpha in range(0, 256, 15)]  # for either theme
    image.opts(
        cmap=see_through,
        clim=(0, 1),
        colorbar=True,
        colorbar_opts=COLORBAR,
        clabel="Share of pipelines",
    )
    outlines = [
        {"x": [a, b, b, a, a], "y": [a, a, b, b, a], "color": look.color(cluster)}
        for cluster, a, b in zip(clusters["cluster"], starts, ends, strict=True)
        if look.highlight in (0, cluster)
    ]
    ticks = list(zip((starts + ends) / 2, map(str, clusters["cluster"]), strict=True))
    return study_frame(
        image * hv.Contours(outlines, vdims="color").opts(color="color", line_width=2.5),
        results,
        xlabel="Stars, by cluster",
        ylabel="Stars, by cluster",
        xticks=ticks,
        yticks=ticks,
        invert_yaxis=True,
        show_grid=False,
        show_legend=False,
        padding=0,
    )


def profiles(results: Results, look: Look) -> Any:
    """One line for each cluster, through its median in every feature."""
    table, features = results.profiles(), list(results.abundances)
    table["x"] = table["feature"].map(features.index)
    picked = table["cluster"] == (look.highlight or table["cluster"])
    table["color"] = table["cluster"].map(look.color).where(picked, f"{GREY}50")
    lines = [
        {"x": rows["x"].to_numpy(), "y": rows["offset"].to_numpy(), "color": color}
        for (_, color), rows in table.groupby(["cluster", "color"])
    ]
    paths = hv.Contours(lines, vdims="color").opts(color="color", line_width=2)
    tooltips = [("Cluster", "@cluster"), ("Feature", "@feature"), ("Median", "@median{0.000}")]
    dots = hv.Points(table, ["x", "offset"]).opts(color="color", size=6, hover_tooltips=tooltips)
    # Each line is numbered where it is farthest from the crowd.
    measured = table[picked].dropna(subset="offset")
    peaks = measured.loc[measured["offset"].abs().groupby(measured["cluster"]).idxmax()]
    return study_frame(
        _overlay([paths, dots, *_numbers(peaks.assign(y=peaks["offset"]))]),
        results,
        xlabel="",
        ylabel="Median − overall median (σ)",
        xticks=list(enumerate(features)),
        xrotation=60,
        show_legend=False,
    )


def common_names(names: pd.Series, most: int) -> pd.Series:
    """The names, with all but the commonest replaced by "other"."""
    return names.where(names.isin(names[names != ""].value_counts().index[:most]), "other")


def _placed(results: Results, look: Look) -> pd.DataFrame:
    """The stars that have a value on both axes; gaps are never drawn as if measured."""
    stars = results.labels
    axes = dict(zip(TSNE_AXES, (stars["tsne_1"], stars["tsne_2"]), strict=True))
    axes |= dict(results.abundances.items())
    shown = stars[["id", "known_name", "cluster", "local_stability"]]
    return shown.assign(x=axes[look.x], y=axes[look.y]).dropna(subset=["x", "y"])


def _points(stars: pd.DataFrame) -> hv.Points:
    tooltips = [("Star", "@id"), ("Known as", "@known_name"), ("Cluster", "@cluster")]
    tooltips += [("Moves to", "@new_cluster")] * ("new_cluster" in stars)
    tooltips += [("Local stability", "@local_stability{0.00}")]
    return hv.Points(stars, ["x", "y"]).opts(hover_tooltips=tooltips)


def _faint(stars: pd.DataFrame, size: float) -> hv.Points:
    return hv.Points(stars, ["x", "y"], []).opts(color=GREY, alpha=0.25, size=size)


def _numbers(places: pd.DataFrame) -> list[Any]:
    """Cluster numbers on discs, so that colour is never the only clue."""
    discs = hv.Points(places, ["x", "y"], []).opts(size=22, color="white", line_color=GREY)
    numbers = hv.Labels(places.astype({"cluster": str}), ["x", "y"], "cluster")
    return [discs, numbers.opts(text_color=INK, text_font_size="0.8rem")]


def _overlay(layers: list[Any]) -> hv.Overlay:
    return hv.Overlay([layer for layer in layers if len(layer)] or layers[:1])
