"""What a step does to the page, and what is wrong with a step that cannot do it."""

from collections.abc import Iterator

from explorer.catalogs.samples import sample_collection
from explorer.storage.lab import Lab
from explorer.storage.lessons import Step
from explorer.storage.project import Values
from explorer.storage.work import Work
from explorer.views.state.resolution import resolve
from explorer.views.state.snapshot import PARAMETERS, SET, defaults

# A step starts from the defaults, but leaves these as the visitor had them.
_UNTOUCHED = ("tab", "dark", "projector", "cluster", "stability.", "lesson", "step")


def stage_of(step: Step, cone_title: str = "") -> Values:
    stage = (
        {SET: cone_title} if cone_title else {SET: sample_collection().title, "cluster": "NGC 104"}
    )
    return defaults(*_UNTOUCHED) | ({} if SET in step.set else stage) | step.set


def faults(work: Work, lab: Lab, step: Step) -> Iterator[tuple[str, str]]:
    """`work` is a new visitor's."""
    if step.cone and step.cone not in lab.names:
        yield "cone", f"there is no cone {step.cone!r}, only {', '.join(lab.names)}"
    for key in step.record:
        if key not in PARAMETERS:
            yield "record", f"there is no setting {key!r} to record"
    now = resolve(stage_of(step), defaults() | {SET: None}, work)[0]
    for key, value in (*step.set.items(), *step.then.items()):
        owner = {SET: step.then[SET]} if key in step.then and SET in step.then else {}
        for problem in resolve(owner | {key: value}, now, work)[1]:
            yield key, problem.replace("Ignored", "cannot set", 1)
