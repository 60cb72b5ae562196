"""Where a cluster is, from Sesame, and how wide, from Hunt & Reffert (2024, A&A 686, A42)."""

import os
import re
from urllib.parse import quote

import numpy as np
from astropy.coordinates import angular_separation

from explorer.catalogs.archives import tap, web
from explorer.catalogs.cluster_names import cluster_key
from explorer.core.errors import InputError
from explorer.runtime.progress import Steps

# In degrees.
DEFAULT_RADIUS, NARROWEST, WIDEST = 0.5, 0.1, 2.0
_SEARCHED, _SAME_PLACE = 1.0, 0.1

_SESAME = "https://cds.unistra.fr/cgi-bin/nph-sesame"
_VIZIER = "https://tapvizier.cds.unistra.fr/TAPVizieR/tap"


def position_of(name: str, stage: web.Stage) -> Steps[tuple[float, float]]:
    """ICRS degrees. `SkyCoord.from_name` would raise one error for a wrong name and no network."""
    service = (os.environ.get("CMD_EXPLORER_SESAME") or _SESAME).rstrip("/")
    url = f"{service}/SNV?{quote(name, safe='', errors='replace')}"  # SIMBAD, NED, then VizieR
    with web.Session() as session:
        reply = (yield from web.ask(lambda: session.get(url), stage)).text
    if found := re.search(r"^%J +(\d+\.?\d*) +([-+]?\d+\.?\d*)\s", reply, re.MULTILINE):
        return float(found[1]), float(found[2])
    if not reply.lstrip().startswith("#"):
        raise web.ServerError("the reply is not Sesame's")
    raise InputError(
        f"Sesame knows nothing called “{name}”; give a cluster's name as SIMBAD has it, such as "
        "NGC 2516, or a survey's: hugs, gaia, apogee."
    )


def radius_of(name: str, ra: float, dec: float) -> tuple[float, str]:
    """A cone's radius in degrees, and where it comes from.

    The table is searched by position, so what a user typed never enters a query.
    """
    service = (os.environ.get("CMD_EXPLORER_VIZIER_TAP") or _VIZIER).rstrip("/")
    near = tap.within("RA_ICRS", "DE_ICRS", ra, dec, _SEARCHED)
    query = f'SELECT "Name", RA_ICRS, DE_ICRS, "rt" FROM "J/A+A/686/A42/clusters" WHERE {near}'
    unlisted = DEFAULT_RADIUS, "the default, as Hunt & Reffert (2024) list no such cluster"
    try:
        rows = tap.query_at_once(service, query).frame[["Name", "RA_ICRS", "DE_ICRS", "rt"]]
    except tap.EmptyError:
        return unlisted
    except web.ServerError, KeyError:
        return DEFAULT_RADIUS, "the default, as VizieR did not give the cluster's size"
    rows = rows.dropna()
    places = np.radians(rows[["RA_ICRS", "DE_ICRS"]].to_numpy(float).T)
    rows["away"] = np.degrees(angular_separation(*places, *np.radians([ra, dec])))
    rows["is_other"] = [cluster_key(str(other)) != cluster_key(name) for other in rows["Name"]]
    rows = rows[(rows["away"] <= _SAME_PLACE) | rows["is_other"].eq(False)]
    if rows.empty:
        return unlisted
    entry = rows.sort_values(["is_other", "away"]).iloc[0]
    radius = round(min(max(float(entry["rt"]), NARROWEST), WIDEST), 2)
    source = f"Hunt & Reffert (2024) give {entry['Name']} a tidal radius of {entry['rt']:.2f}°"
    return radius, f"chosen because {source}"
