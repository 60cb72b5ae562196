"""The project file: a zip of `project.json` and the files that were uploaded, byte for byte."""

import io
import json
import zipfile
from dataclasses import dataclass, field
from typing import Any

from explorer.catalogs import limits
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Upload, reading, unpacked_size
from explorer.core.errors import InputError

FORMAT, VERSION = "cmd-explorer-project", 1
_INDEX = "project.json"


@dataclass(frozen=True)
class SavedSet:
    """Without `files`, it is the set of that title which the server has, read with `options`."""

    title: str
    files: tuple[Upload, ...] = ()
    labels: Upload | None = None
    options: ReadOptions = field(default_factory=ReadOptions)


@dataclass(frozen=True)
class Project:
    settings: dict[str, Any]
    sets: tuple[SavedSet, ...] = ()
    field: Upload | None = None
    abundances: Upload | None = None
    stability: Upload | None = None


def project_bytes(project: Project) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def store(upload: Upload | None) -> dict[str, str] | None:
            if upload is None:
                return None
            member = f"files/{len(archive.namelist())}"
            archive.writestr(member, upload.content)
            return {"name": upload.name, "member": member}

        sets = [
            {
                "title": saved.title,
                "files": [store(file) for file in saved.files],
                "labels": store(saved.labels),
                "options": saved.options.given(),
            }
            for saved in project.sets
        ]
        index = {
            "format": FORMAT,
            "version": VERSION,
            "settings": project.settings,
            "sets": sets,
            "field": store(project.field),
            "abundances": store(project.abundances),
            "stability": store(project.stability),
        }
        archive.writestr(_INDEX, json.dumps(index, indent=1))
    return buffer.getvalue()


def read_project(upload: Upload) -> Project:
    content = io.BytesIO(upload.content)
    with reading(upload):
        if not zipfile.is_zipfile(content) or _INDEX not in zipfile.ZipFile(content).namelist():
            raise InputError("it is not a CMD Explorer project.")
        with zipfile.ZipFile(content) as archive:
            limits.check_size(unpacked_size(archive))
            return _unpack(archive, json.loads(archive.read(_INDEX)))


def _unpack(archive: zipfile.ZipFile, index: dict[str, Any]) -> Project:
    if (index["format"], index["version"]) != (FORMAT, VERSION):
        raise InputError(
            f"it is in format version {index['version']}, and this release reads {VERSION}."
        )
    unread = set(archive.namelist())

    def load(entry: dict[str, str]) -> Upload:
        unread.remove(entry["member"])  # A member named twice would escape the size limit.
        return Upload(str(entry["name"]), archive.read(entry["member"]))

    def options(given: dict[str, Any]) -> ReadOptions:
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in given.items()
        }
        return ReadOptions(**fields)

    sets = tuple(
        SavedSet(
            str(saved["title"]),
            tuple(map(load, saved["files"])),
            saved["labels"] and load(saved["labels"]),
            options(saved["options"]),
        )
        for saved in index["sets"]
    )
    others = (index[key] and load(index[key]) for key in ("field", "abundances", "stability"))
    return Project(dict(index["settings"]), sets, *others)
