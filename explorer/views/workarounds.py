"""What makes up for faults of Panel, Bokeh and HoloViews on the server.

`assets/workarounds.js` does so in the page. Each has a test, in a `test_workarounds.py`, that
fails once it can go.
"""

import logging
import warnings
import weakref
from collections.abc import Callable
from contextvars import Context
from typing import Any

import panel as pn
from bokeh.models import Axis, ColorBar, Grid, Legend, Pane, Title, Toolbar
from bokeh.themes import Theme
from panel.io.resources import LOCAL_DIST
from panel.util import edit_readonly
from tornado.websocket import WebSocketClosedError

# Panel abandons the updates on their way to a visitor who leaves, and each is logged as an error.
logging.getLogger("asyncio").addFilter(
    lambda record: not (record.exc_info and record.exc_info[0] is WebSocketClosedError)
)
# A click on a button that came after the page sends the button back whole. Bokeh keeps its own.
warnings.filterwarnings("ignore", "reference already known")


def prepare_document() -> None:
    # Panel starts this endless task on first need, where it would hold that visitor's document.
    Context().run(pn.state._schedule_busy_cleanup)
    # Panel learns this only from sending the HTML. A page that is built for a late websocket would
    # ask Panel's public server for its stylesheets.
    pn.state.curdoc.template_variables["dist_url"] = LOCAL_DIST


def let_go(page: Any) -> None:
    """A page's link to Panel's global `busy` would keep it alive for good."""
    with edit_readonly(page):
        page.busy = False


def report_at_once(widget: Any) -> None:
    """Panel would hold each change back for 50 ms, and tell every page that it is busy."""
    widget._debounce, widget._busy__ignore = 0, ["value", "value_throttled"]


def take_uploads(file_input: Any, handle: Callable[[Any], object]) -> Callable[[Any], object]:
    """The widget checks sizes only in the browser. Returns the way to answer it."""
    file_input._handle_msg = handle
    return file_input._send_msg


def plain(label: str) -> str:
    """A user's text for a widget's label, where `:material/name:` would become an icon."""
    return label.replace(":material/", ":\u200bmaterial/")


def holoviews_pane(figure: Any) -> pn.pane.HoloViews:
    """Any theme but an empty one would be put on the whole document, over the page's own."""
    return pn.pane.HoloViews(
        figure, sizing_mode="stretch_both", linked_axes=False, margin=0, theme=Theme(json={})
    )


def weakly_hooked(figure: Any, hook: Callable[[Any, Any], object]) -> Any:
    """HoloViews stores options globally, where a hook would keep a visitor's data alive."""
    weak = weakref.ref(hook)
    return figure.opts(hooks=[lambda *drawn: (alive := weak()) and alive(*drawn)])


class Island(pn.Column):
    """Keeps a plot out of the page's layout, in which each change would repaint every plot."""

    def _get_objects(self, *arguments: Any) -> tuple[list[Pane], list[Any]]:
        models, reused = super()._get_objects(*arguments)
        for model in models:
            # The page's theme restyles these in the browser, and the server need not hear of it.
            for part in model.select({"type": (Axis, ColorBar, Grid, Legend, Title, Toolbar)}):
                part.syncable = False
        return [Pane(elements=models, styles={"width": "100%", "height": "100%"})], reused

    def _compute_sizing_mode(self, *_: Any) -> dict[str, Any]:
        return {}
