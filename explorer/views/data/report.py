"""What is open: the columns that were used, and the rows that were dropped and why."""

import pandas as pd

from explorer.catalogs.summary import describe, dropped_rows
from explorer.core.data.bands import BANDS, Axes
from explorer.core.data.collection import Collection
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text

_MOST_ROWS, _MOST_NOTES = 1_000, 30


class Report:
    def __init__(self) -> None:
        self._title, self._summary, self._notes = Text(margin=(14, 14, 4, 14)), Text(), Text()
        self._clusters = Text(styles={"max-height": "15.5rem", "overflow-y": "auto"})
        self.view = column(self._title, self._summary, self._notes, self._clusters)

    def show(self, collection: Collection) -> None:
        entries = collection.entries.values()
        n_stars = sum(entry.n_stars for entry in entries)
        counted = f"{len(entries):,} cluster{'s' * (len(entries) > 1)}, {n_stars:,} stars."
        labels = ", ".join(map(str, collection.labels.columns[:20]))
        self._title.title(
            collection.title, f"{counted} {f'Labels: {labels}.' if labels else 'No labels yet.'}"
        )
        dust = [_dust(axes) for axes in dict.fromkeys(entry.axes for entry in entries)]
        self._summary.say(*describe(collection)[:12], *dust[:4], kind="plain")
        notes, n_more = collection.notes[:_MOST_NOTES], len(collection.notes) - _MOST_NOTES
        self._notes.say(*notes, f"And {n_more:,} more." if n_more > 0 else "", kind="warning")
        self._clusters.table(_cluster_table(collection))


def _dust(axes: Axes) -> str:
    if not axes.reddening:
        return (
            f"The bands of “{axes}” are not known. To redden it, give them or their extinction "
            "coefficients below."
        )
    source = "your coefficients"
    if axes.bands and Axes.from_bands(*axes.bands).reddening == axes.reddening:
        source = "; ".join(dict.fromkeys(BANDS[band].source for band in axes.bands))
    return (
        f"E(B−V) = 1 adds {axes.reddening[0]:.3g} mag to {axes.color_label} and "
        f"{axes.reddening[1]:.3g} mag to {axes.mag_label} ({source})."
    )


def _cluster_table(collection: Collection) -> pd.DataFrame:
    entries = list(collection.entries.values())[:_MOST_ROWS]
    table = pd.DataFrame([(e.title, e.n_stars) for e in entries], columns=["Cluster", "Stars kept"])
    for reason in dropped_rows(entries):
        table[reason.capitalize()] = [e.provenance.dropped.get(reason, 0) for e in entries]
    labels = collection.labels.reindex([entry.name for entry in entries]).iloc[:, :8]
    return pd.concat([table, labels.reset_index(drop=True)], axis=1)
