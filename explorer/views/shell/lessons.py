"""The lesson panel: it sets the controls, asks for a prediction, and lets the student check it."""

from functools import partial
from typing import Any

import panel as pn
import param
from panel.viewable import Viewer

from explorer.catalogs.lessons import Step, read_lessons
from explorer.catalogs.samples import sample_collection
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import defaults, restore, value_of, watch_all
from explorer.views.widgets.parts import Choice, Text, button, column

# A step starts from the defaults, but leaves these as the visitor had them.
_UNTOUCHED = ("tab", "dark", "projector", "cluster", "stability.")


class LessonPanel(Viewer):
    lesson = param.Integer(0, label="Lesson", doc="Each takes a few minutes.")

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._lessons = state.launch.lessons or read_lessons()
        self._position, self._prediction, self._revealed = 0, "", False
        menu = Choice(self.param.lesson)
        menu.offer({f"{n + 1}. {lesson.title}": n for n, lesson in enumerate(self._lessons)})
        self._progress, self._text, self._question = Text(), Text(), Text()
        self._choices, self._outcome = column(), Text()
        self._do_it = button("Do it for me", self._act, "", visible=False)
        self._back = button("Back", partial(self._turn, -1), "")
        self._next = button("Next", partial(self._turn, 1), "", variant="contained")
        self._layout = column(
            menu.widget,
            self._progress,
            self._text,
            self._question,
            self._choices,
            self._outcome,
            self._do_it,
            pn.Row(self._back, self._next, sizing_mode="stretch_width"),
        )
        self.param.watch(lambda _: self._go_to(0), "lesson")
        watch_all(state, self._check)
        self._go_to(0)

    @property
    def _step(self) -> Step:
        return self._lessons[self.lesson].steps[self._position]

    def _turn(self, by: int) -> None:
        self._go_to(self._position + by)

    def _go_to(self, position: int) -> None:
        steps = self._lessons[self.lesson].steps
        self._position = min(max(position, 0), len(steps) - 1)
        self._prediction, self._revealed, step = "", False, self._step
        stage = {"set": sample_collection().title, "cluster": "NGC 104"}
        if "set" in step.set:  # the lecturer's own set
            stage = {}
        self._apply(defaults(*_UNTOUCHED) | stage | step.set)
        self._progress.say(f"Step {self._position + 1} of {len(steps)}")
        self._text.say(step.text, kind="plain")
        self._question.say(step.question and f"Predict: {step.question}", kind="info")
        self._choices.objects = [button(c, partial(self._predict, c), "") for c in step.choices]
        self._outcome.say()
        self._do_it.visible = False
        self._back.disabled = self._position == 0
        self._next.disabled = self._position == len(steps) - 1

    def _predict(self, choice: str) -> None:
        self._prediction = choice
        for option, widget in zip(self._step.choices, self._choices, strict=True):
            widget.variant = "contained" if option == choice else "outlined"
        self._outcome.say(self._step.action, kind="warning")
        self._do_it.visible, self._revealed = True, False
        self._check()

    def _act(self) -> None:
        self._apply(self._step.then)
        self._reveal()

    def _apply(self, values: dict[str, Any]) -> None:
        for problem in restore(self._state, values):
            self._state.notify(f"In this lesson: {problem}")

    def _check(self, *_: object) -> None:
        wanted = {key: value for key, value in self._step.then.items() if key in defaults()}
        if self._prediction and all(_same(value_of(self._state, k), v) for k, v in wanted.items()):
            self._reveal()

    def _reveal(self) -> None:
        if not self._revealed:
            self._revealed, self._do_it.visible = True, False
            right = self._prediction == self._step.answer
            verdict = "As you predicted." if right else f"The answer: {self._step.answer}."
            self._outcome.say(verdict, self._step.explanation, kind="success" if right else "info")

    def __panel__(self) -> pn.Column:
        return self._layout


def _same(actual: Any, wanted: Any) -> bool:
    """A slider dragged by hand need only come close."""
    if isinstance(wanted, float) and isinstance(actual, int | float):
        return abs(actual - wanted) <= max(0.01 * abs(wanted), 0.011)
    return bool(actual == wanted)
