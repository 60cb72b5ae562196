"""Which sets are on the map."""

from explorer.core.data.collection import Collection
from explorer.core.embedding.cluster_map import FEWEST_CLUSTERS
from explorer.views.state.page_state import State


def map_sets(state: State) -> list[Collection]:
    """The set that makes the map, then any set to be placed on it.

    An open set too small for a map of its own goes on that of another in the same bands.
    """
    own = state.collection
    if len(own.cmds) >= FEWEST_CLUSTERS:
        guests = state.library.get(state.map_guests, own)
        return [own] if guests is own else [own, guests]
    for other in [state.library.get(state.map_guests), *state.library.values()]:
        large = other is not None and len(other.cmds) >= FEWEST_CLUSTERS
        if large and next(iter(other.entries.values())).axes.matches(state.cmd.axes):
            return [other, own]
    return [own]
