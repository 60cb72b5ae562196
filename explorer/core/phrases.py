"""Pieces of the sentences that users read."""

from collections.abc import Iterable


def listed(names: Iterable[object], most: int = 12) -> str:
    """The names with commas between them, cut short when there are many."""
    shown = [str(name)[:60] for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more
