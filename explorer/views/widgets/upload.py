"""A drop target whose files reach the server in chunks, and are counted there."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from explorer.catalogs import limits
from explorer.catalogs.sources import Upload


class Uploader:
    """Takes over a `FileInput`'s messages, since the widget checks sizes only in the browser."""

    def __init__(
        self,
        label: str,
        receive: Callable[[list[Upload]], object],
        fail: Callable[[str], object],
        limit: int | None = None,
        **params: Any,
    ) -> None:
        self._receive, self._fail, self._limit = receive, fail, limit or limits.MAX_UPLOAD_BYTES
        self._too_large = (
            f"An upload may hold at most {self._limit // limits.MEGABYTE:,} MB; "
            "gzip the file, or name it on the command line."
        )
        self._files: list[tuple[str, list[bytes]]] = []
        self._size = 0
        self.widget = pmui.FileInput(
            label=label,
            uploaded_label=label,
            chunk_size=4 * limits.MEGABYTE,
            max_total_file_size=self._limit,
            **{"variant": "outlined", "sizing_mode": "stretch_width", "margin": (6, 14)} | params,
        )
        self.widget._handle_msg = self._handle

    def _handle(self, message: dict[str, Any]) -> None:
        status = message["status"]
        if status == "upload_event":
            self._add_chunk(message)
            return
        files, size, self._files, self._size = self._files, self._size, [], 0
        if status == "error":
            text = str(message.get("error"))
            self._fail(self._too_large if "size" in text.lower() else "The upload did not finish.")
        elif status == "finished":
            self.widget._send_msg({"status": "finished"})
            if size > self._limit:
                self._fail(self._too_large)
            elif not files:
                self._fail("The file is empty.")
            else:
                self._receive([Upload(name, b"".join(chunks)) for name, chunks in files])

    def _add_chunk(self, message: dict[str, Any]) -> None:
        self._size += len(message["data"])
        if self._size > self._limit:
            self._files = []
            return
        if message["chunk"] == 1 or not self._files:
            self._files.append((str(message["name"])[:255], []))
        self._files[-1][1].append(bytes(message["data"]))
