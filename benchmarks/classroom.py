"""A bounded load test on loopback: a class of visitors who move sliders, and some who do more.

The visitors speak Bokeh's websocket protocol directly, since so many browsers would leave the
server no core. An update is timed from sending the slider's value to the arrival of the new splits.
"""

import asyncio
import json
import os
import random
import re
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import expect
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

from benchmarks.harness import print_table
from explorer.views.state.settings import TABS
from tests.browser.harness import Server, chromium, click, export, open_tab, says, settle, upload

SECONDS = 40
# Visitors, seconds between each one's moves, and whether a tenth of them do heavier work instead.
CLASSES = ((100, 5, False), (20, 2, True), (100, 5, True))
SLIDERS = {"Contamination": 1, "Reddening": 0.01, "Patchy dust": 0.005, "Photometric error": 0.005}
# Each tab, and a word that comes only with its result.
WANDERED = {"Fit": "Goodness", "Map": "drawn as CMDs", "Robustness": "Past it", "Data": "Kept "}


class Visitor:
    async def arrive(self, url: str, slider: str) -> None:
        page = (await AsyncHTTPClient().fetch(url, request_timeout=60)).body.decode()
        token = re.findall(r'"token":"([^"]+)"', page)[0]
        request = HTTPRequest(f"ws{url[4:]}ws", headers={"Origin": url.rstrip("/")})
        self.socket = await websocket_connect(request, subprotocols=["bokeh", token])
        self.step, self.waits = SLIDERS[slider], []
        await self.receive()
        self.send("PULL-DOC-REQ", {})
        document = json.loads(await self.receive())
        self.splits, self.tabs = (
            _id_of(document, "name", "cmd.splits"),
            _id_of(document, "active", 0),
        )
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        self.patch({"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready})
        self.slider = ""
        while not self.slider:
            self.slider = _id_of(json.loads(await self.receive()), "label", slider)

    def send(self, kind: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": "1", "msgtype": kind}, {}, content):
            self.socket.write_message(json.dumps(part))

    def patch(self, *events: dict[str, Any]) -> None:
        self.send("PATCH-DOC", {"events": events})

    async def receive(self) -> str:
        """The content of the next whole message."""
        header = json.loads(await self.socket.read_message() or "")
        parts = [
            await self.socket.read_message() for _ in range(2 + 2 * header.get("num_buffers", 0))
        ]
        return str(parts[1])

    async def wander(self, rng: random.Random) -> list[float]:
        """Open four tabs for the first time, among them a fit."""
        for tab, proof in rng.sample(list(WANDERED.items()), 4):
            await asyncio.sleep(rng.uniform(0, SECONDS / 4))
            model = {"id": self.tabs}
            self.patch(
                {"kind": "ModelChanged", "model": model, "attr": "active", "new": TABS.index(tab)}
            )
            start = time.perf_counter()
            async with asyncio.timeout(30):
                while proof not in await self.receive():
                    pass
            self.waits.append(time.perf_counter() - start)
        return []

    async def move(self, pause: int, rng: random.Random) -> list[float]:
        times, due = [], time.perf_counter() + pause * rng.random()
        for position in rng.sample(range(1, 41), SECONDS // pause):
            await asyncio.sleep(due - time.perf_counter())
            change = {
                "kind": "ModelChanged",
                "model": {"id": self.slider},
                "new": position * self.step,
            }
            self.patch(*(change | {"attr": name} for name in ("value", "value_throttled")))
            while f'"{self.splits}"' not in await asyncio.wait_for(self.receive(), 10):
                pass
            times.append(time.perf_counter() - due)
            due += pause
        return times


def _id_of(tree: Any, attribute: str, value: object) -> str:
    nodes = (node for node in _nodes(tree) if "id" in node)
    return next((n["id"] for n in nodes if n.get("attributes", {}).get(attribute) == value), "")


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(branch)


def work_hard(server: Server, is_ready: threading.Event, may_start: threading.Event) -> list[float]:
    """In a real browser: upload 300,000 stars, export a figure, and run the default study."""
    stars = pd.DataFrame(
        np.random.default_rng(0).normal((1, 18), 0.3, (300_000, 2)), columns=["B-V", "V"]
    )
    content = stars.to_csv(index=False).encode()
    # A student's browser is not on the server, so this one yields the cores as a long job does.
    os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 7)
    expect.set_options(timeout=20_000)
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"{server.url}?tab=Data")
        settle(page)
        is_ready.set()
        may_start.wait()
        upload(page, "Drop catalogues here", {"mine.csv": content})
        says(page, "Opened “mine”")
        open_tab(page, "CMD")
        export(page, "PDF")
        open_tab(page, "Stability")
        click(page, "Run")
        says(page, "So far, on")
    return []


async def hold_class(server: Server, size: int, pause: int, is_mixed: bool) -> dict[str, object]:
    memory = psutil.Process(server.process.pid).memory_info
    visitors, rng = [Visitor() for _ in range(size - is_mixed)], random.Random(0)
    is_ready, may_start, work = threading.Event(), threading.Event(), []
    if is_mixed:
        work.append(asyncio.create_task(asyncio.to_thread(work_hard, server, is_ready, may_start)))
        await asyncio.to_thread(is_ready.wait, 60)
    before = memory().rss
    for visitor in visitors:
        await visitor.arrive(server.url, rng.choice(list(SLIDERS)))
    await asyncio.sleep(3)
    for visitor in visitors:  # what was sent while the others arrived
        visitor.send("SERVER-INFO-REQ", {})
        while "version_info" not in await visitor.receive():
            pass
    n_wandering = size // 10 * is_mixed
    work += [visitor.wander(rng) for visitor in visitors[:n_wandering]]
    work += [visitor.move(pause, rng) for visitor in visitors[n_wandering:]]
    may_start.set()
    results = await asyncio.gather(*work, return_exceptions=True)
    failures = [each for each in results if isinstance(each, BaseException)]
    for failure in failures:
        traceback.print_exception(failure)
    times = np.concatenate([result for result in results if isinstance(result, list)]) * 1e3
    during = memory().rss
    await asyncio.sleep(1)
    for visitor in visitors:
        visitor.socket.close()
    await asyncio.sleep(30)  # 12 s until the sessions end, and up to 10 more until they are freed
    return {
        "Visitors": size,
        "Seconds between moves": pause,
        "Mixed": is_mixed,
        "Median (ms)": float(np.median(times)),
        "95% (ms)": float(np.percentile(times, 95)),
        "Slowest tab (s)": max((s for each in visitors for s in each.waits), default=0.0),
        "Failed": len(failures) + server.log.count("Traceback"),
        "Memory before (MB)": before / 1e6,
        "during": during / 1e6,
        "after": memory().rss / 1e6,
    }


def rows() -> Iterator[dict[str, object]]:
    for each in CLASSES:
        with Server() as server:
            row = asyncio.run(hold_class(server, *each))
            if "Traceback" in server.log:
                print(server.log, file=sys.stderr)
            yield row


def main() -> None:
    print_table("Classes, each on a new server", rows())


if __name__ == "__main__":
    main()
