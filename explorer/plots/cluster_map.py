"""The map of clusters, each drawn as its own CMD."""

import holoviews as hv

from explorer.core.data.labels import with_unit
from explorer.plots.cmd_layers import ENDS
from explorer.plots.map_layers import FRAMES, LINK, MapPicture, map_layers
from explorer.plots.palette import BLUE, GREY, SEQUENTIAL
from explorer.plots.style import framed


def plot_map(picture: MapPicture, title: str = "") -> hv.Overlay:
    layers, view = map_layers(picture), picture.view
    dots = hv.Points(layers["dots"], ["x", "y"], ["value", "size"]).opts(
        color="value" if picture.label else BLUE,
        cmap=list(SEQUENTIAL),
        clim=picture.color_limits,
        clipping_colors={"NaN": GREY},
        colorbar=bool(picture.label),
        clabel=with_unit(picture.label),
        size="size",
        line_width=0,
    )
    parts = [
        hv.Segments(layers["links"], list(ENDS)).opts(**LINK),
        hv.RGB(layers["sheet"]["image"][0], bounds=(view.x[0], view.y[0], view.x[1], view.y[1])),
        dots,
    ]
    for name, color in FRAMES.items():
        frames = hv.Rectangles(layers[name], list(ENDS))
        parts.append(frames.opts(fill_color=None, line_color=color, line_width=2))
    bare = {"xaxis": None, "yaxis": None, "show_grid": False, "show_legend": False}
    return framed(hv.Overlay(parts), navigable=True, title=title, **bare)
