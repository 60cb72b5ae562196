"""A student's answers. They are among the work's selections, so they are saved as it is."""

from dataclasses import dataclass

from explorer.storage.lab import Lab
from explorer.storage.lessons import Lesson
from explorer.storage.project import Values
from explorer.views.state.snapshot import check
from explorer.views.state.workspace import Workspace

_MYSTERY = ("lab", "mystery")


@dataclass(frozen=True)
class Answers:
    """To one lesson. A project file may have put anything in their place."""

    workspace: Workspace
    lesson: Lesson

    def text(self, step: int, kind: str) -> str:
        """`kind` is "prediction", "reply", or "seen" once the step has given its answer."""
        value = self._kept.get(f"{kind} {step}", "")
        return value if isinstance(value, str) else ""

    def recorded(self) -> Values:
        keys = dict.fromkeys(key for step in self.lesson.steps for key in step.record)
        kept = self._kept
        return {key: kept[key] for key in keys if key in kept and not check(key, kept[key])}

    def write(self, step: int, kind: str, text: str) -> None:
        self.record({f"{kind} {step}": text})

    def record(self, values: Values) -> None:
        self.workspace.change(lambda work: work.selecting(("lesson", self.lesson.title), values))

    @property
    def _kept(self) -> Values:
        return self.workspace.work.selections.get(("lesson", self.lesson.title), {})


def mystery_number(workspace: Workspace, lab: Lab) -> int:
    """The visitor's own, handed out on first need."""
    number = workspace.work.selections.get(_MYSTERY, {}).get("number")
    if type(number) is not int or number < 1:
        number = lab.next_mystery()
        workspace.change(lambda work: work.selecting(_MYSTERY, {"number": number}))
    return number
