"""A local server that speaks Sesame and TAP, about a simulated sky."""

import io
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

import numpy as np
from astropy.coordinates import angular_separation
from astropy.io.votable import from_table
from astropy.table import MaskedColumn, Table

PLACES = {"NGC 2516": (119.5, -60.75), "M 67": (132.85, 11.8), "Blank 1": (10.0, 10.0)}
FIRST_ID = 2**62 + 1
# Made-up sizes. The nearest entry to NGC 2516's place is another cluster.
CLUSTERS = Table(
    rows=[("HSC_1", 119.5, -60.75, 0.05), ("NGC_2516", 119.5, -60.95, 0.8)],
    names=("Name", "RA_ICRS", "DE_ICRS", "rt"),
)
_JOB = """<?xml version="1.0"?>
<uws:job xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0" xmlns:xlink="http://www.w3.org/1999/xlink">
<uws:jobId>1</uws:jobId><uws:phase>{phase}</uws:phase>{more}</uws:job>"""
_MORE = {
    "COMPLETED": '<uws:results><uws:result id="result" xlink:href="/gaia/async/1/results/result"/>'
    "</uws:results>",
    "ERROR": '<uws:errorSummary type="fatal"><uws:message>Out of disk</uws:message>'
    "</uws:errorSummary>",
}


def _simulated_stars():
    """A hundred north of each cluster, 0.01° apart, and in falling order of ID."""
    rng, steps = np.random.default_rng(0), 0.005 + 0.01 * np.arange(100)
    ra, dec = np.array([PLACES["NGC 2516"], PLACES["M 67"]]).T
    stars = Table({"source_id": FIRST_ID + np.arange(200)[::-1]})
    stars["ra"], stars["dec"] = np.repeat(ra, 100), np.add.outer(dec, steps).ravel()
    for name, unit in {"parallax": "mas", "pmra": "mas/yr", "pmdec": "mas/yr"}.items():
        stars[name] = MaskedColumn(rng.normal(2, 1, 200), mask=np.arange(200) == 0, unit=unit)
        stars[f"{name}_error"] = MaskedColumn(rng.uniform(0.02, 0.2, 200), unit=unit)
    for pair in ("parallax_pmra", "parallax_pmdec", "pmra_pmdec"):
        stars[f"{pair}_corr"] = rng.uniform(-0.3, 0.3, 200)
    g, color = rng.uniform(10, 19, 200), rng.uniform(0.3, 2, 200)
    for band, mag in {"g": g, "bp": g + 0.4 * color, "rp": g - 0.6 * color}.items():
        stars[f"phot_{band}_mean_mag"] = MaskedColumn(mag, unit="mag", dtype="f4")
        stars[f"phot_{band}_mean_flux_over_error"] = rng.uniform(50, 900, 200)
    stars["bp_rp"], stars["ruwe"] = color, rng.uniform(0.9, 1.3, 200)
    for name in ("radial_velocity", "radial_velocity_error"):
        stars[name] = MaskedColumn(np.ones(200), mask=True, unit="km/s")
    return stars


STARS = _simulated_stars()


def _answer(rows, asked, most_rows, marks_overflow=True):
    """The VOTable for a cone search."""
    columns, ra, dec, circle = re.fullmatch(
        r"SELECT (.+) FROM \S+ WHERE "
        r"1=CONTAINS\(POINT\('ICRS',(\w+),(\w+)\),CIRCLE\('ICRS',([-\d.,]+)\)\)",
        asked["QUERY"],
    ).groups()
    *centre, radius = np.radians([float(number) for number in circle.split(",")])
    away = angular_separation(np.radians(rows[ra]), np.radians(rows[dec]), *centre)
    rows = rows[np.asarray(away) <= radius][columns.replace('"', "").split(", ")]
    if "source_id" in rows.colnames:
        rows.rename_column("source_id", "SOURCE_ID")
    most_rows = min(most_rows, int(asked.get("MAXREC", most_rows)))
    from_table(rows[:most_rows]).to_xml(written := io.BytesIO(), tabledata_format="binary2")
    is_marked = marks_overflow and len(rows) > most_rows
    mark = '<INFO name="QUERY_STATUS" value="OVERFLOW"/>' * is_marked
    return written.getvalue().decode().replace("</TABLE>", f"</TABLE>{mark}")


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        server, path = self.server, self.path.partition("?")[0]
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()))
        step = {
            "/sesame/SNV": "sesame",
            "/vizier/sync": "vizier",
            "/gaia/async": "create",
            "/gaia/async/1/phase": "run",
            "/gaia/async/1": "delete" if self.command == "DELETE" else "job",
            "/gaia/async/1/results/result": "result",
        }[path]
        server.steps.append(step)
        server.queries += [form["QUERY"]] if "QUERY" in form else []
        fault = server.faults[step].pop(0) if server.faults.get(step) else None
        if isinstance(fault, threading.Event):
            fault.wait()
            return
        text = "" if isinstance(fault, int) else self.text_for(step, form)
        moved = step in ("create", "run", "delete")
        self.send_response(fault if isinstance(fault, int) else 303 if moved else 200)
        self.send_header("Location", "/gaia/async/1")
        self.end_headers()  # With no length, so a reply that is cut looks whole to HTTP.
        self.wfile.write((fault(text) if callable(fault) else text).encode())

    do_GET = do_POST = do_DELETE = respond

    def text_for(self, step, form):
        server = self.server
        if step == "sesame":
            server.names.append(name := unquote(self.path.partition("?")[2]))
            place = server.places.get(name)
            found = "%J {} {:+} = 00:00".format(*place) if place else "#! *** Nothing found ***"
            return f"# {name}\t#Q1\n{found}\n"
        if step == "vizier":
            return _answer(server.clusters, form, 100)
        if step == "result":
            return _answer(STARS, server.job, server.most_rows, server.marks_overflow)
        if step == "create":
            server.job, server.is_running = form, False
        server.is_running |= form.get("PHASE") == "RUN"
        phase = server.phases[0] if server.is_running else "PENDING"
        if step == "job" and server.is_running:
            server.phases = server.phases[1:] or server.phases
        return _JOB.format(phase=phase, more=_MORE.get(phase, ""))

    def log_message(self, *_):
        pass


@contextmanager
def sky_services():
    """Its `env` points a fetch at it, and it records `steps`, `names` and `queries`.

    A job goes through `phases` and stays in the last. Each step's `faults` are used up in order:
    an HTTP status, a function that spoils the reply, or an event until which there is silence.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        paths = {"SESAME": "sesame", "VIZIER_TAP": "vizier", "GAIA_TAP": "gaia"}
        server.env = {f"CMD_EXPLORER_{name}": f"{url}/{path}" for name, path in paths.items()}
        server.env["no_proxy"] = "127.0.0.1"
        server.steps, server.names, server.queries, server.faults = [], [], [], {}
        server.places, server.clusters, server.phases = dict(PLACES), CLUSTERS, ["COMPLETED"]
        server.most_rows, server.marks_overflow = 1_000, True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
