"""What was read, in sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from explorer.core.data.cmd import Entry
from explorer.core.data.collection import Collection


def describe(clusters: Collection | Iterable[Entry]) -> list[str]:
    """Two lines for each group of clusters that were read alike: its columns, then its rows."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in clusters.entries.values() if isinstance(clusters, Collection) else clusters:
        groups[_how_read(entry)].append(entry)
    lines = []
    for how, entries in groups.items():
        simulated = " simulated" if all(entry.simulated for entry in entries) else ""
        subject = entries[0].title if len(entries) == 1 else f"{len(entries):,}{simulated} clusters"
        lines += [f"{subject}: {how}.", _rows_kept(entries)]
    return lines


def dropped_rows(entries: Iterable[Entry]) -> Counter[str]:
    dropped: Counter[str] = Counter()
    for entry in entries:
        for reason, count in entry.provenance.dropped.items():
            dropped[reason] += count
    return dropped


def _how_read(entry: Entry) -> str:
    columns = ", ".join([f"{role} = {name}" for role, name in entry.provenance.columns.items()])
    cut = entry.provenance.membership_cut
    membership = f"membership > {cut:g}" if cut else "no membership cut"
    return "; ".join(filter(None, (str(entry.axes), columns, membership)))


def _rows_kept(entries: list[Entry]) -> str:
    dropped, kept = dropped_rows(entries), sum(entry.n_stars for entry in entries)
    reasons = "; ".join(f"{count:,} ({reason})" for reason, count in dropped.items())
    return f"Kept {kept:,} of {kept + dropped.total():,} rows; dropped {reasons or 'none'}."
