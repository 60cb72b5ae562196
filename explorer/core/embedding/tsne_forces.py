"""The two forces of t-SNE, as loops that the compiler vectorises.

Repulsion is Barnes-Hut (van der Maaten 2014) on a balanced k-d tree. The points of a leaf share one
walk of the tree (Barnes 1990), which leaves a flat list of masses to sum over.
"""

import numpy as np

from explorer.core.compiled import inner_kernel
from explorer.core.embedding.neighbours import Indices, Singles

_LEAF_SIZE = 24
_OPENING_ANGLE = 0.5
_LANES = 16
_ONE = np.float32(1)


@inner_kernel
def _leaf_count(n: int) -> int:
    leaves = 1
    while leaves * _LEAF_SIZE < n:
        leaves *= 2
    return leaves


@inner_kernel
def sort_into_leaves(layout: Singles, order: Indices) -> None:
    """Arrange `order` so that leaf i holds its i-th equal share, by halving the wider axis."""
    n, leaves = len(order), _leaf_count(len(order))
    parts = 1
    while parts < leaves:
        for part in range(parts):
            start, stop = part * n // parts, (part + 1) * n // parts
            left = right = layout[order[start], 0]
            bottom = top = layout[order[start], 1]
            for i in order[start:stop]:
                left, right = min(left, layout[i, 0]), max(right, layout[i, 0])
                bottom, top = min(bottom, layout[i, 1]), max(top, layout[i, 1])
            axis = 0 if right - left > top - bottom else 1
            _select(layout[:, axis], order, start, stop - 1, (2 * part + 1) * n // (2 * parts))
        parts *= 2


@inner_kernel
def _select(keys: Singles, order: Indices, low: int, high: int, rank: int) -> None:
    while low < high:
        pivot, i, j = keys[order[rank]], low, high
        while i <= j:
            while keys[order[i]] < pivot:
                i += 1
            while keys[order[j]] > pivot:
                j -= 1
            if i <= j:
                order[i], order[j] = order[j], order[i]
                i, j = i + 1, j - 1
        if j < rank:
            low = i
        if rank < i:
            high = j


@inner_kernel
def _summarise(x: Singles, y: Singles, leaves: int) -> Singles:
    """Centre, mass and mean squared radius of each node. Node i has children 2i and 2i + 1."""
    nodes = np.empty((2 * leaves, 4), np.float32)
    for leaf in range(leaves):
        start, stop = leaf * len(x) // leaves, (leaf + 1) * len(x) // leaves
        mass = np.float32(stop - start)
        centre_x = centre_y = spread = np.float32(0)
        for i in range(start, stop):
            centre_x += x[i] / mass
            centre_y += y[i] / mass
        for i in range(start, stop):
            spread += (x[i] - centre_x) ** 2 + (y[i] - centre_y) ** 2
        node = leaves + leaf
        nodes[node, 0], nodes[node, 1] = centre_x, centre_y
        nodes[node, 2], nodes[node, 3] = mass, spread / mass
    for node in range(leaves - 1, 0, -1):
        a, b = 2 * node, 2 * node + 1
        mass = nodes[a, 2] + nodes[b, 2]
        share = nodes[b, 2] / mass
        dx, dy = nodes[b, 0] - nodes[a, 0], nodes[b, 1] - nodes[a, 1]
        nodes[node, 0], nodes[node, 1] = nodes[a, 0] + share * dx, nodes[a, 1] + share * dy
        nodes[node, 2] = mass
        within = (_ONE - share) * nodes[a, 3] + share * nodes[b, 3]
        nodes[node, 3] = within + share * (_ONE - share) * (dx * dx + dy * dy)
    return nodes


@inner_kernel
def repel(layout: Singles, order: Indices, force: Singles) -> float:
    """Fill `force` with Σ w² (yᵢ − yⱼ), where w = 1 / (1 + d²), and return Σ w over all pairs."""
    n, leaves = len(order), _leaf_count(len(order))
    x, y = np.empty(n, np.float32), np.empty(n, np.float32)
    for i in range(n):
        x[i], y[i] = layout[order[i], 0], layout[order[i], 1]
    nodes = _summarise(x, y, leaves)
    sources = np.zeros((3, n + _LANES), np.float32)
    source_x, source_y, masses = sources[0], sources[1], sources[2]
    total = 0.0
    for leaf in range(leaves):
        start, stop = leaf * n // leaves, (leaf + 1) * n // leaves
        size = _list_sources(x, y, nodes, start, stop, sources)
        for i in range(start, stop):
            here_x, here_y = x[i], y[i]
            push_x = push_y = weight = np.float32(0)
            for j in range(size):
                dx, dy = here_x - source_x[j], here_y - source_y[j]
                w = _ONE / (_ONE + dx * dx + dy * dy)
                heavy = masses[j] * w
                weight += heavy
                push_x += heavy * w * dx
                push_y += heavy * w * dy
            force[order[i], 0], force[order[i], 1] = push_x, push_y
            total += float(weight) - 1  # a point is among its own sources
    return max(total, 1e-12)


@inner_kernel
def _list_sources(
    x: Singles, y: Singles, nodes: Singles, start: int, stop: int, sources: Singles
) -> int:
    """List the far nodes and the near points that act on points start to stop."""
    n, leaves = len(x), len(nodes) // 2
    left = right = x[start]
    bottom = top = y[start]
    for i in range(start, stop):
        left, right = min(left, x[i]), max(right, x[i])
        bottom, top = min(bottom, y[i]), max(top, y[i])
    # A square of side s has a mean squared radius of s² / 6.
    tolerance = np.float32(_OPENING_ANGLE**2 / 6 if leaves > 16 else 0)
    size, node = 0, 1
    while node:
        gap_x = max(left - nodes[node, 0], nodes[node, 0] - right, np.float32(0))
        gap_y = max(bottom - nodes[node, 1], nodes[node, 1] - top, np.float32(0))
        # The kernel is flat within a unit distance, so a small node is as good as a far one.
        if nodes[node, 3] < tolerance * (np.float32(0.1) + gap_x * gap_x + gap_y * gap_y):
            for field in range(3):
                sources[field, size] = nodes[node, field]
            size += 1
        elif node < leaves:
            node *= 2
            continue
        else:
            first, last = (node - leaves) * n // leaves, (node - leaves + 1) * n // leaves
            for offset in range(last - first):
                slot, point = np.uint64(size + offset), np.uint64(first + offset)
                sources[0, slot], sources[1, slot], sources[2, slot] = x[point], y[point], _ONE
            size += last - first
        while node & 1:
            node >>= 1
        node += node > 0
    while size % _LANES:
        sources[2, size] = 0
        size += 1
    return size


@inner_kernel
def attract(
    layout: Singles, starts: Indices, others: Indices, weights: Singles, force: Singles
) -> None:
    """Fill `force` with Σ p w (yᵢ − yⱼ) over the edges of a sparse graph."""
    # Copying both coordinates as one word, before any arithmetic, lets the sum vectorise.
    pairs = layout.reshape(-1).view(np.uint64)
    gathered = np.empty(len(layout), np.uint64)
    near = gathered.view(np.float32)
    for i in range(len(layout)):
        first, size = np.uint64(starts[i]), starts[i + 1] - starts[i]
        for j in range(size):
            gathered[j] = pairs[np.uint32(others[first + np.uint64(j)])]
        here_x, here_y = layout[i, 0], layout[i, 1]
        pull_x = pull_y = np.float32(0)
        for j in range(size):
            dx, dy = here_x - near[np.uint64(2 * j)], here_y - near[np.uint64(2 * j + 1)]
            w = weights[first + np.uint64(j)] / (_ONE + dx * dx + dy * dy)
            pull_x += w * dx
            pull_y += w * dy
        force[i, 0], force[i, 1] = pull_x, pull_y
