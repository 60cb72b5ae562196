"""Saving a visitor's work as a project file, and bringing it back."""

import io
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import panel as pn
from panel.viewable import Viewer

from explorer.bundled import SAMPLE_DATA
from explorer.catalogs.archives import SURVEYS, is_fetched
from explorer.catalogs.collection import Origin, with_labels
from explorer.catalogs.sources import Upload
from explorer.catalogs.tables import read_table
from explorer.core.collection import Collection
from explorer.core.errors import InputError
from explorer.storage.project import Project, SavedSet, project_bytes, read_project
from explorer.storage.stability_folder import read_results, results_zip
from explorer.views.state.jobs import Latest
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import defaults, restore, snapshot
from explorer.views.widgets.parts import Text, button, column
from explorer.views.widgets.upload import Uploader


@dataclass(frozen=True)
class _Opened:
    project: Project
    collections: list[Collection]
    abundances: pd.DataFrame | None
    stability: Any
    problems: list[str]


class ProjectPanel(Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._status = state, Text()
        self._saves = Latest(state.visit, self._saved, self._status.error)
        self._opens = Latest(state.visit, self._opened, self._status.error)
        upload = Uploader(
            "Open a project",
            lambda files: self._opens.request(
                _open, files[0], state.launch.collections, state.on_host
            ),
            self._status.error,
        )
        self._layout = column(
            Text().say(
                "A project file holds your settings, all that you uploaded and your stability "
                "results. Sets that came from the server are saved by name.",
                "To share only the view, copy this page's address.",
            ),
            button("Save project", self._save, "", variant="contained"),
            upload.widget,
            self._status,
        )

    def _save(self) -> None:
        state = self._state
        own = [c for c in state.library.values() if c.origin and c not in state.launch.collections]
        project = Project(snapshot(state), tuple(map(_saved_set, own)), state.field)
        self._saves.request(_pack, project, state.abundances, state.stability)

    def _saved(self, content: bytes) -> None:
        self._state.bridge.save("cmd-explorer-project.zip", content)
        self._status.say(f"Saved, {len(content) / 1e6:.1f} MB.", kind="success")

    def _opened(self, opened: _Opened) -> None:
        state, project = self._state, opened.project
        for collection in opened.collections:
            state.open(collection)
        loaded = {
            "field": project.field,
            "abundances": opened.abundances,
            "stability": opened.stability,
        }
        state.param.update({name: value for name, value in loaded.items() if value is not None})
        problems = opened.problems + restore(state, defaults("cluster") | project.settings)
        self._status.say(
            "The project is open.", *problems, kind="warning" if problems else "success"
        )

    def __panel__(self) -> pn.Column:
        return self._layout


def _saved_set(collection: Collection) -> SavedSet:
    origin = collection.origin
    files = tuple(source for source in origin.sources if isinstance(source, Upload))
    labels = origin.labels if isinstance(origin.labels, Upload) else None
    return SavedSet(collection.title, files, labels, origin.options)


def _pack(project: Project, abundances: pd.DataFrame | None, stability: Any) -> bytes:
    if abundances is not None:
        buffer = io.BytesIO()
        abundances.to_parquet(buffer, index=False)
        title = abundances.attrs.get("title", "abundances")
        project = replace(project, abundances=Upload(title, buffer.getvalue()))
    if stability is not None:
        project = replace(project, stability=Upload("stability.zip", results_zip(stability)))
    return project_bytes(project)


def _open(upload: Upload, on_server: list[Collection], on_host: bool) -> _Opened:
    project, collections, problems = read_project(upload), [], []
    for saved in project.sets:
        try:
            collections.append(replace(_reread(saved, on_server, on_host), title=saved.title))
        except InputError as error:
            problems.append(str(error))
    abundances = None
    if project.abundances:
        abundances = read_table(project.abundances)
        abundances.attrs["title"] = project.abundances.name
    stability = read_results(project.stability) if project.stability else None
    return _Opened(project, collections, abundances, stability, problems)


def _reread(saved: SavedSet, on_server: list[Collection], on_host: bool) -> Collection:
    if saved.files:
        return Origin(saved.files, saved.labels, saved.options).read()
    for survey in SURVEYS.values():
        if survey.title == saved.title and is_fetched(survey):
            return Origin((survey.path,), saved.labels or survey.labels, saved.options).read()
    base = next((c for c in on_server if c.title == saved.title), None)
    if base is None:
        raise InputError(f"The set “{saved.title}” is not on this server.")
    if base.origin is None:
        labels = saved.labels or SAMPLE_DATA / "labels.csv"
        return Origin((SAMPLE_DATA / "clusters.parquet",), labels, saved.options).read()
    # Other options could reveal columns of the host's files that were not published.
    if on_host and saved.options != base.origin.options:
        base = replace(base.origin, options=saved.options).read()
    return with_labels(base, saved.labels) if saved.labels else base
