"""Starting one visitor's page."""

from ipaddress import ip_address
from typing import Any

import panel as pn

from explorer.catalogs.samples import sample_collection
from explorer.views.page import Dashboard
from explorer.views.state import Launch, State


def new_page(launch: Launch | None = None) -> Any:
    """The dashboard, or a refusal if the visitor is on another machine and sharing is off."""
    launch = launch or Launch([sample_collection()])
    on_host = is_loopback(pn.state.curdoc.session_context.request.remote_ip)
    if not (on_host or launch.shared):
        return pn.pane.Str(
            "This CMD Explorer serves its own machine only. Its host can share it with "
            "`cmd-explorer --share`."
        )
    pn.config.respect_explicit_sizing = True
    return Dashboard(State(launch, on_host)).page


def is_loopback(address: str) -> bool:
    parsed = ip_address(address)
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback
