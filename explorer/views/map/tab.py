"""The Map tab: every cluster of the set, placed by the likeness of its CMD."""

from dataclasses import replace
from typing import Any

import numpy as np
import panel as pn
from bokeh.events import SelectionGeometry, Tap

from explorer.core.data.collection import Collection
from explorer.core.data.labels import symbol
from explorer.core.data.regions import inside
from explorer.core.embedding.cluster_map import ClusterMap, map_clusters
from explorer.core.phrases import listed
from explorer.core.quadtree.features import feature_table
from explorer.plots.cmd_layers import Columns
from explorer.plots.live.map import MapCanvas
from explorer.plots.map_layers import MapPicture, View, map_layers
from explorer.views.map.sets import map_sets
from explorer.views.state.jobs import Instant, Latest, Settled
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import SET
from explorer.views.widgets.card import Card
from explorer.views.widgets.cluster_controls import cluster_menu
from explorer.views.widgets.controls import Choice, button, number_input, slider, switch
from explorer.views.widgets.layout import Part, column, hidden, wrapping_row
from explorer.views.widgets.text import Text, heading
lazy from explorer.plots.cluster_map import plot_map

_HELP = "Similar CMDs lie close; long distances mean nothing. Click to open, scroll to zoom."
_LAYOUT = ["map_depth", "perplexity", "map_seed", "shape_only"]  # as `_lay_out` takes them


