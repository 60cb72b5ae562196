"""The Data tab: choose a set or upload one, and see and change how it was read."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import param
from panel.viewable import Viewer

from explorer.bundled import SAMPLE_DATA
from explorer.catalogs import limits
from explorer.catalogs.archives import SURVEYS, Survey, is_fetched
from explorer.catalogs.collection import Origin, with_labels
from explorer.catalogs.field import read_field
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.preview import preview
from explorer.catalogs.recognition import UnclearError
from explorer.catalogs.samples import sample_collection
from explorer.catalogs.sources import UnreadableError, Upload, short_name
from explorer.core.collection import Collection
from explorer.core.errors import InputError
from explorer.views.data.abundances import AbundanceControls
from explorer.views.data.fetch import FetchControls
from explorer.views.data.form import ReadingForm
from explorer.views.data.report import Report
from explorer.views.state.jobs import Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.parts import Choice, Text, button, column, heading
from explorer.views.widgets.upload import Uploader

FEWEST_STARS = 8  # below this, the page's opening depth has empty cells
_SAMPLE = Origin((SAMPLE_DATA / "clusters.parquet",), SAMPLE_DATA / "labels.csv")
_DROP_ZONE = {"borderStyle": "dashed", "borderWidth": 2, "py": 2.5, "textTransform": "none"}

# Runs on a thread with the open collection, and returns what to do on the page afterwards.
Task = Callable[[Collection], Callable[[], object]]


@dataclass(frozen=True)
class _Subject:
    """The files that the form is about. Without a `title`, they have not been opened yet."""

    origin: Origin
    title: str | None = None

    @property
    def stars(self) -> Origin:
        return replace(self.origin, labels=None)


class DataView(Viewer):
    chosen_set = param.String(label="Data set", doc="The clusters that every tab shows.")

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._sample = sample_collection()
        self._subject: _Subject | None = None
        self._waiting: deque[tuple[str, Task]] = deque()
        self._worker = Latest(state.visit, self._finish, self._abandon)

        self._busy, self._status = Text().say(), Text().say()
        self._report = Report()
        self._abundances = AbundanceControls(state, self._enqueue, self._status)
        self._form = ReadingForm(self._read_again)
        self._sets = Choice(self.param.chosen_set, self._choose_set)
        self._close = button("Close this set", self._close_set, "Forget the uploaded files.")
        self._drop_zone = self._uploader(
            "Drop catalogues here, or click to choose",
            lambda files: self._open(_Subject(Origin(tuple(files)))),
            multiple=True,
            sx=_DROP_ZONE,
        )
        self.controls = column(
            heading("Clusters"),
            self._sets.widget,
            self._close,
            self._uploader("Upload labels", self._add_labels),
            Text().say("One row per cluster: its name, then numbers such as feh or ebv."),
            self._uploader("Upload field stars", self._add_field),
            Text().say("A TRILEGAL run or any field in the CMD's bands, as contaminants."),
            self._abundances.view,
            *([FetchControls(state.visit, self._fetched).view] if state.on_host else []),
        )
        state.follow("Data", ["collection", "library"], self._refresh)

    def __panel__(self) -> Any:
        formats = (
            "CSV, text, FITS, VOTable, ECSV, Parquet or xlsx: one cluster, several files, a zip, "
            "or a long table with a cluster column. "
            f"Up to {limits.MAX_UPLOAD_BYTES // limits.MEGABYTE} MB."
        )
        return column(
            self._drop_zone,
            Text().say(formats),
            self._busy,
            self._status,
            self._report.view,
            self._form.view,
        )

    def _uploader(self, label: str, receive: Callable[[list[Upload]], object], **more: Any) -> Any:
        return Uploader(label, receive, self._status.error, **more).widget

    # Files are read one at a time and in order, so labels sent next meet the new clusters.

    def _enqueue(self, doing: str, task: Task) -> None:
        self._waiting.append((doing, task))
        if len(self._waiting) == 1:
            self._start_next()

    def _start_next(self) -> None:
        doing, task = self._waiting[0] if self._waiting else ("", None)
        self._busy.say(doing, kind="info")
        if task:
            self._worker.request(task, self._state.collection)

    def _finish(self, then: Callable[[], object]) -> None:
        then()
        self._waiting.popleft()
        self._start_next()

    def _abandon(self, sentence: str) -> None:
        self._finish(partial(self._status.error, sentence))

    # Sets of clusters

    def _refresh(self) -> None:
        collection = self._state.collection
        self._offer_sets()
        self._report.show(collection)
        self._report.view.visible = True
        self._close.visible = collection.title not in self._permanent_titles()
        origin = self._origin_of(collection)
        was_showing = self._subject and self._subject.stars
        self._subject = subject = _Subject(origin, collection.title) if origin else None
        if not subject or subject.stars != was_showing:  # new labels leave the form as it is
            self._form.show(None, ReadOptions())
            if subject:
                self._enqueue(
                    "", lambda _: partial(self._show_form, subject, preview(subject.origin))
                )

    def _origin_of(self, collection: Collection) -> Origin | None:
        """The files that this visitor may preview and read again."""
        origin = collection.origin
        if collection.title == self._sample.title:
            return origin or _SAMPLE
        # The host's own files hold more than was published, so only the host may look into them.
        is_own = origin and all(isinstance(source, Upload) for source in origin.sources)
        return origin if is_own or self._state.on_host else None

    def _show_form(self, subject: _Subject, head: pd.DataFrame | None) -> None:
        if self._subject and subject.stars == self._subject.stars:
            self._form.show(head, subject.origin.options)

    def _permanent_titles(self) -> set[str]:
        return {self._sample.title, *(c.title for c in self._state.launch.collections)}

    def _offer_sets(self) -> None:
        fetched = (s.title for s in SURVEYS.values() if s.is_photometry and is_fetched(s))
        titles = [*self._state.library, self._sample.title, *fetched]
        self.chosen_set = self._state.collection.title
        self._sets.offer({title: title for title in titles})

    def _choose_set(self, title: str) -> None:
        if title == self._state.collection.title:
            return
        self._status.say()
        if collection := ({self._sample.title: self._sample} | self._state.library).get(title):
            self._state.open(collection)
        for survey in SURVEYS.values():
            if survey.title == title and not collection:
                self._open(_Subject(Origin((survey.path,), survey.labels), title))

    def _close_set(self) -> None:
        state, title = self._state, self._state.collection.title
        if title not in self._permanent_titles():
            state.open(state.launch.collections[0])
            state.library = {name: c for name, c in state.library.items() if name != title}
            self._status.say()

    def _read_again(self, options: ReadOptions) -> None:
        if subject := self._subject:
            self._open(replace(subject, origin=replace(subject.origin, options=options)))

    def _open(self, subject: _Subject) -> None:
        held = [c.origin for c in self._state.library.values() if c.origin] + [subject.origin]
        uploads = {id(s): s for origin in held for s in origin.sources if isinstance(s, Upload)}
        if sum(len(upload.content) for upload in uploads.values()) > limits.MAX_UNPACKED_BYTES:
            self._status.error("Too many uploads are open; close a set and try again.")
            return

        def read(_: Collection) -> Callable[[], object]:
            try:
                return partial(self._opened, subject, _with_enough_stars(subject.origin.read()))
            except InputError as error:
                failed = error.name if isinstance(error, UnreadableError) else None
                return partial(self._ask, subject, error, preview(subject.origin, failed))

        self._status.say()
        self._enqueue(f"Reading {short_name(subject.origin.sources[0])}…", read)

    def _opened(self, subject: _Subject, collection: Collection) -> None:
        title, taken = subject.title or collection.title, self._state.library.keys()
        if not subject.title:  # a new upload never replaces another set
            taken |= {self._sample.title, *(survey.title for survey in SURVEYS.values())}
            titles = (title, *(f"{title} ({copy})" for copy in range(2, len(taken) + 3)))
            title = next(candidate for candidate in titles if candidate not in taken)
        self._state.open(replace(collection, title=title))
        self._form.message.say()
        self._status.say(f"Opened “{title}”. The other tabs now show it.", kind="success")

    def _ask(self, subject: _Subject, error: InputError, head: pd.DataFrame | None) -> None:
        """Say what went wrong and, if the table itself could be read, offer the form for it."""
        self._offer_sets()
        still_open = f"“{self._state.collection.title}” is still open."
        problem = str(error)
        if isinstance(question := error.__cause__, UnclearError):
            problem = problem.replace(f"; {question.advice}", "")
            still_open = f"Choose below. {still_open}"
        self._status.say(problem, still_open, kind="error")
        if head is not None:
            was_from_form = self._subject and self._subject.origin.sources is subject.origin.sources
            self._subject = subject
            self._form.show(head, subject.origin.options)
            self._form.message.say(problem if was_from_form else "", kind="warning")
            self._report.view.visible = subject.title == self._state.collection.title

    def _fetched(self, survey: Survey) -> None:
        (self._choose_set if survey.is_photometry else self._abundances.choose)(survey.title)

    # What goes with the clusters

    def _add_labels(self, files: list[Upload]) -> None:
        def join(collection: Collection) -> Callable[[], object]:
            if collection.title == self._sample.title and not collection.origin:
                collection = replace(collection, origin=_SAMPLE)
            return partial(show, with_labels(collection, files[0]))

        def show(collection: Collection) -> None:
            self._state.open(collection)
            matched, total = len(collection.labels.dropna(how="all")), len(collection.cmds)
            self._status.say(f"{matched:,} of {total:,} clusters have labels.", kind="success")

        self._enqueue(f"Reading {files[0].name}…", join)

    def _add_field(self, files: list[Upload]) -> None:
        def check(collection: Collection) -> Callable[[], object]:
            entries = collection.entries
            entry = entries.get(self._state.cluster) or next(iter(entries.values()))
            return partial(show, len(read_field(files[0], entry.axes)))

        def show(n_stars: int) -> None:
            self._state.field = files[0]
            self._status.say(
                f"{n_stars:,} field stars from {files[0].name} are now a source of contaminants "
                "in the CMD tab.",
                kind="success",
            )

        self._enqueue(f"Reading {files[0].name}…", check)


def _with_enough_stars(collection: Collection) -> Collection:
    most = max(entry.n_stars for entry in collection.entries.values())
    if most < FEWEST_STARS:
        raise InputError(
            f"{collection.title} has too few stars: {most} usable, where {FEWEST_STARS} are needed."
        )
    return collection
