"""The Stability tab's linked figures. Each is redrawn only when what it shows has changed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import param
from bokeh.events import Tap

from explorer.core.stability import summary
from explorer.core.stability.captions import CAPTIONS
from explorer.core.stability.results import Results
from explorer.plots.stability import scores, stars
from explorer.views.state.page_state import State
from explorer.views.state.stability_settings import StabilitySettings
from explorer.views.widgets.card import Card
from explorer.views.widgets.controls import Choice
from explorer.views.widgets.layout import column, hidden, wrapping_row
from explorer.views.widgets.text import Text

_CAPTIONS = CAPTIONS | {"moved": ("Stars that change cluster", "Coloured by their new cluster.")}
_CLICKS = {
    "consensus": " Click one to highlight it.",
    "clusters": " Click a row to highlight it.",
    "generalizability": " Click a row for its confusion table.",
    "sweep": " Click a point to see which stars move.",
}
_MOST_MOVES = 8


class Figures(param.Parameterized):
    forest = param.Integer(0, doc="The row of the generalizability table whose confusion is shown.")

    def __init__(self, state: State, settings: StabilitySettings) -> None:
        super().__init__()
        self._state, self._settings = state, settings
        self._results: Results | None = None
        self._slots: dict[int, int] = {}
        self._cards = cards = {
            name: Card(state, *_caption(name), "24rem", "24rem")
            for name in _CAPTIONS.keys() - {"sweep", "choose_k"}
        }
        self._sweeps: dict[str, Card] = {}
        self._sweep_title, self._sweep_row, self._moves = Text(), wrapping_row(), Text()
        self._menus = {name: Choice(settings.param[name]) for name in ("color_by", "x", "y")}
        self._menus |= {name: Choice(settings.param[name]) for name in ("highlight", "point")}
        self.controls = hidden(column(*(menu.widget for menu in self._menus.values())))
        self._moved_row = wrapping_row(
            cards["moved"], column(self._moves, styles={"--basis": "16rem", "padding-top": "1rem"})
        )
        self._held_out_row = wrapping_row(cards["generalizability"], cards["confusion"])
        self._names_row = wrapping_row(cards["known_names"])
        self.view = hidden(
            column(
                wrapping_row(cards["stars"], cards["consensus"]),
                self._sweep_title,
                Text().key(scores.BAND_COLORS),
                self._sweep_row,
                self._moved_row,
                wrapping_row(cards["profiles"], cards["clusters"]),
                self._held_out_row,
                self._names_row,
            )
        )
        settings.param.watch(self._refresh, list(self._menus))
        self.param.watch(self._refresh, "forest")
        state.param.watch(self._refresh, "tab")

    def show(self, results: Results | None) -> None:
        earlier, self._results = self._results, results
        if results is None:
            self.view.visible = self.controls.visible = False
        elif earlier and earlier.labels is not results.labels:
            self._slots = stars.color_slots(results, earlier, self._slots)
        self._refresh()

    def _refresh(self, *_: object) -> None:
        results, settings = self._results, self._settings
        if results is None or self._state.tab != "Stability":
            return
        axes, clusters = stars.axis_names(results), results.clusters["cluster"].tolist()
        look = stars.Look(
            x=settings.x if settings.x in axes else axes[0],
            y=settings.y if settings.y in axes else axes[1],
            color_by=settings.color_by,
            highlight=settings.highlight if settings.highlight in clusters else 0,
            slots=self._slots,
        )
        self._menus["color_by"].offer({o.capitalize(): o for o in settings.param.color_by.objects})
        self._menus["x"].offer({name: name for name in axes}, look.x)
        self._menus["y"].offer({name: name for name in axes}, look.y)
        self._menus["highlight"].offer({"All clusters": 0} | {f"Cluster {c}": c for c in clusters})
        self._menus["point"].offer({"None": ""} | {cut: cut for cut in results.sweep_labels})
        self.view.visible = self.controls.visible = True
        self._refresh_clusters(results, look)
        self._refresh_sweeps(results)
        self._refresh_moves(results, look)
        self._refresh_held_out(results)

    def _refresh_clusters(self, results: Results, look: stars.Look) -> None:
        labels, numbers = results.labels, results.clusters["cluster"].to_numpy()
        ends = results.clusters["n_stars"].cumsum().to_numpy()

        def highlight(row: int) -> None:
            chosen = int(numbers[np.clip(row, 0, len(numbers) - 1)])
            self._settings.highlight = 0 if chosen == self._settings.highlight else chosen

        self._draw(
            "stars",
            (labels, look),
            lambda: stars.star_plane(results, look),
            lambda: pd.concat([labels, results.abundances], axis=1),
        )
        self._draw(
            "consensus",
            (labels, look.highlight),
            lambda: stars.heat_map(results, look),
            lambda: stars.consensus_blocks(results),
            lambda x, y: highlight(int(np.searchsorted(ends, y))),
        )
        self._draw(
            "profiles",
            (labels, look.highlight),
            lambda: stars.profiles(results, look),
            results.profiles,
        )
        self._draw(
            "clusters",
            (results.clusters,),
            lambda: scores.cluster_scores(results),
            lambda: results.clusters,
            lambda x, y: highlight(round(y)),
        )
        self._names_row.visible = bool(results.design.name_column)
        if self._names_row.visible:
            self._draw(
                "known_names",
                (labels,),
                lambda: scores.known_names(results),
                lambda: scores.name_counts(results).reset_index(),
                lambda x, y: highlight(round(x)),
            )

    def _refresh_sweeps(self, results: Results) -> None:
        by_cut = dict(list(results.sweep.groupby("parameter", sort=False)))
        if list(by_cut) != list(self._sweeps):
            for card in self._sweeps.values():
                card.clear()
            self._sweeps = {
                name: Card(self._state, name, "", "18rem", "max(23rem, 40%)") for name in by_cut
            }
        title, about = _caption("sweep")
        self._sweep_title.title(title, about if by_cut else "No cut is swept.")
        for name, rows in by_cut.items():
            self._sweeps[name].caption.say(summary.verdict_sentence(rows), kind="plain")
            self._draw(
                self._sweeps[name],
                (results.labels, rows.to_csv()),
                partial(scores.sweep_curve, results, name),
                rows.copy,
                partial(self._choose_point, rows),
            )

    def _choose_point(self, rows: pd.DataFrame, x: float, y: float) -> None:
        self._settings.point = rows["cut"][(rows["value"] - x).abs().idxmin()]

    def _refresh_moves(self, results: Results, look: stars.Look) -> None:
        cut = self._settings.point
        self._moved_row.visible = cut in results.sweep_labels
        if not self._moved_row.visible:
            return
        moves = results.moves(cut)
        shared = int((results.sweep_labels[cut] > 0).sum())
        self._cards["moved"].retitle(f"At {cut}, {len(moves):,} of {shared:,} stars change cluster")
        flows = moves[["cluster", "new_cluster"]].value_counts().head(_MOST_MOVES).reset_index()
        self._moves.table(flows.set_axis(["From cluster", "To cluster", "Stars"], axis=1))
        self._draw(
            "moved",
            (results.labels, cut, look.x, look.y),
            lambda: stars.moved_stars(results, cut, look),
            lambda: moves,
        )

    def _refresh_held_out(self, results: Results) -> None:
        names = scores.forest_names(results)
        self._held_out_row.visible = bool(names)
        if not names:
            return
        row = int(np.clip(self.forest, 0, len(names) - 1))
        self._cards["generalizability"].caption.say(
            summary.held_out_sentence(results), kind="plain"
        )
        self._cards["confusion"].retitle(f"Confusion table: {names[row]}")
        self._draw(
            "generalizability",
            (results.generalizability,),
            lambda: scores.generalizability(results),
            lambda: results.generalizability,
            lambda x, y: self.param.update(forest=round(y)),
        )
        self._draw(
            "confusion",
            (results.confusion, row),
            lambda: scores.confusion(results, row),
            lambda: results.confusion,
        )

    def _draw(
        self,
        which: str | Card,
        shows: tuple[object, ...],
        figure: Callable[[], Any],
        table: Callable[[], pd.DataFrame],
        on_click: Callable[[float, float], object] | None = None,
    ) -> None:
        """Queue a card, unless it already `shows` these values and these very tables."""
        card = self._cards[which] if isinstance(which, str) else which

        assert self._results
        subject = _subject(self._results)

        def finish(drawn: Any) -> None:
            drawn.name = f"stability.{which if isinstance(which, str) else card.title}"
            if on_click:
                drawn.on_event(Tap, lambda event: on_click(event.x, event.y))
            card.subject = subject.copy
            # A cut's card joins the page only once it has a plot.
            ready = [each for each in self._sweeps.values() if each.showing]
            if ready != self._sweep_row.objects:
                self._sweep_row.objects = ready

        if card.wants(*shows):
            card.show(figure, table(), finish)


def _caption(figure: str) -> tuple[str, str]:
    title, about = _CAPTIONS[figure]
    return title, about + _CLICKS.get(figure, "")


def _subject(results: Results) -> dict[str, object]:
    """What an export is of."""
    method, k = results.options.method, results.options.k
    return {"source": results.source, "method": method, "k": k, "seed": results.seed}
