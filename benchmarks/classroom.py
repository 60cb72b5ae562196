"""A bounded load test on loopback: a class of visitors, each moving a slider once a second.

The visitors speak Bokeh's websocket protocol directly, since 30 browsers would leave the server no
core. An update is timed from sending the slider's value to the arrival of the new splits.
"""

import asyncio
import json
import random
import re
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

from benchmarks.harness import print_table
from tests.browser.harness import Server

VISITORS, SECONDS, CLASSES = 30, 20, 2
SLIDERS = {"Contamination": 1, "Reddening": 0.01, "Patchy dust": 0.005, "Photometric error": 0.005}


class Visitor:
    async def arrive(self, url: str, slider: str) -> None:
        page = (await AsyncHTTPClient().fetch(url, request_timeout=60)).body.decode()
        token = re.findall(r'"token":"([^"]+)"', page)[0]
        request = HTTPRequest(f"ws{url[4:]}ws", headers={"Origin": url.rstrip("/")})
        self.socket = await websocket_connect(request, subprotocols=["bokeh", token])
        self.step = SLIDERS[slider]
        await self.receive()
        self.send("PULL-DOC-REQ", {})
        self.splits = await self.model_with("name", "cmd.splits")
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        self.patch({"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready})
        self.slider = await self.model_with("label", slider)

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

    async def model_with(self, attribute: str, value: str) -> str:
        while True:
            for node in _nodes(json.loads(await self.receive())):
                if "id" in node and node.get("attributes", {}).get(attribute) == value:
                    return str(node["id"])

    async def move(self, seconds: int, rng: random.Random) -> list[float]:
        times, due = [], time.perf_counter() + rng.random()
        for position in rng.sample(range(1, 40), seconds):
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
            due += 1
        return times


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(branch)


async def hold_class(server: Server, size: int) -> dict[str, object]:
    memory = psutil.Process(server.process.pid).memory_info
    visitors, rng = [Visitor() for _ in range(size)], random.Random(0)
    before = memory().rss
    for visitor in visitors:
        await visitor.arrive(server.url, rng.choice(list(SLIDERS)))
    await asyncio.sleep(3)
    for visitor in visitors:  # what was sent while the others arrived
        visitor.send("SERVER-INFO-REQ", {})
        while "version_info" not in await visitor.receive():
            pass
    results = await asyncio.gather(
        *(v.move(SECONDS, rng) for v in visitors), return_exceptions=True
    )
    times = np.concatenate([result for result in results if isinstance(result, list)]) * 1e3
    during = memory().rss
    for visitor in visitors:
        visitor.socket.close()
    await asyncio.sleep(30)  # 12 s until the sessions end, and up to 10 more until they are freed
    return {
        "Visitors": size,
        "Median (ms)": float(np.median(times)),
        "95% (ms)": float(np.percentile(times, 95)),
        "Failed": size * SECONDS - len(times) + server.log.count("Traceback"),
        "Memory before (MB)": before / 1e6,
        "during": during / 1e6,
        "after": memory().rss / 1e6,
    }


def main() -> None:
    with Server() as server:
        sizes = [1, *[VISITORS] * CLASSES]
        print_table(
            "Classes, one after another", (asyncio.run(hold_class(server, n)) for n in sizes)
        )


if __name__ == "__main__":
    main()
