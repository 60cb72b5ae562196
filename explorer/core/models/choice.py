"""Which model speaks for a cluster, and the isochrone that its estimates describe."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from explorer.core.data.bands import Axes
from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection
from explorer.core.data.labels import R_V
from explorer.core.errors import InputError
from explorer.core.models.model import Model
from explorer.core.models.network import NetworkModel
from explorer.core.models.training import train, usable_targets
from explorer.runtime.progress import Steps

SHOWN = ("log_age", "feh", "av", "dm")
_GLOBULAR_LOG_AGE, _GLOBULAR_FEH = 10.08, -1.3
_MIDDLE_LOG_AGE = 8.5


@dataclass(frozen=True, eq=False)
class Source:
    """A model, the labels to show from it, and a sentence on what it learnt from."""

    model: Model | None  # None stands for the isochrone fit
    targets: tuple[str, ...]
    description: str


def teachers(axes: Axes, sets: Iterable[Collection]) -> Iterator[Collection]:
    """Those of the sets that have enough labels, in these bands."""
    for collection in sets:
        if usable_targets(collection) and next(iter(collection.entries.values())).axes.matches(
            axes
        ):
            yield collection


def source_for(cmd: CMD, sets: Iterable[Collection], simulated: NetworkModel) -> Steps[Source]:
    """The first of the sets that can teach in the CMD's bands, or else the simulation-trained one.

    A set that holds a cluster of this name is learnt without it.
    """
    for collection in teachers(cmd.axes, sets):
        targets = usable_targets(collection)
        own = cmd.name if cmd.name in collection.entries else None
        with suppress(InputError):  # its bands are mixed, or its fold has too few labels
            model = yield from train(collection, targets, simulated, without=own)
            learnt = f"Learnt from the labels of “{collection.title}”"
            return Source(model, targets, learnt + (", without this cluster." if own else "."))
    if simulated.axes.matches(cmd.axes):
        return Source(simulated, SHOWN, "Learnt from simulated Gaia clusters alone.")
    return Source(None, SHOWN, "From an isochrone fit to the clean CMD, which the Fit tab shows.")


def isochrone_settings(
    estimates: Mapping[str, float], otherwise: Mapping[str, float]
) -> dict[str, float]:
    """`log_age`, `feh`, `ebv` and, if it follows from the labels, `dm`.

    What the estimates lack comes from `otherwise`, and failing that from what is usual.
    """
    own, found = dict(estimates), {}
    if "av" in own:
        own.setdefault("ebv", own["av"] / R_V)
    elif "dm" in own and "dm_v" in own:
        own.setdefault("ebv", (own["dm_v"] - own["dm"]) / R_V)
    known = {**otherwise, **own}
    found["ebv"] = known.get("ebv", 0.0)
    if "dm_v" in own and "dm" not in own:
        known["dm"] = own["dm_v"] - R_V * found["ebv"]
    if "dm" in known:
        found["dm"] = known["dm"]
    # Sets labelled with a metallicity but no age are, as a rule, of globular clusters.
    found["log_age"] = known.get("log_age", _GLOBULAR_LOG_AGE if "feh" in own else _MIDDLE_LOG_AGE)
    found["feh"] = known.get("feh", _GLOBULAR_FEH if found["log_age"] > 9.95 else 0.0)
    return found
