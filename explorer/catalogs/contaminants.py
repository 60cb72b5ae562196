"""Where a CMD's contaminants come from."""

import numpy as np

from explorer.catalogs.columns.choice import choose_columns
from explorer.catalogs.columns.kernel import KEPT
from explorer.catalogs.columns.recognition import Columns
from explorer.catalogs.formats import read_table
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.samples import FIELD_DESCRIPTION, sample_field
from explorer.catalogs.sources import Readable, as_source, reading
from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes
from explorer.core.data.cmd import CMD
from explorer.core.errors import InputError
from explorer.core.phrases import listed
from explorer.core.quadtree.perturb import SOURCES

_BOX = "Contaminants are simulated, uniform in a box over the CMD."


def contaminants(
    cmd: CMD, source: str, field_file: Readable | None = None
) -> tuple[Floats | str, str]:
    """What a `Perturber` takes as its pool, and a sentence that describes it.

    Parameters
    ----------
    cmd : CMD
    source : {"field", "nonmembers", "file", "box", "worst"}
        One that this CMD does not have gives the uniform box, and the sentence says so.
    field_file : path, open file, DataFrame or Astropy table, optional
        Field stars in the CMD's own bands, for "file".

    Returns
    -------
    pool : ndarray or str
    description : str

    Examples
    --------
    >>> cmd = explorer.sample_collection().cmds["NGC 288"]
    >>> pool, description = explorer.contaminants(cmd, "field")
    >>> pool.shape[1], description.split()[0]
    (2, 'Simulated')
    """
    if source not in SOURCES:
        raise InputError(f"The source of contaminants is one of {listed(SOURCES)}, not {source!r}.")
    if source == "worst":
        return "worst", "Contaminants are simulated, piled in one corner to do the most harm."
    if source == "field":
        field = sample_field(cmd.axes)
        if field is None:
            return "box", f"The bundled field lacks these bands. {_BOX}"
        return field, FIELD_DESCRIPTION
    if source == "nonmembers":
        if cmd.nonmembers is None or not len(cmd.nonmembers):
            return "box", f"This catalogue has no non-members. {_BOX}"
        return cmd.nonmembers, f"Contaminants are the {len(cmd.nonmembers):,} non-members."
    if source == "file":
        if field_file is None:
            return "box", f"No field file is loaded; the Data tab takes one. {_BOX}"
        return read_field(field_file, cmd.axes), "Contaminants come from your field file."
    return "box", _BOX


def read_field(given: Readable, axes: Axes) -> Floats:
    """The source's stars as an (n, 2) array of colour and magnitude on the given axes."""
    source = as_source(given)
    table = read_table(source)
    with reading(source):
        columns, wanted = Columns(table), (axes.color_label, axes.mag_label)
        try:
            if axes.bands:
                if not (columns.color(*axes.bands[:2]) and columns.column_of(axes.bands[2])):
                    raise InputError("no such bands")
                options = ReadOptions(bands=axes.bands, extinction=(0, 0, 0), min_membership=0)
            else:
                options = ReadOptions(*wanted, min_membership=0)
            values, fate = choose_columns(table, options).apply(table)
        except InputError as error:
            held = listed(columns.band_columns or columns.numeric)
            raise InputError(f"the CMD is {axes}, and the field stars have {held}.") from error
        if not (fate == KEPT).any():
            raise InputError(f"no field star is measured in {axes}.")
    return np.ascontiguousarray(values.T[fate == KEPT])
