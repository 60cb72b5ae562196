"""A CMD with its median splits, as a still figure."""

from dataclasses import replace

import holoviews as hv
import pandas as pd
from bokeh.palettes import to_rgba_array

from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD
from explorer.core.data.raster import rasterize
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.plots import cmd_layers as layers
from explorer.plots.palette import CONTAMINANT, GREY, ISOCHRONE, level_color
from explorer.plots.style import framed

_ENDS = list(layers.ENDS)
_MOST_POINTS = 20_000  # a still figure can afford more than a live one


def plot_cmd(cmd: CMD, depth: int = 3) -> hv.Overlay:
    """Draw every star, bright end up, with the splits coloured by level.

    Parameters
    ----------
    cmd : CMD
    depth : int
        Levels of splits.

    Returns
    -------
    holoviews.Overlay
        With both axes in mag. A notebook shows it after `holoviews.extension("bokeh")`.

    Examples
    --------
    >>> figure = explorer.plot_cmd(explorer.sample_collection().cmds["NGC 288"], depth=2)
    >>> [layer.label for layer in figure if layer.label]
    ['level 1', 'level 2']
    """
    return frame_figure(layers.make_frame(Perturber(cmd), Perturbation(), depth))


def frame_figure(frame: layers.Frame, isochrone: tuple[Floats, Floats] | None = None) -> hv.Overlay:
    window, axes = frame.picture.window, frame.cmd.axes
    frame = replace(frame, picture=rasterize(frame.stars, window, _MOST_POINTS))
    (blue, red), (bright, faint) = window.color, window.mag
    rgba = to_rgba_array(layers.density_palette(dark=False))
    members, contaminants = layers.lone_stars(frame)
    size = layers.star_size(frame)
    parts = [
        hv.RGB(rgba[frame.picture.image[::-1]], bounds=(blue, bright, red, faint)),
        hv.Points(members).opts(color=layers.star_color(dark=False), size=size, line_width=0),
    ]
    if len(contaminants["x"]):
        marks = hv.Points(contaminants, label="contaminants")
        parts.append(marks.opts(color=CONTAMINANT, marker="x", size=size + 1, line_width=0.7))
    if isochrone:
        parts.append(hv.Curve(isochrone, label="isochrone").opts(color=ISOCHRONE, line_width=1.5))
    if frame.perturbation:
        ghosts = hv.Segments(layers.split_lines(frame.clean), _ENDS, [], label="clean splits")
        parts.append(ghosts.opts(color=GREY, line_dash="dashed", line_width=0.8))
    lines = pd.DataFrame(layers.split_lines(frame.tree)).dropna()
    for (level, alpha), group in lines.groupby(["level", "alpha"]):
        segments = hv.Segments(group, _ENDS, [], label=f"level {level}" if alpha == 1 else "")
        width = 0.6 * float(group["width"].iloc[0])
        parts.append(segments.opts(color=level_color(level), alpha=float(alpha), line_width=width))
    arrow = layers.reddening_arrow(axes, frame.perturbation.reddening, window)
    if arrow["text"]:
        parts += [
            hv.Segments(arrow, _ENDS, []).opts(color="#444444", line_width=1.5),
            hv.Points((arrow["x1"], arrow["y1"])).opts(color="#444444", size=5),
            hv.Labels((arrow["x0"], arrow["y0"], arrow["text"])).opts(
                text_baseline="bottom", text_color="#444444"
            ),
        ]
    return framed(
        hv.Overlay(parts),
        title=frame.cmd.title,
        xlabel=f"{axes.color_label} (mag)",
        ylabel=f"{axes.mag_label} (mag)",
        xlim=window.color,
        ylim=window.mag,
        invert_yaxis=True,
        show_grid=False,
        show_legend=True,
        legend_position="right",
        min_height=420,
    )
