"""The column beside the plots: what was found, and how little the cut moves the splits."""

import math

import numpy as np

from explorer.core.membership.search import Group
from explorer.plots.live.members import COLORS
from explorer.plots.members import loosening_figure
from explorer.views.members.search import Box, Search
from explorer.views.state.page_state import State
from explorer.views.widgets.card import Card
from explorer.views.widgets.layout import Part, column
from explorer.views.widgets.text import Text

_SHIFTS = (
    "The shift is from the CMD's dashed splits, which count each star by its probability. In the "
    "shaded band it is less than chance gives. A strict cut loses faint members."
)


class MemberFacts(Part):
    def __init__(self, state: State) -> None:
        self._verdict, self._figures, self._notes = Text(), Text(), Text()
        self._card = Card(state, "As the cut loosens", "", "max(12rem, 50vh - 15rem)")
        self._drawn: Search | None = None
        self.view = column(
            Text().key(COLORS),
            self._verdict,
            self._figures,
            self._notes,
            self._card,
            styles={"flex": "0.001 1 max(20rem, 25%)", "padding-top": "0.5rem"},
        )

    def describe(self, found: Search, cut: float, box: Box | None) -> None:
        fitted, is_member = found.fitted, found.probability > cut
        rows = {"Members": f"{is_member.sum():,}"}
        if fitted.found:
            doubts = 1 - fitted.probability[fitted.has_astrometry][is_member]
            rows["Expected interlopers"] = f"{doubts.sum():,.0f}"
            rows |= _measurements(fitted.clusters[fitted.chosen], "Parallax" in found.views)
        self._figures.table(
            {f"Above {cut:g}": list(rows), "": [v.replace("-", "−") for v in rows.values()]}
        )
        if not (fitted.found or is_member.any()):
            self._figures.say()
        self._verdict.say(_verdict(found), kind="info" if fitted.found else "warning")
        boxed = found.within(box) if box else np.zeros_like(is_member)
        self._notes.say(
            f"The box highlights {boxed.sum():,} stars, of which {(boxed & is_member).sum():,} "
            "are members." * bool(box),
            _by_hand(found, cut),
            *fitted.notes,
        )
        if found is not self._drawn:
            self._drawn = found
            self._draw_shifts(found)

    def _draw_shifts(self, found: Search) -> None:
        # With no cluster, or one picked by a lasso, no star is in doubt and the cut does nothing.
        self._card.view.visible = bool((found.probability % 1).any())
        if isinstance(found.shifts, str):
            self._card.clear(found.shifts, "help")
            return
        shifts = found.shifts
        cut, n_stars, n_interlopers = shifts.iloc[-1, :3]

        def name(_: object) -> None:
            self._card.subject = {"cluster": found.cone.title}.copy
            self._card.caption.say(
                f"At {cut:g}, about {n_interlopers / n_stars:.0%} of the CMD's {n_stars:,.0f} "
                f"stars are interlopers. {_SHIFTS}"
            )

        self._card.show(lambda: loosening_figure(shifts), shifts, name)


def _verdict(found: Search) -> str:
    clusters, near = found.fitted.clusters, found.recipe["members_near"]
    if len(clusters) > 1:
        return f"This field has {len(clusters)} clusters. “Which cluster” chooses among them."
    if clusters:
        return ""
    if near:
        return f"No cluster moves at ({near[0]:g}, {near[1]:g}) mas/yr. Try “Search everywhere”."
    return (
        f"No cluster here. Of {len(found.probability):,} stars, no group moves and lies together. "
        "If you see a clump in the motions, click it or lasso it."
    )


def _measurements(group: Group, has_parallax: bool) -> dict[str, str]:
    ra_error = group.centre_error / math.cos(math.radians(group.dec))
    rows = {
        "RA (deg)": f"{group.ra:.4f} ± {ra_error:.4f}",
        "Dec (deg)": f"{group.dec:.4f} ± {group.centre_error:.4f}",
        "Half lie within (′)": f"{60 * group.radius:.2f} ± {60 * group.radius_error:.2f}",
        "pmra (mas/yr)": f"{group.pmra:.2f} ± {group.pmra_error:.2f}",
        "pmdec (mas/yr)": f"{group.pmdec:.2f} ± {group.pmdec_error:.2f}",
    }
    depth = {"Parallax (mas)": f"{group.parallax:.3f} ± {group.parallax_error:.3f}"}
    return rows | depth if has_parallax else rows


def _by_hand(found: Search, cut: float) -> str:
    values = found.members.astrometry.values[found.probability > cut]
    if not (found.recipe["members_lassos"] and len(values)):
        return ""
    pmra, pmdec, _ = np.median(values, axis=0)
    sentence = f"Your lassos chose these stars, whose median motion is ({pmra:.2f}, {pmdec:.2f})."
    return sentence + " The other figures are the search's." * found.fitted.found
