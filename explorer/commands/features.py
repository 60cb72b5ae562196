"""`cmd-explorer features`."""

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import Depth, Output, Paths, emit, say
from explorer.commands.reading import reads_photometry, report
from explorer.core.errors import InputError


@reads_photometry
def run(paths: Paths, options: ReadOptions, depth: Depth = 3, output: Output = None) -> None:
    """Print each cluster's star count and 2^depth - 1 medians as CSV."""
    from explorer.catalogs.collection import read_collection
    from explorer.core.features import feature_table

    collection = read_collection(paths, options=options)
    report(collection)
    table = feature_table(collection, depth)
    if table.n_stars.max() < 2 ** (depth - 1):
        raise InputError(
            f"Too few stars: depth {depth} needs at least {2 ** (depth - 1)}, and the largest "
            f"cluster has {table.n_stars.max()}."
        )
    say(table.gaps_note())
    emit(table.to_frame(), output)
