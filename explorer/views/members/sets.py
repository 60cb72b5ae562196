"""The sets that the tab opens: a simulated cone, and the members that were found in a cone."""

from dataclasses import replace

from explorer.catalogs.collection import Origin
from explorer.catalogs.formats.parquet import to_arrow, to_bytes
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.samples import sample_cone
from explorer.catalogs.sources import Upload
from explorer.members import COLUMN
from explorer.storage.served import origin_of, titled, uploaded_labels
from explorer.storage.work import Work, free_title
from explorer.views.data.intake import open_held, with_enough_stars
from explorer.views.members.search import Search
from explorer.views.state.snapshot import SET
from explorer.views.state.workspace import Outcome, Status


def open_sample(name: str, work: Work, title: str) -> Outcome:
    path = sample_cone(name)
    return open_held(Upload(path.name, path.read_bytes()), work, title)


def use_members(found: Search, cut: float, work: Work, _: str) -> Outcome:
    """The set is the cone's rows with their probabilities, held and read as an upload is.

    So projects store it, and the stars below the cut are its non-members. It replaces any that was
    made from the same cluster.
    """
    number = found.members.chosen + 1
    recipe = found.recipe | {"members_choice": number}
    same = (SET, "cluster", "members_choice")
    made = (t for t in work.sets if all(work.recipe(t).get(key) == recipe[key] for key in same))
    fresh = f"Members of {found.cone.title}" + f", cluster {number}" * (number > 1)
    title = next(made, None) or free_title(fresh, [*work.sets, *(s.title for s in work.absent)])
    old = work.sets.get(title)

    file = Upload(f"{found.cone.name}.parquet", to_bytes(to_arrow(found.members.with_column())))
    origin = Origin((file,), uploaded_labels(old) if old else None, _options(found, cut))
    members = with_enough_stars(titled(origin.read(), title))
    return Outcome(
        Status((f"Opened “{title}”. The other tabs now show it.",), "success"),
        lambda now: now.with_set(members).made_by(title, recipe),
        {SET: title, "source": "nonmembers"},
        f"“{title}” has been replaced." * bool(old),
    )


def _options(found: Search, cut: float) -> ReadOptions:
    """The cone's own, so that the CMD is the same."""
    options = origin_of(found.collection).options
    if options.files:  # which of them the cone came from is not known, but what they chose is
        used = found.cone.provenance.columns
        options = replace(options, color=used["colour"], mag=used["magnitude"], files=())
    return replace(
        options,
        membership=COLUMN,
        min_membership=cut,
        membership_scale=None,
        cluster_column="none",
        table=None,
    )
