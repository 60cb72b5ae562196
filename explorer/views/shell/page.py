"""The page around the tabs. A tab is imported and built when it is first opened."""

import json
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

import panel as pn
import panel_material_ui as pmui

from explorer.bundled import ASSETS
from explorer.views.shell.notices import notices
from explorer.views.state.jobs import figure_pool
from explorer.views.state.page_state import State
from explorer.views.state.settings import TABS
from explorer.views.widgets.controls import button
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text

_TOOLS = {
    "Lessons": "lessons.panel:LessonPanel",
    "Show the code": "shell.script:script_panel",
    "Save or open a project": "shell.project:project_panel",
    "Start afresh": "shell.project:afresh_panel",
}
_PROJECTOR = "Projector mode"
_SCRIPTS = "".join(
    (ASSETS / name).read_text(encoding="utf-8")
    for name in ("workarounds.js", "connection.js", "keyboard.js")
)
_LOOK = json.loads((ASSETS / "look.json").read_text(encoding="utf-8"))


class Dashboard:
    def __init__(self, state: State) -> None:
        self.state = state
        self._views: dict[str, Any] = {}
        self._tool, self._shown = "", state.tab
        self._tabs = pmui.TabMenu(
            items=[{"label": tab} for tab in TABS],
            active=TABS.index(state.tab),
            variant="scrollable",
            sx=_LOOK["tabs"],
            sizing_mode="stretch_width",
            margin=(0, 0, 0, 20),
        )
        # A plot that has left the page is deaf when it returns, so a hidden tab stays in it.
        self._bodies = {tab: column(visible=False) for tab in TABS}
        self._controls, self._tools = column(), pn.Row(margin=0, align="center")
        pn.state.curdoc.template_variables["scripts"] = _SCRIPTS
        self.page = pmui.Page(
            title="CMD Explorer",
            favicon=ASSETS / "logo.svg",
            logo=ASSETS / "logo.svg",
            site_url="",
            template=ASSETS / "page.html",
            header=[self._tabs, self._tools],
            busy_indicator=None,
            sidebar=[self._controls],
            sidebar_resizable=False,
            sidebar_variant="persistent",  # On a phone, look.json puts it below the plots.
            main=[column(notices(state), *self._bodies.values())],
            theme_config={mode: _LOOK[mode] | _LOOK["both"] for mode in ("light", "dark")},
            sx=_LOOK["page"],
        )
        self._tabs.param.watch(self._chosen, "active")
        self.page.param.watch(lambda event: state.param.update(dark=event.new), "dark_theme")
        state.param.watch(self._show_tab, "tab")
        state.param.watch(self._show_lesson, "lesson")
        state.param.watch(self._restyle, ["dark", "projector"])
        state.bridge.param.watch(self._restyle, "is_narrow")
        self.page.param.watch(self._restyle, "contextbar_open")
        self._restyle()
        self._show_tab()
        state.visit.post(self._show_tools)
        state.visit.post(state.visit.later, _warm_up, 1500)

    def _chosen(self, event: Any) -> None:
        # A widget reports on the event loop, where building a tab would hold up everyone.
        if (tab := TABS[event.new]) != self._shown:
            self._shown = tab
            self.state.visit.post(lambda: self.state.param.update(tab=self._shown))

    def _show_tools(self) -> None:
        lessons = button("Lessons", partial(self._use, "Lessons"), **_LOOK["header_button"])
        others = pmui.MenuButton(
            label="Tools",
            items=[{"label": label} for label in (_PROJECTOR, *list(_TOOLS)[1:])],
            on_click=lambda item: self._use(item["label"]),
            **_LOOK["header_button"],
        )
        self._tools.objects = [lessons, others, self.state.bridge]
        if self.state.lesson:
            self._use("Lessons")

    def _show_lesson(self, event: Any) -> None:
        if not event.new and self._tool == "Lessons":
            self._close_tool()

    def _close_tool(self) -> None:
        self.page.param.update(contextbar_open=False, contextbar=[])

    def _show_tab(self, *_: object) -> None:
        self._shown = self.state.tab
        self._tabs.active = TABS.index(self._shown)
        for tab, body in self._bodies.items():
            body.visible = tab == self.state.tab
            if body.visible and not body.objects:
                body.objects = [self._view(tab)]
        # Widgets are the slowest part of a page to make, so the plots do not wait for them.
        self.state.visit.post(self._show_controls)

    def _show_controls(self) -> None:
        self._controls.objects = [self._view(self.state.tab).controls]

    def _view(self, label: str) -> Any:
        if label not in self._views:
            self._views[label] = _maker(label)(self.state)
        return self._views[label]

    def _use(self, tool: str) -> None:
        if tool == _PROJECTOR:
            self.state.projector = not self.state.projector
        else:
            self._tool = tool
            close = button("Close", self._close_tool, variant="text", sizing_mode=None, margin=0)
            top = pn.Row(Text().title(tool), close, sizing_mode="stretch_width")
            panel = column(top, self._view(tool), margin=(10, 0))
            if tool == "Lessons":
                self._view(tool).begin()
            # Only now: an empty persistent bar would push the page past the window's edge.
            self.page.param.update(
                contextbar_variant="persistent", contextbar=[panel], contextbar_open=True
            )
            self._restyle()

    def _restyle(self, *_: object) -> None:
        state, page = self.state, self.page
        # With a panel on each side of a small screen, the largest type leaves the plots no room.
        is_crowded = page.contextbar_open and state.bridge.is_narrow
        state.bridge.type_size = (17 if is_crowded else 22) if state.projector else 0
        width = 380 if state.bridge.type_size == 22 else 290
        tool_width = width + (230 if self._tool == "Show the code" else 20)
        page.param.update(dark_theme=state.dark, sidebar_width=width, contextbar_width=tool_width)


def _maker(label: str) -> Any:
    name = _TOOLS.get(label, f"{label.lower()}.tab:{label.title()}View")
    return resolve_name(f"explorer.views.{name}")


@cache
def _warm_up() -> None:
    """Once the first page is up, import what the other tabs and the first export would wait for."""
    for tab in TABS:
        figure_pool().submit(_maker, tab)
    figure_pool().submit(resolve_name, "explorer.plots.export")
