"""Stars of the CMD on show as a table: their own rows, and what has been done to them."""

import numpy as np
import pandas as pd

from explorer.catalogs.formats.table import SIMULATED
from explorer.plots.cmd_layers import Frame
from explorer.storage.writing import Units
from explorer.views.state.scene import strengths


def star_table(frame: Frame, cell: str = "", ids_only: bool = False) -> tuple[pd.DataFrame, Units]:
    """The stars in the cell, or all that the regions leave, and the columns' units.

    Catalogued values are never changed: what the sliders made of them is beside. A contaminant
    has no row, so those columns are blank.
    """
    cmd, stars = frame.cmd, frame.stars
    places = np.flatnonzero(frame.tree.in_cell(cell, stars.color, stars.mag))
    members = places[places < stars.n_members]
    own = cmd.stars.iloc[members] if cmd.rows else pd.DataFrame(index=members)
    if ids_only and cmd.rows:
        own = own.filter(items=[cmd.rows.id_column])
    mags = {"color": pd.Series(cmd.color[members]), "mag": pd.Series(cmd.mag[members])}
    if frame.perturbation:
        mags |= {"perturbed_color": stars.color[places], "perturbed_mag": stars.mag[places]}
    added = {"row": pd.Series(own.index + 1, dtype="Int64"), **mags}
    added |= {"contaminant": places >= stars.n_members, "cluster": cmd.title}
    added |= strengths(frame.perturbation)
    added |= {SIMULATED: True} if cmd.simulated and SIMULATED not in own else {}

    # Nullable types first, or the blanks would turn long IDs into rounded floats.
    kinds = {"i": "Int64", "u": "UInt64", "b": "boolean"}
    table = own.astype({n: kinds[t.kind] for n, t in own.dtypes.items() if t.kind in kinds})
    table = table.reset_index(drop=True).reindex(range(len(places))).copy()
    units = dict(cmd.rows.units) if cmd.rows else {}
    for name, values in added.items():
        free = name
        while free in map(str.lower, table):
            free = f"cmd_{free}"
        table[free] = values
        units[free] = "mag" * (name in mags)
    return table, units
