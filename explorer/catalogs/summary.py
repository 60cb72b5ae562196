"""What was read, in sentences."""

from collections import Counter, defaultdict

from explorer.core.cmd import CMD
from explorer.core.collection import Collection


def describe(collection: Collection) -> list[str]:
    """Two lines for each group of clusters that were read alike: its columns, then its rows."""
    groups: dict[str, list[CMD]] = defaultdict(list)
    for cmd in collection.cmds.values():
        groups[_how_read(cmd)].append(cmd)
    lines = []
    for how, cmds in groups.items():
        simulated = " simulated" if all(cmd.simulated for cmd in cmds) else ""
        subject = cmds[0].title if len(cmds) == 1 else f"{len(cmds):,}{simulated} clusters"
        lines += [f"{subject}: {how}.", _rows_kept(cmds)]
    return lines


def _how_read(cmd: CMD) -> str:
    columns = ", ".join(f"{role} = {name}" for role, name in cmd.provenance.columns.items())
    cut = cmd.provenance.membership_cut
    membership = f"membership > {cut:g}" if cut else "no membership cut"
    return "; ".join(part for part in (str(cmd.axes), columns, membership) if part)


def _rows_kept(cmds: list[CMD]) -> str:
    dropped = sum((Counter(cmd.provenance.dropped) for cmd in cmds), Counter())
    kept = sum(map(len, cmds))
    reasons = "; ".join(f"{count:,} ({reason})" for reason, count in dropped.items())
    return f"Kept {kept:,} of {kept + dropped.total():,} rows; dropped {reasons or 'none'}."
