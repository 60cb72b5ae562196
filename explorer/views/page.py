"""The page around the tabs. A tab is imported and built when it is first opened."""

from importlib import import_module
from typing import Any

import panel_material_ui as pmui

from explorer.bundled import ASSETS
from explorer.views.parts import Text, button, column
from explorer.views.settings import TABS
from explorer.views.state import State

_VIEWS = {
    "CMD": ("cmd", "CmdView"),
    "Robustness": ("robustness", "RobustnessView"),
    "Map": ("map", "MapView"),
    "Regression": ("regression", "RegressionView"),
    "Stability": ("stability", "StabilityView"),
    "Data": ("data", "DataView"),
}
_THEME = {
    "light": {"palette": {"primary": {"main": "#1f5f99"}}},
    "dark": {"palette": {"primary": {"main": "#7db8ea"}}},
}
_HEADER = "#16283f"
_PAGE_STYLE = {
    "& .header": {"backgroundColor": _HEADER, "backgroundImage": "none", "boxShadow": "none"},
    "& .title": {"fontSize": "1.2rem", "fontWeight": 700, "whiteSpace": "nowrap"},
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
        self._tabs = pmui.TabMenu(
            items=[{"label": tab} for tab in TABS],
            active=TABS.index(state.tab),
            variant="scrollable",
            sx=_TAB_STYLE,
            sizing_mode="stretch_width",
            margin=(0, 0, 0, 20),
        )
        self._controls, self._body = column(), column()
        self._notices = Text()
        self._notice_box = column(
            self._notices,
            button("Dismiss", lambda: state.param.update(notices=[]), "", sizing_mode=None),
        )
        self.page = pmui.Page(
            title="CMD Explorer",
            favicon=ASSETS / "logo.svg",
            logo=ASSETS / "logo.svg",
            site_url="",
            header=[self._tabs, state.bridge],
            sidebar=[self._controls],
            main=[column(self._notice_box, self._body)],
            sidebar_width=290,
            dark_theme=state.dark,
            theme_config=_THEME,
            sx=_PAGE_STYLE,
        )
        self._tabs.param.watch(lambda event: state.param.update(tab=TABS[event.new]), "active")
        self.page.param.watch(lambda event: state.param.update(dark=event.new), "dark_theme")
        state.param.watch(self._show_tab, "tab")
        state.param.watch(self._show_notices, "notices")
        state.param.watch(self._restyle, ["dark", "projector"])
        self._show_tab()
        self._show_notices()
        self._restyle()

    def _show_tab(self, *_: object) -> None:
        tab = self.state.tab
        if tab not in self._views:
            module, name = _VIEWS[tab]
            self._views[tab] = getattr(import_module(f"explorer.views.{module}"), name)(self.state)
        self._tabs.active = TABS.index(tab)
        self._controls.objects = [self._views[tab].controls]
        self._body.objects = [self._views[tab]]

    def _show_notices(self, *_: object) -> None:
        self._notices.say(*self.state.notices, kind="warning")
        self._notice_box.visible = bool(self.state.notices)

    def _restyle(self, *_: object) -> None:
        width = 380 if self.state.projector else 290
        self.page.param.update(dark_theme=self.state.dark, sidebar_width=width)
