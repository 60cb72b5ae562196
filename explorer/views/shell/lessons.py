"""The lesson panel: it sets the controls, asks for a prediction, and lets the student check it."""

from functools import partial
from typing import Any

import panel as pn

from explorer.catalogs.samples import sample_collection
from explorer.storage.lessons import Step
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import PARAMETERS, defaults
from explorer.views.widgets.controls import Choice, button
from explorer.views.widgets.layout import Part, column
from explorer.views.widgets.text import Text

# A step starts from the defaults, but leaves these as the visitor had them.
_UNTOUCHED = ("tab", "dark", "projector", "cluster", "stability.", "lesson", "step")


class LessonPanel(Part):
    """While a lesson is on, the visitor's own view waits in their workspace."""

    def __init__(self, state: State) -> None:
        self._state, self._lessons = state, state.launch.lessons
        self._step, self._prediction, self._revealed = Step(""), "", False
        self._place = (1, 1)
        menu = Choice(state.param.lesson, lambda lesson: self._go_to(lesson, 1))
        menu.offer({f"{n}. {lesson.title}": n for n, lesson in enumerate(self._lessons, 1)})
        self._progress, self._text, self._question = Text(), Text(), Text()
        self._choices, self._outcome = column(), Text()
        self._do_it = button("Do it for me", self._act, visible=False)
        self._back = button("Back", partial(self._turn, -1))
        self._next = button("Next", partial(self._turn, 1), variant="contained")
        self.view = column(
            menu.widget,
            self._progress,
            self._text,
            self._question,
            self._choices,
            self._outcome,
            self._do_it,
            pn.Row(self._back, self._next, sizing_mode="stretch_width"),
        )
        state.watch(self._check)

    def begin(self) -> None:
        """Go on with the lesson that the page is in, or else with the one that it last left."""
        state = self._state
        if state.lesson:
            self._go_to(state.lesson, state.step, is_staged=True)
        else:
            state.save_view()
            self._go_to(*self._place)

    def _turn(self, by: int) -> None:
        self._go_to(self._place[0], self._place[1] + by)

    def _go_to(self, lesson: int, number: int, is_staged: bool = False) -> None:
        lesson = min(lesson, len(self._lessons))
        steps = self._lessons[lesson - 1].steps
        number = min(max(number, 1), len(steps))
        self._place, self._prediction, self._revealed = (lesson, number), "", False
        self._step = step = steps[number - 1]
        if not is_staged:
            stage = {"set": sample_collection().title, "cluster": "NGC 104"}
            if "set" in step.set:  # the lecturer's own set
                stage = {}
            self._apply(defaults(*_UNTOUCHED) | stage | step.set)
        self._progress.say(f"Step {number} of {len(steps)}")
        self._text.say(step.text, kind="plain")
        self._question.say(step.question and f"Predict: {step.question}", kind="info")
        self._choices.objects = [button(c, partial(self._predict, c)) for c in step.choices]
        self._outcome.say()
        self._do_it.visible = False
        self._back.disabled = number == 1
        self._next.disabled = number == len(steps)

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
        place = dict(zip(("lesson", "step"), self._place, strict=True))
        for problem in self._state.restore(values | place):
            self._state.notify(f"In this lesson: {problem}")

    def _check(self, *_: object) -> None:
        wanted = {key: value for key, value in self._step.then.items() if key in PARAMETERS}
        if self._prediction and all(_same(self._state.get(k), v) for k, v in wanted.items()):
            self._reveal()

    def _reveal(self) -> None:
        if not self._revealed:
            self._revealed, self._do_it.visible = True, False
            right = self._prediction == self._step.answer
            verdict = "As you predicted." if right else f"The answer: {self._step.answer}."
            self._outcome.say(verdict, self._step.explanation, kind="success" if right else "info")


def _same(actual: Any, wanted: Any) -> bool:
    """A slider dragged by hand need only come close."""
    if isinstance(wanted, float) and isinstance(actual, int | float):
        return abs(actual - wanted) <= max(0.01 * abs(wanted), 0.011)
    return bool(actual == wanted)
