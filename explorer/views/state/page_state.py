"""What one page shows: its own settings, and its workspace's data."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import param
from param.parameterized import batch_call_watchers

from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection
from explorer.runtime.cache import remembered
from explorer.storage.lab import Lab
from explorer.storage.lessons import Lesson
from explorer.storage.project import Values
from explorer.storage.served import Served
from explorer.storage.work import Work
from explorer.views.state.bridge import Bridge
from explorer.views.state.resolution import (
    BELONGS_TO,
    HANDMADE,
    cone_of,
    put_away,
    resolve,
    scope_of,
    view_defaults,
)
from explorer.views.state.scene import Scene, next_scene
from explorer.views.state.settings import FIT_SLIDERS, ISOCHRONE, SEARCH, Settings
from explorer.views.state.snapshot import PARAMETERS, SET
from explorer.views.state.stability_settings import StabilitySettings
from explorer.views.state.visit import Visit
from explorer.views.state.workspace import Task, Workspace

_OF_WORK = ("field", "isochrone_file", "tables", "studies", "question", "selections")


@dataclass(frozen=True)
class Launch:
    """What the host named when starting the server; every visitor starts from it."""

    served: Served
    shared: bool = False
    lessons: Sequence[Lesson] = ()
    lab: Lab = field(default_factory=Lab)


class State(Settings):
    """Settings are the page's to change. The parameters here follow the workspace."""

    collection = param.ClassSelector(class_=Collection, doc="The open set. Change with `restore`.")
    library = param.Dict({}, doc="Every set that this visitor has, by title.")
    field = param.Parameter(doc="The visitor's uploaded field file, for `read_field`, or None.")
    isochrone_file = param.Parameter(doc="The visitor's own isochrones for the Fit tab, or None.")
    tables = param.Dict({}, doc="The visitor's abundance tables, by title.")
    studies = param.Parameter(())
    question = param.Parameter()
    selections = param.Parameter()
    undo = param.Parameter()
    reading = param.Parameter()
    study = param.Parameter()
    fetching = param.Parameter()
    has_estimate = param.Boolean(False, doc="Whether there is one for the isochrone to follow.")
    unsaved = param.String()
    notices = param.List(doc="Sentences shown above every tab until they are dismissed.")

    def __init__(self, launch: Launch, workspace: Workspace, is_host: bool) -> None:
        super().__init__(**_mirrored(workspace))
        self.launch, self.workspace, self.is_host = launch, workspace, is_host
        self.stability_settings = StabilitySettings()
        self.visit = Visit(workspace.loop)
        self.arriving: Values = {}  # what `present` has been asked to show, and has not yet
        self._scenes: dict[bool, Scene] = {}
        self.bridge = Bridge(tab=self.param.tab, width=0, height=0, margin=0)
        self.notices, workspace.problems = workspace.problems, []
        self.restore(workspace.work.view, BELONGS_TO)
        self._saved_view = self._view()
        self.watch(self._changed, BELONGS_TO)
        workspace.attend(self)

    # Settings, by their names in a link

    def get(self, key: str) -> Any:
        return getattr(self._owner(key), PARAMETERS[key].name)

    def watch(
        self, callback: Callable[..., object], keys: Iterable[str] = (SET, *PARAMETERS)
    ) -> None:
        for owner in (self, self.stability_settings):
            own = [key for key in keys if self._owner(key) is owner]
            names = ["collection" if key == SET else PARAMETERS[key].name for key in own]
            owner.param.watch(callback, names)

    def snapshot(self) -> Values:
        """The open set, and every setting that is not at its default."""
        derived = ISOCHRONE * self.isochrone_follows + (*FIT_SLIDERS.values(),) * self.fit_follows
        return {
            key: value
            for key, value in self._values().items()
            if key == SET or (key not in derived and value != PARAMETERS[key].default)
        }

    def restore(self, asked: Mapping[str, Any], recalled: Container[str] = ()) -> list[str]:
        """Apply every value that can be applied, and return a sentence for each that cannot."""
        with self.workspace.lock:
            work, mirrored = self.workspace.work, _mirrored(self.workspace)
        now = self._values()
        values, problems = resolve(asked, now, work, recalled)
        mirrored["collection"] = work.sets[values[SET]]
        # Watchers hear nothing until all is set, since a cluster means nothing without its set.
        with batch_call_watchers(self), batch_call_watchers(self.stability_settings):
            for name, value in mirrored.items():
                if value is not getattr(self, name):
                    setattr(self, name, value)
            for key in PARAMETERS:
                if values[key] != now[key]:
                    setattr(self._owner(key), PARAMETERS[key].name, values[key])
            self._put_away(key for key in asked if key in BELONGS_TO)
        return problems

    def choose(self, cluster: str, **more: Any) -> None:
        """Make this the cluster that every tab points at."""
        self.restore({"cluster": cluster, **more})

    def marks(self, title: str) -> list[str]:
        """The marked clusters of any set, open or not."""
        if title == self.collection.title:
            return self.marked
        return put_away("marked", {SET: title}, self.workspace.work)

    def mark(self, title: str, names: list[str]) -> None:
        if title == self.collection.title:
            self.restore({"marked": names})
        elif not self.lesson:
            self.workspace.change(lambda work: work.selecting(("set", title), {"marked": names}))

    def _values(self) -> Values:
        title = self.collection.title if self.collection else None
        return {SET: title} | {key: self.get(key) for key in PARAMETERS}

    def _owner(self, key: str) -> param.Parameterized:
        return self.stability_settings if key.startswith("stability.") else self

    # The workspace. A lesson writes no settings to it, so the visitor's own view waits there.

    def pull(self) -> None:
        self.restore({}, () if self.lesson else HANDMADE)

    def present(self, values: Values) -> None:
        workspace, undo = self.workspace, self.workspace.undo
        is_same_step = undo and undo.after is workspace.work
        self.leave_lesson()
        with self.undoable("Your cuts are replaced by those of the results."):
            for problem in self.restore(values, BELONGS_TO):
                self.notify(problem)
        with workspace.lock:
            self.arriving = {} if self.arriving is values else self.arriving
        self.save_view()
        if undo and is_same_step:
            workspace.offer_undo(undo.sentence, undo.before)

    def save_view(self, claim: bool = False) -> None:
        """With `claim`, even if it is another tab's view that is newer."""
        view, workspace = self._view(), self.workspace
        if not self.lesson and (claim or view != self._saved_view):
            self._saved_view = view
            self._put_away(BELONGS_TO if claim else ())
            workspace.attend(self)
            workspace.change(lambda work: replace(work, view=view))

    def leave_lesson(self) -> None:
        if self.lesson:
            look = {"dark": self.dark, "projector": self.projector}
            self.restore(view_defaults() | self._saved_view | look, BELONGS_TO)

    def read(self, doing: str, task: Task) -> None:
        """Queue work on files, which goes on if the page is closed."""
        with self.workspace.lock:
            if SET not in self.arriving:
                self.save_view(claim=True)
            self.workspace.attend(self)
            self.workspace.read(doing, task, self.arriving.get(SET, self.collection.title))

    @contextmanager
    def undoable(self, sentence: str) -> Iterator[None]:
        """Offer to undo the block, if it replaces regions, marks or cuts."""
        with self.workspace.lock:  # or another's change would be undone with it
            before = self.workspace.work
            yield
            after = self.workspace.work.selections
            if any(
                values.get(key) and values[key] != after.get(scope, {}).get(key)
                for scope, values in before.selections.items()
                for key in HANDMADE
            ):
                self.workspace.offer_undo(sentence, before)

    def _view(self) -> Values:
        return {key: value for key, value in self.snapshot().items() if key not in BELONGS_TO}

    def _changed(self, *events: Any) -> None:
        names = {event.name for event in events}
        self._put_away(key for key in BELONGS_TO if PARAMETERS[key].name in names)

    def _put_away(self, keys: Iterable[str]) -> None:
        values = self._values()

        def with_own(work: Work) -> Work:
            for key in () if self.lesson else keys:
                if values[key] != put_away(key, values, work):
                    work = work.selecting(scope_of(key, values, work), {key: values[key]})
            return work

        self.workspace.change(with_own)

    # What the tabs show

    @property
    def cmd(self) -> CMD:
        return self.collection.cmds[self.cluster]

    def may_see(self, collection: Collection) -> bool:
        """Its columns. The host's own files may hold more than was published."""
        base = self.launch.served.behind(collection)
        return self.is_host or not (base and base.is_private)

    def as_permitted(self, cmd: CMD) -> CMD:
        """A CMD of the open set, with no parallax or other column that this visitor may not see."""
        return cmd if self.may_see(self.collection) else _without_rows(cmd)

    def recipe(self) -> Values:
        """The cone that the Members tab shows, and how it is to be searched."""
        return cone_of(self._values(), self.workspace.work) | {key: self.get(key) for key in SEARCH}

    def scene(self, compared: bool = False) -> Scene:
        """The chosen cluster, or the one it is compared with. Raises `InputError`."""
        cmd = self.collection.cmds[self.compare if compared else self.cluster]
        last, regions = self._scenes.get(compared), [] if compared else self.regions
        self._scenes[compared] = next_scene(last, cmd, regions, self.source, self.field, self.seed)
        return self._scenes[compared]

    def notify(self, sentence: str) -> None:
        if sentence not in self.notices:
            self.notices = [*self.notices, sentence]

    def follow(self, tab: str, names: list[str], refresh: Callable[[], object]) -> None:
        """Call `refresh` now, and after any of the names changes, but only while the tab shows.

        A name that is not a parameter here is one of the stability settings.
        """
        stale = False

        def react(*events: Any) -> None:
            nonlocal stale
            stale |= any(event.name != "tab" and event.old is not event.new for event in events)
            if stale and self.tab == tab:
                stale = False
                refresh()

        own = [name for name in names if name in self.param]
        self.param.watch(react, [*own, "tab"])
        self.stability_settings.param.watch(react, [name for name in names if name not in own])
        refresh()


@remembered
def _without_rows(cmd: CMD) -> CMD:
    return replace(cmd, rows=None)


def _mirrored(workspace: Workspace) -> dict[str, Any]:
    mirrored = {name: getattr(workspace.work, name) for name in _OF_WORK}
    for name in ("undo", "reading", "study", "fetching", "unsaved"):
        mirrored[name] = getattr(workspace, name)
    return mirrored | {"library": workspace.work.sets}
