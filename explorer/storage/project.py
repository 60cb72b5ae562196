"""The project format: `project.json`, and the files that were uploaded, byte for byte.

A project file is these in a zip, and a workspace the same in a folder.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from explorer.catalogs import limits
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Upload, reading, unpacked_size
from explorer.core.errors import InputError
from explorer.runtime.cache import remembered

FORMAT, VERSION = "cmd-explorer-project", 2
INDEX = "project.json"

Values = dict[str, Any]  # settings, by their names in a link
Scope = tuple[str, ...]  # ("set", title), ("set", title, cluster) or ("table", title)


@dataclass(frozen=True)
class SavedSet:
    """Without `files`, it is the server's set called `served`, as `fingerprint` knew it."""

    title: str
    files: tuple[Upload, ...] = ()
    labels: Upload | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    served: str = ""
    fingerprint: str = ""


@dataclass(frozen=True)
class Question:
    """Dropped files that are not open yet: why not, and which `file` is at fault."""

    files: tuple[Upload, ...]
    labels: Upload | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    file: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Project:
    """`tables` are abundance tables by title, where None stands for a fetched survey.

    `studies` pairs each zip of stability results with the settings that gave it.
    """

    settings: Values
    selections: dict[Scope, Values]
    sets: tuple[SavedSet, ...]
    tables: dict[str, Upload | None]
    studies: tuple[tuple[Upload, Values], ...]
    field: Upload | None
    question: Question | None
    launch: str
    isochrone_file: Upload | None = None


def members(project: Project) -> dict[str, bytes]:
    """Each file of the project by name, the index last. A name stands for its content."""
    files: dict[str, bytes] = {}

    def plain(part: Any) -> Any:
        if isinstance(part, Upload):
            member = f"files/{_digest(part)}"
            files[member] = part.content
            return {"name": part.name, "member": member}
        return part.given() if isinstance(part, ReadOptions) else vars(part)

    index = {"format": FORMAT, "version": VERSION} | vars(project)
    index["selections"] = list(project.selections.items())
    text = json.dumps(index, default=plain, indent=1)
    return files | {INDEX: text.encode()}


def from_members(read: Callable[[str], bytes]) -> Project:
    """The project whose files `read` gives by name, in any version of the format."""
    index, read, unpacked = json.loads(read(INDEX)), cache(read), 0
    if index["format"] != FORMAT or index["version"] not in (1, VERSION):
        raise InputError(
            f"it is in format version {index['version']}, and this release reads up to {VERSION}."
        )
    if index["version"] == 1:
        index = _from_version_1(index)

    def load(entry: dict[str, str] | None) -> Any:
        nonlocal unpacked
        if entry is None:
            return None
        content = read(entry["member"])
        unpacked += len(content)  # each time, since each use of a file is read anew
        limits.check_size(unpacked)
        return Upload(str(entry["name"]), content)

    def catalogue(saved: dict[str, Any], *texts: str) -> dict[str, Any]:
        return {name: str(saved[name]) for name in texts} | {
            "files": tuple(map(load, saved["files"])),
            "labels": load(saved["labels"]),
            "options": ReadOptions(**saved["options"]),
        }

    asked = index["question"]
    return Project(
        settings=dict(index["settings"]),
        selections={tuple(map(str, scope)): dict(values) for scope, values in index["selections"]},
        sets=tuple(
            SavedSet(**catalogue(saved, "title", "served", "fingerprint"))
            for saved in index["sets"]
        ),
        tables={title: load(entry) for title, entry in index["tables"].items()},
        studies=tuple((load(entry), dict(values)) for entry, values in index["studies"]),
        field=load(index["field"]),
        question=asked and Question(**catalogue(asked, "file", "problem")),
        launch=str(index["launch"]),
        isochrone_file=load(index.get("isochrone_file")),
    )


def project_bytes(project: Project) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members(project).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def is_project(upload: Upload) -> bool:
    try:
        return INDEX in zipfile.ZipFile(io.BytesIO(upload.content)).namelist()
    except zipfile.BadZipFile:
        return False


def read_project(upload: Upload) -> Project:
    with reading(upload):
        if not is_project(upload):
            raise InputError("it is not a CMD Explorer project.")
        with zipfile.ZipFile(io.BytesIO(upload.content)) as archive:
            limits.check_size(unpacked_size(archive))
            return from_members(archive.read)


def _from_version_1(index: dict[str, Any]) -> dict[str, Any]:
    """It held one abundance table and one study, and selections only for the view."""
    table, results = index["abundances"], index["stability"]
    return index | {
        "settings": index["settings"] | ({"stability.table": table["name"]} if table else {}),
        "selections": [],
        "sets": [
            saved | {"served": "" if saved["files"] else saved["title"], "fingerprint": ""}
            for saved in index["sets"]
        ],
        "tables": {table["name"]: table} if table else {},
        "studies": [(results, {})] if results else [],
        "question": None,
        "launch": "",
    }


@remembered
def _digest(upload: Upload) -> str:
    return hashlib.sha256(upload.content).hexdigest()
