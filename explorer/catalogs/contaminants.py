"""Where a CMD's contaminants come from."""

from typing import Any

from explorer.catalogs.field import read_field
from explorer.catalogs.samples import FIELD_DESCRIPTION, sample_field
from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD

_BOX = "Contaminants are simulated, uniform in a box over the CMD."


def contaminants(cmd: CMD, source: str, field_file: Any = None) -> tuple[Floats | str, str]:
    """What a `Perturber` takes for one of `SOURCES`, and a sentence that describes it.

    A source that this CMD does not have gives the uniform box, and the sentence says so.
    """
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
