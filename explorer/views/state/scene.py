"""The cluster on show, as the visitor has cut it, with its seeded draws."""

from copy import deepcopy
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


class Stage:
    """Keeps a scene until one of its choices changes, since the draws take time to make."""

    def __init__(self) -> None:
        self._choices: tuple[Any, ...] = ()
        self._scene: Scene

    def scene(self, cmd: CMD, regions: list[Any], source: str, field: Any, seed: int) -> Scene:
        choices = (cmd, regions, source, field, seed)
        if choices != self._choices:
            same_cut = choices[:2] == self._choices[:2]
            kept = self._scene.perturber.cmd if same_cut else apply_regions(cmd, regions)
            pool, note = contaminants(cmd, source, field)
            self._scene = Scene(cmd, Perturber(kept, pool, seed), note)
            self._choices = (cmd, deepcopy(regions), source, field, seed)
        return self._scene


def strengths(perturbation: Perturbation) -> dict[str, float]:
    """The sliders that are not at zero, as columns for an export."""
    values = {name: getattr(perturbation, name) for name in PERTURBATIONS}
    return {f"added_{name}": value for name, value in values.items() if value}
