"""One browser's settings and data. Nothing here is shared between visitors, except read-only."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import param

from explorer.catalogs.lessons import Lesson
from explorer.core.cmd import CMD
from explorer.core.collection import Collection
from explorer.views.state.bridge import Bridge
from explorer.views.state.jobs import Visit
from explorer.views.state.scene import Scene, Stage
from explorer.views.state.settings import Settings
from explorer.views.state.stability_settings import StabilitySettings


@dataclass(frozen=True)
class Launch:
    """What the host named when starting the server; every visitor starts from it."""

    collections: list[Collection] = field(default_factory=list)
    stability: Any = None
    shared: bool = False
    lessons: list[Lesson] = field(default_factory=list)


def opening_cluster(collection: Collection) -> str:
    """The richest, which makes the clearest picture."""
    return max(collection.entries, key=lambda name: collection.entries[name].n_stars)


class State(Settings):
    library = param.Dict({}, doc="Every set this visitor can open, by title. Add with `open`.")
    collection = param.ClassSelector(class_=Collection, doc="The open set.")
    field = param.Parameter(doc="The visitor's uploaded field file, for `read_field`, or None.")
    abundances = param.DataFrame(
        doc="The table for the Stability tab, titled by `attrs['title']`; None means the sample."
    )
    stability = param.Parameter(doc="Stability results that were opened from a folder or zip.")
    notices = param.List(doc="Sentences shown above every tab until they are dismissed.")

    def __init__(self, launch: Launch, on_host: bool) -> None:
        """`on_host` says that the browser runs on the server's own machine."""
        super().__init__(stability=launch.stability)
        self.launch, self.on_host = launch, on_host
        self.stability_settings = StabilitySettings()
        self.visit = Visit()
        self._stages = (Stage(), Stage())
        self.bridge = Bridge(
            tab=self.param.tab, large_type=self.param.projector, width=0, height=0, margin=0
        )
        self.library = {collection.title: collection for collection in launch.collections}
        self.open(launch.collections[0])

    def open(self, collection: Collection) -> None:
        """Add the set to the library, in place of any with its title, and show it in every tab."""
        cluster = self.cluster if self.cluster in collection.cmds else opening_cluster(collection)
        self.param.update(
            library=self.library | {collection.title: collection},
            collection=collection,
            cluster=cluster,
            compare="",
            regions=[],
            cell="",
            marked=[],
            map_guests="",
        )

    def choose(self, cluster: str, **more: Any) -> None:
        """Make this the cluster that every tab points at."""
        if cluster != self.cluster:
            more |= {"regions": [], "cell": ""}
        self.param.update(cluster=cluster, **more)

    @property
    def cmd(self) -> CMD:
        return self.collection.cmds[self.cluster]

    def scene(self, compared: bool = False) -> Scene:
        """The chosen cluster, or the one it is compared with. Raises `InputError`."""
        cmd, regions = (
            (self.collection.cmds[self.compare], []) if compared else (self.cmd, self.regions)
        )
        return self._stages[compared].scene(cmd, regions, self.source, self.field, self.seed)

    def map_sets(self, fewest: int) -> list[Collection]:
        """The set that makes the map, then any set to be placed on it.

        An open set too small for a map of its own goes on that of another in the same bands.
        """
        if len(self.collection.cmds) >= fewest:
            guests = self.library.get(self.map_guests, self.collection)
            return [self.collection] if guests is self.collection else [self.collection, guests]
        for other in [self.library.get(self.map_guests), *self.library.values()]:
            large = other is not None and len(other.cmds) >= fewest
            if large and next(iter(other.entries.values())).axes.matches(self.cmd.axes):
                return [other, self.collection]
        return [self.collection]

    def notify(self, sentence: str) -> None:
        if sentence not in self.notices:
            self.notices = [*self.notices, sentence]

    def follow(self, tab: str, names: list[str], refresh: Callable[[], object]) -> None:
        """Call `refresh` now, and after any of the names changes, but only while the tab shows."""
        stale = False

        def react(*events: Any) -> None:
            nonlocal stale
            stale |= any(event.name != "tab" and event.old is not event.new for event in events)
            if stale and self.tab == tab:
                stale = False
                refresh()

        self.param.watch(react, [*names, "tab"])
        refresh()
