"""Columns and rows that fill the page's width."""

from typing import Any

import panel as pn


class Part:
    """Stands for its `view` wherever Panel takes a component."""

    view: pn.viewable.Viewable

    def __panel__(self) -> pn.viewable.Viewable:
        return self.view


def column(*objects: object, **params: Any) -> pn.Column:
    return pn.Column(*objects, **{"sizing_mode": "stretch_width", "margin": 0} | params)


def wrapping_row(*objects: object, **params: Any) -> pn.Row:
    """Items side by side, which wrap when the page is too narrow for their `--basis` styles."""
    sharing = (
        ":host { flex-wrap: wrap; } :host > * { flex: 1 1 var(--basis, 20rem); min-width: 0; }"
    )
    defaults = {"sizing_mode": "stretch_width", "margin": 0, "stylesheets": [sharing]}
    return pn.Row(*objects, **defaults | params)


def flowing_row(*objects: object) -> pn.FlexBox:
    """Items at their own widths, which go on in the next line."""
    return pn.FlexBox(*objects, align_items="center", sizing_mode="stretch_width")


def hidden[Layout: pn.layout.ListPanel](layout: Layout) -> Layout:
    """Its items are sent to the page when it is first made visible, so nothing waits for them."""
    items = list(layout.objects)
    layout.param.update(visible=False, objects=[])

    def fill(_: object) -> None:
        layout.param.unwatch(watcher)
        layout.objects = items

    watcher = layout.param.watch(fill, "visible")
    return layout
