"""From one file to one colour-magnitude diagram."""

from typing import Any

from explorer.catalogs.cluster_names import spelling_key
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Source, reading
from explorer.catalogs.survey.engine import job_for, why_empty
from explorer.catalogs.survey.measure import EVERY_STAR, as_cmd
from explorer.catalogs.survey.work import Work
from explorer.core.data.cmd import CMD
from explorer.core.errors import InputError
from explorer.core.phrases import listed

__all__ = ["ReadOptions", "read_cmd"]


def read_cmd(
    path: Source,
    color: str | None = None,
    mag: str | None = None,
    min_membership: float | None = None,
    *,
    cluster: str | None = None,
    **overrides: Any,
) -> CMD:
    """Read one cluster's members from a catalogue in any format.

    Columns are recognised by name unless given; `overrides` are further `ReadOptions`. `cluster`
    picks one from a file of several. Of sheets or side-by-side tables, the default is the first.
    """
    options = ReadOptions(color, mag, min_membership=min_membership, **overrides)
    with job_for(path, None, options) as job:
        job.run(EVERY_STAR, Work())
    for error in (*job.inventory.failures, *job.failures):
        if not job.inventory.is_prose(error):
            raise error
    found = job.found
    with reading(path):
        choices = listed(each.entry.name for each in found)
        if not found:
            raise InputError("it has no tables in it.")
        if cluster is not None:
            found = [f for f in found if spelling_key(f.entry.name) == spelling_key(cluster)]
            if not found:
                raise InputError(f"it has no cluster {cluster!r}, only {choices}.")
        is_long = "cluster" in found[0].entry.provenance.columns
        if len(found) > 1 and (is_long or job.inventory.folders):
            raise InputError(f"it holds {choices}; choose with cluster=, or use read_collection.")
        if not found[0].entry.n_stars:
            raise InputError(f"{why_empty(found[0].entry)}.")
    return as_cmd(found[0].entry, found[0].result)
