"""One page with a student's answers to every lesson, and a figure of each field."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from explorer.core.data.collection import Collection
from explorer.core.fit.result import IsochroneFit
from explorer.fitting import usual_fit
from explorer.plots.fit import plot_fit, readings
from explorer.storage import html
from explorer.storage.project import Values
from explorer.views.lessons.answers import Answers
from explorer.views.state.jobs import Latest, print_figures
from explorer.views.state.page_state import State
from explorer.views.state.resolution import opening_cluster
from explorer.views.state.settings import FIT_SLIDERS
from explorer.views.state.snapshot import PARAMETERS
lazy from explorer.plots.export import drawing


@dataclass(frozen=True)
class _Section:
    title: str
    rows: list[tuple[str, str, str]]
    recorded: Values
    cones: list[Collection]
    fits: tuple[IsochroneFit, ...] = ()


def save_report(state: State, fail: Callable[[str], object]) -> None:
    """Fitting and drawing are done beside the page."""

    def draw(sections: list[_Section]) -> None:
        print_figures(state.visit, partial(_prepared, sections), save, fail)

    def save(content: bytes) -> None:
        state.bridge.save("lab-report.html", content)

    if sections := list(_answered(state)):
        Latest(state.visit, draw, fail).request(list, map(_with_fits, sections))
    else:
        fail("There are no answers to report yet.")


def _answered(state: State) -> Iterator[_Section]:
    for lesson in state.launch.lessons:
        answers, rows = Answers(state.workspace, lesson), []
        for number, step in enumerate(lesson.steps, 1):
            if prediction := answers.text(number, "prediction"):
                rows.append(
                    (step.question, prediction, step.answer * bool(answers.text(number, "seen")))
                )
            if reply := answers.text(number, "reply"):
                rows.append((step.ask, reply, ""))
        titles = (answers.text(number + 1, "cone") for number in range(len(lesson.steps)))
        cones = [state.library[title] for title in dict.fromkeys(titles) if title in state.library]
        if rows or answers.recorded():
            yield _Section(lesson.title, rows, answers.recorded(), cones)


def _with_fits(section: _Section) -> _Section:
    cmds = (cone.cmds[opening_cluster(cone)] for cone in section.cones)
    return replace(section, fits=tuple(map(usual_fit, cmds)))


def _own(fit: IsochroneFit, section: _Section) -> IsochroneFit:
    """The student's isochrone, if they have placed one."""
    if not (fit.model and section.recorded.keys() & FIT_SLIDERS.values()):
        return fit
    sliders = {n: section.recorded.get(k, PARAMETERS[k].default) for n, k in FIT_SLIDERS.items()}
    return fit.moved_to(**sliders)


def _prepared(sections: list[_Section]) -> Callable[[], bytes]:
    figures = [[drawing(plot_fit(_own(f, s)), "svg") for f in s.fits] for s in sections]
    return partial(_page, sections, figures)


def _page(sections: list[_Section], figures: list[list[Callable[[], bytes]]]) -> bytes:
    parts = []
    for section, drawings in zip(sections, figures, strict=True):
        values = [(PARAMETERS[k].label, str(v), "") for k, v in section.recorded.items()]
        rows = pd.DataFrame(section.rows + values, columns=["Question", "Mine", "The lesson's"])
        parts += [html.heading(section.title), html.table(rows)]
        for fit, draw in zip(section.fits, drawings, strict=True):
            found = "; ".join(readings(fit)) if fit.answered else fit.reason
            parts.append(html.figure("fit.svg", draw(), f"The fit of {fit.cmd.title}", found))
    return html.page("Lab report", parts)
