"""Simulated catalogues in the surveys' layouts, and a local stand-in for their archives."""

import io
import threading
import zipfile
import zlib
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd

from explorer.catalogs.sources import Upload

HARRIS = """\
                     Part II:  Metallicity and Photometry

   ID       [Fe/H] wt  E(B-V) V_HB (m-M)V V_t   M_V,t   U-B   B-V   V-R   V-I  spt   ellip

 NGC 104     -1.00 10   0.10 15.00 14.00  5.00  -9.00   0.30  0.80  0.50  1.10  G4    0.10
 NGC 6205    -2.00  3   0.20       16.00  8.00  -8.00
 Ko 2                   0.30 18.00 17.00

____________________________________________________________________
"""


def stars(n=60, seed=0):
    """B and V to three decimals, with the ties that rounding brings."""
    rng = np.random.default_rng(seed)
    v = rng.uniform(12, 21, n).round(3)
    color = (0.12 * (v - 14) + rng.normal(0, 0.1, n)).round(2)
    return pd.DataFrame({"ID": np.arange(1, n + 1), "B": (v + color).round(3), "V": v})


def upload(content, name="stars.txt"):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    return Upload(name, content.encode() if isinstance(content, str) else content)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, upload(content).content)
    return packed.getvalue()


def hugs_text(n):
    """Of every ten stars, one lacks F814W, one has no membership, and one is at exactly 95%."""
    rng = np.random.default_rng(0)
    band = "{:13.4f}{:12.4f}{:12.4f}{:12.4f}{:3d}{:3d}".format
    unmeasured = band(-99.9999, 99.9999, 0, 9.9999, 0, 0)
    lines = ["# A simulated catalogue", "# Col. 01: X position", "# Col. 33: membership"]
    for row, (x, y, mag, color, error) in enumerate(rng.random((n, 5)).tolist()):
        mag, color = 14 + 10 * mag, 0.4 + color
        bands = [band(mag + k * color, error / 9, 0.9, error / 5, 2, 2) for k in (3, 2, 1, 0, -1)]
        if row % 10 == 0:
            bands[0] = bands[4] = unmeasured
        membership = {1: -1, 2: 95}.get(row % 10, 97.5)
        lines.append(
            f"{9000 * x:12.4f}{9000 * y:12.4f}{''.join(bands)}{membership:6.1f}"
            f"{6 + x / 9:21.6f}{y / 9 - 72:20.6f}   R{row:07}   1 "
        )
    return "\n".join(lines) + "\n"


def gaia_zip():
    """Two clusters of 40 members and 20 field stars, packed as Vasiliev & Baumgardt's are."""
    table = stars()
    table = pd.DataFrame({"# source_id": table.ID + 2**61, "g_mag": table.V}).assign(
        bp_rp=(table.B - table.V).round(3), memberprob=[0.99, 0.99, 0.9] * 20
    )
    text = table.to_csv(sep="\t", index=False)
    names = ("catalogues/NGC_104_47Tuc.txt", "catalogues/NGC_6205_M_13.txt")
    return zipped(dict.fromkeys(names, text) | {"profiles/NGC_104_47Tuc.txt": "1 2\n3 4\n"})


@contextmanager
def archive(files):
    """Serve `files` on loopback, with `url`, `requests` by name, and `faults` to inject by name.

    Each name's faults are used up in order: truncate, unsized, html, no ranges, an HTTP status, or
    a status with its Retry-After. `heard` has each request's headers.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            server.requests[name] += 1
            fault = server.faults[name].pop(0) if server.faults.get(name) else None
            content = upload(files.get(name, "")).content
            if fault == "html":
                content = b"<!DOCTYPE html><html><body>Down for maintenance</body></html>"
            server.heard.append(self.headers)
            status, wait = fault if isinstance(fault, tuple) else (fault, None)
            status = status if isinstance(status, int) else 200 if name in files else 404
            is_part = status == 200 and self.headers["Range"] and fault != "no ranges"
            self.send_response(206 if is_part else status)
            self.send_header("ETag", f'"{zlib.crc32(content)}"')
            if wait:
                self.send_header("Retry-After", wait)
            if is_part:
                start, size = int(self.headers["Range"][len("bytes=") : -1]), len(content)
                self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
                content = content[start:]
            if fault != "unsized":
                self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            is_cut = fault in ("truncate", "unsized")
            self.wfile.write(content[: len(content) // 2] if is_cut else content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.faults, server.heard = Counter(), {}, []
        server.files = files
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
