"""Starting one visitor's page."""

from contextvars import Context
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import panel as pn

from explorer.catalogs.samples import sample_collection
from explorer.storage.lessons import read_lessons
from explorer.storage.served import Served
from explorer.storage.workspaces import KEPT_DAYS, WorkspaceFolder
from explorer.views import workarounds
from explorer.views.shell.gate import OWN_MACHINE_ONLY, Visitor, is_local
from explorer.views.shell.links import arrive, follow_link, keep_address
from explorer.views.shell.page import Dashboard
from explorer.views.state.page_state import Launch, State
from explorer.views.state.workspaces import Workspaces


def new_page(launch: Launch, workspaces: Workspaces, visitor: Visitor | None = None) -> Any:
    """The dashboard of the visitor whom the gate has just admitted."""
    request = pn.state.curdoc.session_context.request
    visitor = visitor or request.visitor
    # On a slow link the page is built again for its websocket, which the gate has not prepared.
    # On a busy server, the workspace that it did prepare may have been let go since.
    arrival = getattr(request, "arrival", None)
    if not arrival or arrival.workspace is not workspaces.get(visitor.key):
        query = request.query if arrival else pn.state.location.search
        arrival = arrive(workspaces, visitor.key, query, visitor.is_host)
    workarounds.prepare_document()
    pn.config.respect_explicit_sizing = True
    # Bokeh would reconnect to a page that has missed changes. `connection.js` loads a whole one.
    pn.state.curdoc.config.update(reconnect_session=False, notify_connection_status=False)
    state = State(launch, arrival.workspace, visitor.is_host)
    follow_link(state, arrival)
    keep_address(state, workspaces)
    if not hasattr(request, "visitor"):  # No gate has set the cookie, so the page must.
        life = KEPT_DAYS * 86_400
        state.bridge.cookie = f"{visitor.cookie}={visitor.key}; max-age={life}; SameSite=Lax"
    return Dashboard(state).page


def ungated_page() -> Any:
    """For `panel serve`: the dashboard on the samples, for its own machine only."""
    request = pn.state.curdoc.session_context.request
    if not is_local(request):
        return pn.pane.Str(OWN_MACHINE_ONLY)
    workspaces = _sample_workspaces()
    visitor = Visitor.of(request.cookies, urlsplit(f"//{request.host}").port, is_host=True)
    return new_page(Launch(workspaces.served, lessons=read_lessons()), workspaces, visitor)


@cache
def _sample_workspaces() -> Workspaces:
    # In a new context, so that its timers do not hold the first visitor's page.
    return Context().run(Workspaces, Served([sample_collection()]), WorkspaceFolder())
