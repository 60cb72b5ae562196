"""A drop target whose files reach the server in chunks, and are counted there."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import panel_material_ui as pmui

from explorer.catalogs import limits
from explorer.catalogs.sources import Upload
from explorer.views.workarounds import take_uploads


class Uploader:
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
        self._files: list[tuple[str, BytesIO]] = []
        self._size = 0
        self.widget = pmui.FileInput(
            label=label,
            uploaded_label=label,
            chunk_size=4 * limits.MEGABYTE,
            max_total_file_size=self._limit,
            **{"variant": "outlined", "sizing_mode": "stretch_width", "margin": (6, 14)} | params,
        )
        self._answer = take_uploads(self.widget, self._handle)

    def _handle(self, message: dict[str, Any]) -> None:
        if message["status"] == "upload_event":
            self._size += len(message["data"])
            if self._size <= self._limit:
                if message["chunk"] == 1 or not self._files:
                    self._files.append((str(message["name"])[:255], BytesIO()))
                self._files[-1][1].write(bytes(message["data"]))
            return
        files, size, self._files, self._size = self._files, self._size, [], 0
        if message["status"] == "error":
            text = str(message.get("error"))
            self._fail(self._too_large if "size" in text.lower() else "The upload did not finish.")
        elif message["status"] == "finished":
            self._answer({"status": "finished"})
            if files and size <= self._limit:
                self._receive([Upload(name, content.getvalue()) for name, content in files])
            else:
                self._fail(self._too_large if size else "The file is empty.")
