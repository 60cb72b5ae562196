"""`cmd-explorer features`."""

from functools import partial

lazy import numpy as np

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import Depth, Output, Paths, emit, say
from explorer.commands.reading import reads_photometry
from explorer.commands.streaming import Scheduler, WorkFolder, measured
from explorer.core.errors import InputError
lazy from explorer.catalogs.survey.measure import Measure
lazy from explorer.commands.guard import check_output
lazy from explorer.core.quadtree.features import FeatureTable, check_table_size, medians_of_runs
lazy from explorer.core.quadtree.tree import check_depth


@reads_photometry
def run(
    paths: Paths,
    options: ReadOptions,
    depth: Depth = 3,
    output: Output = None,
    scheduler: Scheduler = None,
    work_folder: WorkFolder = None,
) -> None:
    """Print each cluster's star count and 2^depth - 1 medians as CSV."""
    check_depth(depth)
    check_output(output, paths)
    medians, check = partial(medians_of_runs, depth=depth), partial(check_table_size, depth=depth)
    measure = Measure(medians, f"medians to depth {depth}", check=check)
    with measured(paths, options, measure, scheduler, work_folder) as outcome:
        table = FeatureTable.of(outcome.entries, np.array(outcome.results))
        if table.n_stars.max() < 2 ** (depth - 1):
            raise InputError(
                f"Too few stars: depth {depth} needs at least {2 ** (depth - 1)}, and the largest "
                f"cluster has {table.n_stars.max()}."
            )
        say(table.gaps_note())
        emit(table.to_frame(), output, table.units())
