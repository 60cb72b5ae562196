"""The page around the tabs. A tab is imported and built when it is first opened."""

from functools import partial
from importlib import import_module
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.util import edit_readonly

from explorer.bundled import ASSETS
from explorer.views.shell.notices import Notices
from explorer.views.state.page_state import State
from explorer.views.state.settings import TABS
from explorer.views.widgets.controls import button
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text

_VIEWS = {
    "CMD": ("cmd.tab", "CmdView"),
    "Robustness": ("robustness.tab", "RobustnessView"),
    "Map": ("map.tab", "MapView"),
    "Regression": ("regression.tab", "RegressionView"),
    "Stability": ("stability.tab", "StabilityView"),
    "Data": ("data.tab", "DataView"),
}
_PANELS = {
    "Lessons": ("shell.lessons", "LessonPanel"),
    "Show the code": ("shell.script", "ScriptPanel"),
    "Save or open a project": ("shell.project", "ProjectPanel"),
    "Start afresh": ("shell.project", "AfreshPanel"),
}
_SCRIPTS = "".join(
    (ASSETS / name).read_text(encoding="utf-8") for name in ("workarounds.js", "connection.js")
)
_PROJECTOR = "Projector mode"
_THEME = {
    "light": {"palette": {"primary": {"main": "#1f5f99"}}},
    "dark": {"palette": {"primary": {"main": "#7db8ea"}}},
}
_HEADER = "#16283f"
_PAGE_STYLE = {
    "& .header": {"backgroundColor": _HEADER, "backgroundImage": "none", "boxShadow": "none"},
    "& .header .MuiIconButton-root": {"color": "#fff"},
    "& .title": {
        "fontSize": "1.2rem",
        "fontWeight": 700,
        "whiteSpace": "nowrap",
        "display": {"xs": "none", "lg": "block"},
    },
}
_HEADER_BUTTON = {
    "variant": "text",
    "sx": {"color": "#fff", "textTransform": "none", "fontSize": "0.875rem"},
    "sizing_mode": None,
    "margin": 0,
    "align": "center",
}
_TAB_STYLE = {
    "& .MuiTab-root": {"color": "#c9d6e6", "textTransform": "none", "minWidth": 0},
    "& .MuiTab-root.Mui-selected": {"color": "#fff", "fontWeight": 700},
    "& .MuiTabs-indicator": {"backgroundColor": "#e69f00", "height": 3},
    "& .MuiTabs-scrollButtons": {"color": "#fff"},
}


class Dashboard:
    def __init__(self, state: State) -> None:
        self.state = state
        self._views: dict[str, Any] = {}
        self._tool = ""
        self._tabs = pmui.TabMenu(
            items=[{"label": tab} for tab in TABS],
            active=TABS.index(state.tab),
            variant="scrollable",
            sx=_TAB_STYLE,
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
            main=[column(Notices(state).view, *self._bodies.values())],
            sidebar_width=290,
            dark_theme=state.dark,
            theme_config=_THEME,
            sx=_PAGE_STYLE,
        )
        with edit_readonly(self.page):
            self.page.busy = False  # Its link to Panel's global state would keep the page alive.
        self._tabs.param.watch(lambda event: state.param.update(tab=TABS[event.new]), "active")
        self.page.param.watch(lambda event: state.param.update(dark=event.new), "dark_theme")
        state.param.watch(self._show_tab, "tab")
        state.param.watch(self._show_lesson, "lesson")
        state.param.watch(self._restyle, ["dark", "projector"])
        self._show_tab()
        self._restyle()
        state.visit.post(self._show_tools)

    def _show_tools(self) -> None:
        lessons = button("Lessons", partial(self._use, "Lessons"), "", **_HEADER_BUTTON)
        others = pmui.MenuButton(
            label="Tools",
            items=[{"label": label} for label in (_PROJECTOR, *list(_PANELS)[1:])],
            on_click=lambda item: self._use(item["label"]),
            **_HEADER_BUTTON,
        )
        self._tools.objects = [lessons, others, self.state.bridge]
        if self.state.lesson:
            self._use("Lessons")

    def _show_lesson(self, event: Any) -> None:
        if not event.new and self._tool == "Lessons":
            self.page.param.update(contextbar_open=False, contextbar=[])

    def _show_tab(self, *_: object) -> None:
        self._tabs.active = TABS.index(self.state.tab)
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
            module, name = (_VIEWS | _PANELS)[label]
            self._views[label] = getattr(import_module(f"explorer.views.{module}"), name)(
                self.state
            )
        return self._views[label]

    def _use(self, tool: str) -> None:
        if tool == _PROJECTOR:
            self.state.projector = not self.state.projector
        else:
            self._tool = tool
            panel = column(Text().title(tool), self._view(tool), margin=(10, 0))
            if tool == "Lessons":
                self._view(tool).begin()
            width = self.page.sidebar_width + (230 if tool == "Show the code" else 30)
            # Only now: an empty persistent bar would push the page past the window's edge.
            self.page.param.update(
                contextbar_variant="persistent",
                contextbar=[panel],
                contextbar_open=True,
                contextbar_width=width,
            )

    def _restyle(self, *_: object) -> None:
        width = 380 if self.state.projector else 290
        self.page.param.update(
            dark_theme=self.state.dark, sidebar_width=width, contextbar_width=width + 30
        )
