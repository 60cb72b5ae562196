"""Guided lessons, read from TOML files that a lecturer can copy and change."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.bundled import ASSETS
from explorer.core.errors import InputError

BUNDLED_LESSONS = ASSETS / "lessons"

type Faults = Iterable[tuple[str, str]]  # each is a key that locates it in the file, and a phrase


@dataclass(frozen=True)
class Step:
    """`set` is applied on arrival. After a prediction, the student brings about `then`.

    `cone` is the lab's field to open. The settings in `record` and the reply to `ask` are kept as
    the student's answers.
    """

    text: str
    set: dict[str, Any] = field(default_factory=dict)
    question: str = ""
    choices: list[str] = field(default_factory=list)
    answer: str = ""
    action: str = ""
    then: dict[str, Any] = field(default_factory=dict)
    explanation: str = ""
    cone: str = ""
    record: list[str] = field(default_factory=list)
    ask: str = ""


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[Step, ...]


_BLANK = vars(Step(""))
_FORMS: dict[type, str] = {
    str: "text in quotation marks",
    list: 'a list of texts, such as ["a", "b"]',
    dict: "a table, such as { depth = 2 }",
}


def read_lessons(
    folder: Path = BUNDLED_LESSONS, check: Callable[[Step], Faults] = lambda _: ()
) -> list[Lesson]:
    """Every `.toml` file in the folder, by name. `check` knows what a step may ask for."""
    paths = sorted(folder.glob("*.toml"))
    if not paths:
        raise InputError(f"There are no .toml lessons in {folder}.")
    lessons: dict[str, Lesson] = {}
    for path in paths:
        try:
            lesson = _lesson(path.read_text(encoding="utf-8-sig"), check)
            if lesson.title in lessons:  # Answers are kept under it.
                raise ValueError(f"another lesson has the title {lesson.title!r}")
        except (OSError, ValueError) as error:
            cause = str(error).rstrip(".")
            raise InputError(f"Cannot read the lesson {path.name}: {cause}.") from error
        lessons[lesson.title] = lesson
    return list(lessons.values())


def _lesson(text: str, check: Callable[[Step], Faults]) -> Lesson:
    written = tomllib.loads(text)
    steps = written.get("step")
    is_list = isinstance(steps, list) and all(isinstance(step, dict) for step in steps)
    if not (written.get("title") and steps and is_list):
        raise ValueError("it needs a title and at least one [[step]] (at line 1)")
    for number, step in enumerate(steps):
        for key, fault in list(_misshapen(step)) or check(Step(**step)):
            raise ValueError(f"{fault.rstrip('.')} (at line {_line(text, number, key)})")
    return Lesson(str(written["title"]), tuple(Step(**step) for step in steps))


def _misshapen(step: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in step.items():
        if key not in _BLANK:
            yield key, f"a step has no key {key!r}, only {', '.join(_BLANK)}"
        elif type(value) is not type(_BLANK[key]) or (
            isinstance(value, list) and not all(isinstance(item, str) for item in value)
        ):
            yield key, f"{key!r} must be {_FORMS[type(_BLANK[key])]}"
    if "text" not in step:
        yield "text", "a step needs a 'text'"
    choices, answer = step.get("choices", []), step.get("answer", "")
    if step.get("question") and isinstance(choices, list) and answer not in choices:
        yield "answer", f"the answer {answer!r} is not one of the choices"


def _line(text: str, step: int, key: str) -> int:
    """Where the step gives the key or, if it does not, where it begins. tomllib keeps no places."""
    starts = [found.start() for found in re.finditer(r"(?m)^[ \t]*\[\[\s*step\s*\]\]", text)]
    start, end = [*starts[step:], len(text)][:2] if step < len(starts) else (0, len(text))
    given = re.compile(rf"""(?<![\w.])["']?{re.escape(key)}["']?\s*=""").search(text, start, end)
    return text.count("\n", 0, given.start() if given else start) + 1
