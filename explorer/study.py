"""A stability study in one call. The command and the tab run the same steps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from explorer.catalogs.abundances import stars_from
from explorer.catalogs.formats import read_table
from explorer.catalogs.formats.table import Table
from explorer.catalogs.samples import sample_abundances
from explorer.catalogs.sources import Readable, as_source, short_name
from explorer.core.stability import choose_k as choosing
from explorer.core.stability.design import Options
from explorer.core.stability.prepared import PreparedStars
from explorer.core.stability.results import Results
from explorer.core.stability.study import run_study
from explorer.runtime.progress import finish
from explorer.storage.studies import SAMPLE_TABLE


def stability_study(
    source: Readable | None = None,
    k: int = 8,
    *,
    method: Literal["kmeans", "spectral", "ward", "complete"] = "kmeans",
    seed: int = 0,
    controls: bool = True,
    choose_k: bool = False,
    id_column: str = "",
    name_column: str = "",
    features: Sequence[str] = (),
    cuts: Sequence[str] = (),
) -> Results:
    """Cluster stars by their abundances, and test the clusters, as `cmd-explorer stability` does.

    Parameters
    ----------
    source : path, open file, DataFrame or Astropy table, optional
        The stars from before any quality cut. By default, a simulated APOGEE-like sample.
    k : int
        The number of clusters.
    method : {"kmeans", "spectral", "ward", "complete"}
    seed : int
        Sets the held-out stars and every random draw.
    controls : bool
        Compare each cut with random ones, which is most of the work.
    choose_k : bool
        Also compare k = 2 to 12 and the four methods with a null.
    id_column, name_column : str, optional
        Star IDs, and known groups to compare with. By default they are recognised; or "none".
    features : sequence of str, optional
        The columns to cluster on. By default, the table's abundances.
    cuts : sequence of str, optional
        Each like "SNR > 70 : 30, 50, 90": a cut, then thresholds to sweep. By default, those of
        APOGEE, GALAH or Gaia-ESO for their own tables; or "none".

    Returns
    -------
    Results
        The `notes`, and a DataFrame for each file of a results folder, such as `stars`,
        `clusters` and `sweep`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> stars = pd.DataFrame(rng.normal(0, 0.05, (100, 2)), columns=["FE_H", "MG_FE"])
    >>> stars.loc[50:] -= 1  # a second simulated group
    >>> results = explorer.stability_study(stars, k=2, cuts="none")
    >>> results.clusters["jaccard"].tolist()
    [1.0, 1.0]
    """
    options = Options(k, method) if controls else Options(k, method, controls=0)
    features, cuts = ([each] if isinstance(each, str) else each for each in (features, cuts))
    stars = stars_from(*titled_table(source), id_column, name_column, features, cuts)
    prepared = PreparedStars(stars, seed)
    results = finish(run_study(prepared, options))
    return replace(results, choose_k=finish(choosing.choose_k(prepared))) if choose_k else results


def titled_table(source: Readable | None) -> tuple[Table, str]:
    """The table, and what its results call it."""
    if source is None:
        return sample_abundances(), SAMPLE_TABLE
    source = as_source(source, "a table in memory")
    return read_table(source), short_name(source)
