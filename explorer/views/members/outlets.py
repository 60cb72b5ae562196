"""The ways out for the members: to the other tabs, to a file, and to and from TOPCAT."""

from collections.abc import Callable
from functools import partial

from explorer.views.members.search import Search
from explorer.views.members.sets import use_members
from explorer.views.members.topcat import Topcat
from explorer.views.state.jobs import Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.card import file_stem, table_bytes
from explorer.views.widgets.controls import Choice, button
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text, heading

_COLUMNS = "with its ID, all its columns and its probability"


class Outlets:
    """Each acts on the search that is on show."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._found: Search | None = None
        self._in_use, self._saving = Text(), Text()
        self._use = button(
            "Use these members",
            self._with_search(self._use_members),
            "Open them as a set for every other tab. The rest become its contaminants.",
            variant="contained",
        )
        save = button(
            "Save the members", self._with_search(self._save), f"Each above the cut, {_COLUMNS}."
        )
        save_all = button(
            "Save every star",
            self._with_search(partial(self._save, every=True)),
            f"Each {_COLUMNS}.",
        )
        self._need_members = [self._use, save]
        self.using = column(self._use, self._in_use)
        formats = Choice(state.param.stars_format).widget
        self.saving = column(heading("Saving stars"), formats, save, save_all, self._saving)
        self.topcat = column()
        if state.is_host:  # The hub is on the server's machine, and hands over its files.
            topcat = Topcat(state)
            send = button("Send the members", self._with_search(topcat.send), "Over SAMP.")
            self._need_members.append(send)
            self.topcat = column(heading("TOPCAT"), send, topcat)

    def show(self, found: Search | None) -> None:
        state, self._found = self._state, found
        has_members = bool(found and (found.probability > state.cut()).any())
        for each in self._need_members:
            each.disabled = not has_members
        self._in_use.say()
        if found and (recipe := state.workspace.work.recipe(state.collection.title)):
            is_same = recipe == found.recipe | {"members_choice": found.members.chosen + 1}
            is_same &= state.cmd.provenance.membership_cut == state.cut()
            which = "these members" if is_same else "an earlier choice"
            sentence = f"The other tabs show {which}: {len(state.cmd):,} stars with colours."
            self._in_use.say(sentence, kind="success" if is_same else "info")

    def _with_search(self, action: Callable[[Search, float], object]) -> Callable[[], object]:
        return lambda: self._found and action(self._found, self._state.cut())

    def _use_members(self, found: Search, cut: float) -> None:
        self._state.read("Opening the members…", partial(use_members, found, cut))

    def _save(self, found: Search, cut: float, every: bool = False) -> None:
        state, ending = self._state, self._state.stars_format
        name = f"{file_stem(found.cone.title)}-{'membership' if every else 'members'}.{ending}"
        writing = Latest(state.visit, partial(state.bridge.save, name), self._saving.error)
        units = found.members.table.units
        writing.request(lambda: table_bytes(ending, found.rows(None if every else cut), units))