class MapView(Part):
    def __init__(self, state: State) -> None:
        self._state = state
        self._card = Card(state, "Map", _HELP, "max(22rem, 100vh - 11.75rem)", basis="20rem")
        self._card.subject = lambda: {"set": self._sets[0].title}
        self._sets: list[Collection] = []
        self._homes: list[Collection] = []  # each cluster's set, as two sets may use one name
        self._maps = Latest(state.visit, self._show, self._clear)
        self._result: ClusterMap | None = None
        self._view, self._canvas = View(), MapCanvas()
        self._pane = pn.pane.Bokeh(self._canvas.figure, sizing_mode="stretch_both", margin=0)
        self._pictures = Instant(state.visit, self._paint, self._clear)
        self._canvas.figure.on_event(Tap, self._tapped)
        self._canvas.figure.on_event(SelectionGeometry, self._lassoed)
        self._canvas.watch_window(self._move)
        self._moved = Settled(state.visit, self._redraw, 20)
        self._neighbours, self._fidelity, self._marked = Text(), Text(), Text()
        self._unmark = button("Clear the marks", lambda: self._mark([]))
        self._facts = hidden(
            column(
                heading("Nearest in feature space"),
                self._neighbours,
                heading("How far to trust the picture"),
                self._fidelity,
                self._marked,
                button(
                    "Mark or unmark this cluster", self._toggle_mark, "The one in the Cluster menu."
                ),
                self._unmark,
                styles={"flex": "0.001 1 max(16rem, 22%)"},
            )
        )
        self._labels, self._guests = Choice(state.param.map_label), Choice(state.param.map_guests)
        self.controls = column(
            cluster_menu(state, "Map"),
            self._labels.widget,
            heading("Layout"),
            slider(state.param.map_depth),
            slider(state.param.perplexity),
            switch(state.param.shape_only),
            number_input(state.param.map_seed),
            self._guests.widget,
            margin=(10, 0),
        )
        self.view = wrapping_row(self._card, self._facts)
        state.follow("Map", ["collection", "library", "map_guests", *_LAYOUT], self._request)
        state.follow("Map", ["cluster", "marked", "map_label", "selections"], self._redraw)

    def _request(self) -> None:
        state, sets = self._state, map_sets(self._state)
        others = {
            title: title for title, other in state.library.items() if other is not state.collection
        }
        self._guests.offer({"No other set": ""} | others)
        self._labels.offer({symbol(name): name for name in sets[0].labels} or {"No labels": ""})
        if sets != self._sets:  # The last map, and any on its way, is of other clusters.
            self._sets, self._homes = sets, [home for home in sets for _ in home.cmds]
            self._maps.drop()
            self._clear("Laying out the map…", "help")
        self._maps.request(_lay_out, sets, *map(state.get, _LAYOUT))

    def _clear(self, sentence: str, kind: str = "warning") -> None:
        self._result, self._facts.visible = None, False
        self._pictures.drop()
        self._card.clear(sentence, kind)

    def _show(self, layout: ClusterMap) -> None:
        self._result, sets = layout, self._sets
        self._card.retitle(
            f"Map of “{sets[0].title}”" + "".join(f", with “{s.title}”" for s in sets[1:])
        )
        self._fidelity.say(
            f"{layout.kept:.0%} of each cluster's {layout.neighbours.shape[1]} nearest neighbours "
            f"stay its nearest on the map; chance would keep {layout.kept_by_chance:.0%}.",
            f"So few clusters allow a perplexity of {layout.perplexity:.1f} at most."
            * (layout.perplexity < self._state.perplexity),
            feature_table(sets[0], self._state.map_depth).gaps_note(),
        )
        self._redraw()

    def _picture(self) -> MapPicture:
        assert self._result
        layout, sets, state, homes = self._result, self._sets, self._state, self._homes
        marks = {home: set(state.marks(home.title)) for home in sets}
        own = {name: row for row, name in enumerate(layout.names) if homes[row] is state.collection}
        label = (
            state.map_label if state.map_label in sets[0].labels else next(iter(sets[0].labels), "")
        )
        values = [home.labels.get(label, np.full(len(home.cmds), np.nan)) for home in sets]
        return MapPicture(
            layout,
            lambda row: homes[row].cmds[layout.names[row]],
            label,
            np.concatenate(values).astype(np.float64),
            self._view,
            own.get(state.cluster),
            [row for row, name in enumerate(layout.names) if name in marks[homes[row]]],
        )

    def _redraw(self) -> None:
        if self._result:
            picture = self._picture()
            self._pictures.request(lambda: (picture, map_layers(picture)))

    def _paint(self, result: tuple[MapPicture, dict[str, Columns]]) -> None:
        picture, title = result[0], self._card.title
        self._canvas.draw(*result)
        self._card.show_live(self._pane, lambda: plot_map(picture, title), picture.to_frame)
        self._describe(picture)

    def _describe(self, picture: MapPicture) -> None:
        layout, marked = picture.map, [picture.map.names[row] for row in picture.marked]
        self._card.caption.say(
            f"{len(layout.names):,} clusters; {len(picture.arranged[1])} drawn as CMDs, "
            + ("nudged apart." if picture.nudged else "and more as you zoom in.")
        )
        if picture.chosen is not None:
            rows = layout.neighbours[picture.chosen]
            near = {f"To {layout.names[picture.chosen]}": [layout.names[row] for row in rows]}
            near["Distance"] = layout.distances[picture.chosen]
            if picture.label:
                near[symbol(picture.label)] = picture.values[rows]
            self._neighbours.table(near, digits=2)
        self._marked.say(f"Marked, here and in Regression: {listed(marked)}." * bool(marked))
        self._facts.visible, self._unmark.visible = True, bool(marked)

    def _move(self, **changes: Any) -> None:
        self._view = replace(self._view, **changes)
        self._moved.trigger()

    def _tapped(self, event: Tap) -> None:
        if not self._result or (row := self._picture().cluster_at(event.x, event.y)) is None:
            return
        name, home = self._result.names[row], self._homes[row]
        self._state.choose(name, tab="CMD", **{SET: home.title})

    def _lassoed(self, event: SelectionGeometry) -> None:
        if self._result and event.final and event.geometry["type"] == "poly":
            caught = inside(event.geometry["x"], event.geometry["y"], *self._picture().drawn_at.T)
            self._mark(np.flatnonzero(caught))

    def _toggle_mark(self) -> None:
        state = self._state
        state.mark(state.collection.title, sorted({*state.marked} ^ {state.cluster}))

    def _mark(self, rows: Any) -> None:
        if self._result:
            names, homes = self._result.names, self._homes
            with self._state.undoable("Your earlier marks are cleared."):
                for home in self._sets:
                    self._state.mark(home.title, [names[row] for row in rows if homes[row] is home])


def _lay_out(sets: list[Collection], depth: int, *settings: Any) -> ClusterMap:
    own, *guests = (feature_table(collection, depth) for collection in sets)
    return map_clusters(own, *settings, *guests)
