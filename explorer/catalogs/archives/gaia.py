"""Fetching the Gaia cone around a named cluster."""

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

import pyarrow.parquet as pq

from explorer.catalogs.archives import lookup, tap
from explorer.catalogs.archives.fetched import Cone
from explorer.catalogs.archives.web import ServerError, Stage
from explorer.catalogs.cluster_names import usual_spelling
from explorer.catalogs.formats.parquet import to_arrow
from explorer.catalogs.formats.table import Table
from explorer.core.errors import InputError
from explorer.runtime.files import whole_file
from explorer.runtime.progress import Steps

COLUMNS = (
    *("source_id", "ra", "dec", "parallax", "parallax_error"),
    *("pmra", "pmra_error", "pmdec", "pmdec_error"),
    *("parallax_pmra_corr", "parallax_pmdec_corr", "pmra_pmdec_corr", "ruwe"),
    *("phot_g_mean_mag", "phot_bp_mean_mag", "phot_rp_mean_mag", "bp_rp"),
    *(f"phot_{band}_mean_flux_over_error" for band in ("g", "bp", "rp")),
    *("radial_velocity", "radial_velocity_error"),
)
MOST_STARS = 2_000_000
MOST_DEGREES = 20
_ARCHIVE = "https://gea.esac.esa.int/tap-server/tap"
_TABLE = "gaiadr3.gaia_source"


class Search(NamedTuple):
    """What was asked of the archive, in degrees. It is kept in the cone's file."""

    table: str
    ra: float
    dec: float
    radius: float

    def describe(self, n_stars: int) -> str:
        centre = f"RA {self.ra:.4f}°, Dec {self.dec:+.4f}°"
        return f"{n_stars:,} stars of {self.table} within {self.radius:g}° of {centre}."


def fetch_cone(cone: Cone, typed: str, radius: float | None) -> Steps[list[str]]:
    """Return what the user should be told. A kept cone stays until a new one is whole."""
    if radius is not None and not 0 < radius <= MOST_DEGREES:
        raise InputError(f"The radius must be above 0 and at most {MOST_DEGREES} degrees.")
    table = os.environ.get("CMD_EXPLORER_GAIA_TABLE") or _TABLE
    if not re.fullmatch(r"\w+(\.\w+)*", table):
        raise InputError(f"CMD_EXPLORER_GAIA_TABLE must be a table's name, such as {_TABLE}.")
    with suppress(OSError, ValueError, KeyError, TypeError):  # It is not there, or is damaged.
        footer = pq.read_metadata(cone.path)
        kept = Search(**json.loads(footer.metadata[b"cone"]))
        if kept.table == table and radius in (None, kept.radius):
            return [f"Already in the cache: {kept.describe(footer.num_rows)}"]
    cone.folder.mkdir(parents=True, exist_ok=True)
    name, notes = usual_spelling(typed), []
    try:
        ra, dec = yield from lookup.position_of(name, Stage(f"Looking up {cone.name}", 0, 0.1))
        if radius is None:
            yield Stage("Choosing a radius", 0.1, 0.2).at()
            radius, reason = lookup.radius_of(name, ra, dec)
            notes.append(f"The radius is {reason}.")
        search = Search(table, ra, dec, radius)
        stars = to_arrow((yield from _stars(search)))
    except ServerError as error:
        raise InputError(f"Could not fetch {cone.name}: {error}.") from error
    yield Stage("Saving", 1, 1).at()  # the last chance to cancel
    known = stars.schema.metadata | {b"cone": json.dumps(search._asdict())}
    with whole_file(cone.path) as scratch:
        # The archive's order varies, and seeded results depend on the order.
        pq.write_table(stars.sort_by("source_id").replace_schema_metadata(known), scratch)
    return [search.describe(len(stars)), *notes]


def _stars(search: Search) -> Steps[Table]:
    service = (os.environ.get("CMD_EXPLORER_GAIA_TAP") or _ARCHIVE).rstrip("/")
    inside = tap.within("ra", "dec", search.ra, search.dec, search.radius)
    query = f"SELECT {', '.join(COLUMNS)} FROM {search.table} WHERE {inside}"
    where = f"within {search.radius:g}°"
    try:
        stage = Stage(f"Gaia's stars {where}", 0.2, 1)
        stars = yield from tap.query_as_job(service, query, MOST_STARS, stage)
    except tap.EmptyError as error:
        raise ServerError(f"Gaia has no stars {where}; give a larger radius") from error
    except tap.CutShortError as error:
        raise ServerError(
            f"there are more stars {where} than one query returns; give a smaller radius"
        ) from error
    names = [name.lower() for name in stars.names]  # The archive has written SOURCE_ID.
    if lacking := [name for name in COLUMNS if name not in names]:
        raise ServerError(f"the archive's reply has no column {lacking[0]}")
    units = {name.lower(): unit for name, unit in stars.units.items()}
    return Table.of(names, map(stars.stored, stars.names), units=units)
