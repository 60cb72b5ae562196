"""Guided lessons, read from TOML files that a lecturer can copy and change."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.bundled import ASSETS
from explorer.core.errors import InputError

BUNDLED_LESSONS = ASSETS / "lessons"


@dataclass(frozen=True)
class Step:
    """`set` is applied on arrival. After a prediction, the student brings about `then`."""

    text: str
    set: dict[str, Any] = field(default_factory=dict)
    question: str = ""
    choices: list[str] = field(default_factory=list)
    answer: str = ""
    action: str = ""
    then: dict[str, Any] = field(default_factory=dict)
    explanation: str = ""

    def __post_init__(self) -> None:
        texts = (self.text, self.question, self.action, self.explanation, *self.choices)
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("texts and choices go in quotation marks")
        if not isinstance(self.set, dict) or not isinstance(self.then, dict):
            raise ValueError("'set' and 'then' are tables, such as { depth = 2 }")
        if self.question and self.answer not in self.choices:
            raise ValueError(f"the answer {self.answer!r} is not one of the choices")


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[Step, ...]


def read_lessons(folder: Path = BUNDLED_LESSONS) -> list[Lesson]:
    """Every `.toml` file in the folder, in the order of their names."""
    paths = sorted(folder.glob("*.toml"))
    if not paths:
        raise InputError(f"There are no .toml lessons in {folder}.")
    return [_read_lesson(path) for path in paths]


def _read_lesson(path: Path) -> Lesson:
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if not (written.get("title") and written.get("step")):
            raise ValueError("it needs a title and at least one [[step]]")
        return Lesson(str(written["title"]), tuple(Step(**step) for step in written["step"]))
    except (OSError, TypeError, ValueError) as error:
        cause = str(error).replace("Step.__init__()", "a step").rstrip(".")
        raise InputError(f"Cannot read the lesson {path.name}: {cause}.") from error
