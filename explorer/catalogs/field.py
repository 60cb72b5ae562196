"""Field stars from a TRILEGAL run or any other catalogue, in a CMD's own bands."""

import numpy as np
import pandas as pd

from explorer.catalogs.columns.choice import choose_columns
from explorer.catalogs.columns.recognition import Columns
from explorer.catalogs.columns.selection import KEPT
from explorer.catalogs.formats import read_table
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Source, reading
from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes
from explorer.core.errors import InputError
from explorer.core.phrases import listed


def read_field(source: Source, axes: Axes) -> Floats:
    """The file's stars as an (n, 2) array of colour and magnitude on the given axes."""
    table = read_table(source)
    with reading(source):
        return field_stars(table, axes)


def field_stars(table: pd.DataFrame, axes: Axes) -> Floats:
    """As `read_field`, for a table that is already read."""
    columns = Columns(table)
    try:
        if axes.bands:
            blue, red, band = axes.bands
            color, mag = columns.color(blue, red), columns.column_of(band)
            if not color or not mag:
                raise InputError("no such bands")
            wanted = str(color.quantity), mag
        else:
            wanted = axes.color_label, axes.mag_label
        choice = choose_columns(table, ReadOptions(*wanted, min_membership=0))
    except InputError as error:
        held = listed(columns.band_columns or columns.numeric)
        raise InputError(f"the CMD is {axes}, and the field stars have {held}.") from error
    (color_values, mag_values), fate = choice.apply(table)
    if not (fate == KEPT).any():
        raise InputError(f"no field star is measured in {axes}.")
    return np.column_stack([color_values, mag_values])[fate == KEPT]
