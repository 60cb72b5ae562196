"""The lesson panel: it sets the controls, asks for a prediction, and lets the student check it."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from explorer.core.data.collection import Collection
from explorer.storage.lab import MYSTERY
from explorer.storage.lessons import Step
from explorer.storage.served import origin_of, titled
from explorer.storage.work import free_title
from explorer.storage.writing import csv_text
from explorer.views.lessons.answers import Answers, mystery_number
from explorer.views.lessons.staging import stage_of
from explorer.views.state.jobs import Latest, Settled
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import PARAMETERS
from explorer.views.widgets.controls import Choice, button
from explorer.views.widgets.layout import Part, column, flowing_row
from explorer.views.widgets.text import Text
lazy from explorer.views.lessons.report import save_report


class LessonPanel(Part):
    """While a lesson is on, the visitor's own view waits in their workspace."""

    def __init__(self, state: State) -> None:
        self._state, self._lessons = state, state.launch.lessons
        self._step, self._prediction, self._revealed = Step(""), "", False
        self._place, self._is_staged = (1, 1), False
        menu = Choice(state.param.lesson, lambda lesson: self._go_to(lesson, 1))
        menu.offer({f"{n}. {lesson.title}": n for n, lesson in enumerate(self._lessons, 1)})
        self._progress, self._text, self._question = Text(), Text(), Text()
        self._choices, self._outcome, self._mine, self._problem = column(), Text(), Text(), Text()
        self._reply = column()
        self._do_it = button("Do it for me", self._act, visible=False)
        self._back = button("Back", partial(self._turn, -1))
        self._next = button("Next", partial(self._turn, 1), variant="contained")
        self._cones = Latest(state.visit, self._open_cone, self._problem.error)
        self._settled = Settled(state.visit, self._record)
        quiet: dict[str, Any] = {"variant": "text", "sizing_mode": None, "margin": (0, 8)}
        saves = [button("Save my report", self._save_report, **quiet)]
        if state.is_host:
            saves.append(button("Save the key", self._save_key, "For the lecturer alone.", **quiet))
        self.view = column(
            menu.widget,
            *(self._progress, self._text, self._mine, self._question, self._choices),
            *(self._outcome, self._do_it, self._reply, self._problem),
            pn.Row(self._back, self._next, sizing_mode="stretch_width"),
            flowing_row(*saves),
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

    @property
    def _answers(self) -> Answers:
        return Answers(self._state.workspace, self._lessons[self._place[0] - 1])

    def _turn(self, by: int) -> None:
        self._go_to(self._place[0], self._place[1] + by)

    def _go_to(self, lesson: int, number: int, is_staged: bool = False) -> None:
        self._record()
        self._cones.drop()
        state, lesson = self._state, min(lesson, len(self._lessons))
        steps = self._lessons[lesson - 1].steps
        number = min(max(number, 1), len(steps))
        self._place, self._prediction, self._revealed = (lesson, number), "", False
        self._step = step = steps[number - 1]
        # A link from someone else names a field that this visitor does not have yet.
        has_cone = self._answers.text(number, "cone") == state.collection.title
        self._is_staged = is_staged and (has_cone or not step.cone)
        if step.cone and not self._is_staged:
            lab = state.launch.lab
            mystery = mystery_number(state.workspace, lab) if step.cone == MYSTERY else 0
            self._apply({})
            self._cones.request(lab.collection, step.cone, mystery)
        elif not self._is_staged:
            self._stage()
        self._show_step(len(steps))

    def _open_cone(self, cone: Collection) -> None:
        if not self._state.lesson:  # It was left meanwhile.
            return
        workspace = self._state.workspace
        if same := (now := workspace.work).set_from(origin_of(cone).sources):
            title = same.title
        else:
            title = free_title(cone.title, [*now.sets, *(own.title for own in now.absent)])
            workspace.change(lambda work: work.with_set(titled(cone, title)))
        self._answers.write(self._place[1], "cone", title)
        self._stage(title)

    def _stage(self, cone_title: str = "") -> None:
        recorded = {k: v for k, v in self._answers.recorded().items() if k in self._step.record}
        self._apply(stage_of(self._step, cone_title) | recorded)
        self._is_staged = True

    def _show_step(self, n_steps: int) -> None:
        step, number, answers = self._step, self._place[1], self._answers
        self._progress.say(f"Step {number} of {n_steps}")
        self._text.say(" ".join(step.text.split()), kind="plain")
        mine = ", ".join(f"{PARAMETERS[k].label} {v}" for k, v in answers.recorded().items())
        self._mine.say(
            f"Yours: {mine}." * bool(mine and not step.record and number > 1), kind="info"
        )
        self._question.say(step.question and f"Predict: {step.question}", kind="info")
        self._choices.objects = [button(c, partial(self._predict, c)) for c in step.choices]
        self._reply.objects = [Text().say(step.ask, kind="info"), self._box()] if step.ask else []
        self._outcome.say()
        self._problem.say()
        self._do_it.visible = False
        self._back.disabled, self._next.disabled = number == 1, number == n_steps
        if (earlier := answers.text(number, "prediction")) in step.choices:
            self._predict(earlier)
            if answers.text(number, "seen"):
                self._reveal()

    def _box(self) -> pmui.TextAreaInput:
        """One for each step, so that late keystrokes still go to their own question."""
        answers, number = self._answers, self._place[1]
        box = pmui.TextAreaInput(
            label="Your answer",
            value=answers.text(number, "reply"),
            rows=3,
            max_length=2_000,
            sizing_mode="stretch_width",
            margin=(6, 14),
        )
        box.param.watch(lambda event: answers.write(number, "reply", event.new), "value_input")
        return box

    def _predict(self, choice: str) -> None:
        self._prediction, answers, number = choice, self._answers, self._place[1]
        if not answers.text(number, "seen"):  # Afterwards it is no prediction.
            answers.write(number, "prediction", choice)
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
        if self._step.record:
            self._settled.trigger()
        wanted = {key: value for key, value in self._step.then.items() if key in PARAMETERS}
        if self._prediction and all(_same(self._state.get(k), v) for k, v in wanted.items()):
            self._reveal()

    def _record(self) -> None:
        state, keys = self._state, self._step.record
        # Once the fit has taken the sliders over, they are no longer the student's.
        is_theirs = all(
            state.get(k) == v for k, v in self._step.set.items() if k.endswith("follows")
        )
        if keys and self._is_staged and state.lesson and is_theirs:
            values = {key: state.get(key) for key in keys}
            self._answers.record(
                {k: round(v, 9) if type(v) is float else v for k, v in values.items()}
            )

    def _reveal(self) -> None:
        if not self._revealed:
            self._revealed, self._do_it.visible = True, False
            self._answers.write(self._place[1], "seen", "yes")
            right = self._prediction == self._step.answer
            verdict = "As you predicted." if right else f"The answer: {self._step.answer}."
            self._outcome.say(verdict, self._step.explanation, kind="success" if right else "info")

    def _save_report(self) -> None:
        self._record()
        self._problem.say()
        save_report(self._state, self._problem.error)

    def _save_key(self) -> None:
        self._state.bridge.save("lab-key.csv", csv_text(self._state.launch.lab.key()).encode())


def _same(actual: Any, wanted: Any) -> bool:
    """A slider dragged by hand need only come close."""
    if isinstance(wanted, float) and isinstance(actual, int | float):
        return abs(actual - wanted) <= max(0.01 * abs(wanted), 0.011)
    return bool(actual == wanted)
