"""The cluster on show, as the visitor has cut it, with its seeded draws."""

from dataclasses import dataclass
from typing import Any

from explorer.catalogs.contaminants import contaminants
from explorer.core.data.cmd import CMD
from explorer.core.data.regions import apply_regions
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.views.state.settings import PERTURBATIONS

# The settings that change the stars before any slider does, and then the sliders themselves.
CHOICES = ["collection", "cluster", "regions", "source", "field", "seed"]
SLIDERS = ["depth", *PERTURBATIONS, "error_grows"]


@dataclass(frozen=True, eq=False)
class Scene:
    """`whole` is the CMD before the lassoed regions were applied."""

    whole: CMD
    perturber: Perturber
    contaminants_note: str
    choices: tuple[Any, ...]


def next_scene(
    last: Scene | None, cmd: CMD, regions: list[Any], source: str, field: Any, seed: int
) -> Scene:
    """The last one unless a choice has changed, since the draws take time to make."""
    choices = (cmd, repr(regions), source, field, seed)
    if last and last.choices == choices:
        return last
    kept = last.perturber.cmd if last and last.choices[:2] == choices[:2] else None
    pool, note = contaminants(cmd, source, field)
    return Scene(cmd, Perturber(kept or apply_regions(cmd, regions), pool, seed), note, choices)


def strengths(perturbation: Perturbation) -> dict[str, float]:
    """The sliders that are not at zero, as columns for an export."""
    values = {name: getattr(perturbation, name) for name in PERTURBATIONS}
    return {f"added_{name}": value for name, value in values.items() if value}
