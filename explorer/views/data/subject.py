"""The files that the reading form is about: those that are waiting, or else the open set's."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import param

from explorer.catalogs.collection import Origin
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.preview import Preview, file_names, preview
from explorer.catalogs.sources import Upload
from explorer.storage.served import origin_of
from explorer.views.data.form import ReadingForm
from explorer.views.data.intake import Intake
from explorer.views.state.jobs import Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.controls import Choice, button
from explorer.views.widgets.layout import column, flowing_row, hidden
from explorer.views.widgets.text import Text, heading

_ALL = ""
_MOST_FILES = 300
_BESIDE = {"sizing_mode": None, "margin": (6, 0, 6, 14)}


@dataclass(frozen=True)
class _Look:
    """`files` maps the key of each file's own options to its full name."""

    origin: Origin
    files: dict[str, str]
    chosen: str
    head: Preview | None


class Subject(param.Parameterized):
    chosen = param.String(
        _ALL, label="These choices are for", doc="A file's own choices count before those for all."
    )

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._intake = state, Intake(state)
        self._about: tuple[object, ...] = ()
        self._origin: Origin | None = None
        self._look: _Look | None = None
        self._form, self._menu = ReadingForm(self._submit), Choice(self.param.chosen, self._request)
        self._menu.widget.param.update(**_BESIDE, width=398)
        self._question, self._title = Text(), Text(margin=(14, 14, 4, 14))
        self._looks = Latest(state.visit, self._show, self._question.error)
        roles = {
            "It holds labels": self._intake.labels,
            "It holds field stars": self._intake.field,
            "It holds abundances": self._intake.abundances,
            "Leave it out": lambda _: None,
        }
        self._roles = column(
            heading("Not a cluster's stars?"),
            flowing_row(
                *(
                    button(text, partial(self._mark, role), "", **_BESIDE)
                    for text, role in roles.items()
                )
            ),
        )
        self._parts = hidden(column(self._title, self._menu.widget, self._roles, self._form.view))
        self.view = column(self._question, self._parts)
        state.follow("Data", ["collection", "question", "reading"], self._refresh)

    def _refresh(self) -> None:
        state, question = self._state, self._state.question
        origin = self._origin = self._visible_origin()
        self._question.say()
        if question:
            still_open = f"Choose below. “{state.collection.title}” is still open."
            self._question.say(question.problem, still_open, kind="error")
        # Beside the button too, as the top of the page may be out of sight.
        is_answer = self._look and origin and self._look.origin.sources == origin.sources
        failure = state.reading.sentences[:1] if state.reading.kind == "error" else ()
        retried = [question.problem] if question and question.options.given() else failure
        self._form.message.say(*(retried if is_answer else ()), kind="warning")
        about = (origin, question and question.file)
        if about != self._about:  # New labels leave the form as it is.
            self._about = about
            if not is_answer:
                self._look, self._parts.visible = None, False
                self._looks.drop()
            if origin:
                self._request(self.chosen if is_answer and not question else None)

    def _visible_origin(self) -> Origin | None:
        state = self._state
        if state.question:
            return Origin(state.question.files, None, state.question.options)
        base = state.launch.served.behind(state.collection)
        if base and base.is_private and not state.is_host:
            return None
        return replace(origin_of(state.collection), labels=None)

    def _request(self, chosen: str | None) -> None:
        question = self._state.question
        self._looks.request(_look_at, self._origin, chosen, question.file if question else None)

    def _show(self, look: _Look) -> None:
        self._look, self.chosen, options = look, look.chosen, look.origin.options
        self._menu.offer({"All the files": _ALL} | {key: key for key in look.files})
        self._menu.widget.visible = len(look.files) > 1
        can_spare = self._state.question or len(look.origin.sources) > 1
        self._roles.visible = bool(can_spare and self._upload())
        name = look.chosen if look.head is None else look.head.title
        automatic = "Whatever you leave blank or automatic is worked out from the file."
        self._title.title(f"How to read {name}", automatic * (look.head is not None))
        own = dict(options.files).get(look.chosen, ReadOptions()) if look.chosen else options
        self._form.show(look.head.rows if look.head else None, own)
        self._parts.visible = True

    def _upload(self) -> Upload | None:
        """The one uploaded file that the form is about."""
        assert self._look
        sources, name = self._look.origin.sources, self._look.files.get(self._look.chosen)
        uploads = (source for source in sources if isinstance(source, Upload))
        return next((u for u in uploads if u.name == name or len(sources) == 1), None)

    def _submit(self, options: ReadOptions) -> None:
        if not self._look:
            return
        if chosen := self._look.chosen:
            general = self._look.origin.options
            options = replace(
                general, files=tuple((dict(general.files) | {chosen: options}).items())
            )
        if self._state.question:
            self._intake.answer(options)
        else:
            self._intake.read_again(self._state.collection.title, options)

    def _mark(self, role: Any) -> None:
        if not (self._look and (file := self._upload())):
            return
        if self._state.question:
            self._intake.leave_out(file)
        else:
            self._intake.read_again(self._state.collection.title, self._look.origin.options, file)
        role(file)
        self._intake.answer()


def _look_at(origin: Origin, chosen: str | None, at_fault: str | None) -> _Look:
    """With no file `chosen`, the one at fault; and failing that, all of them."""
    files = file_names(origin, _MOST_FILES, at_fault)
    is_default = chosen is None
    if chosen is None or chosen not in files:
        faulty = (key for key, name in files.items() if name == at_fault)
        chosen = next(faulty, _ALL) if is_default and len(files) > 1 else _ALL
    head = preview(origin, files.get(chosen))
    # A position means something else in another file, so it is never offered to all by default.
    has_positions = head is not None and any(str(name).startswith("#") for name in head.rows)
    if is_default and not chosen and len(files) > 1 and has_positions:
        chosen = next(iter(files))
        head = preview(origin, files[chosen])
    return _Look(origin, files, chosen, head)
