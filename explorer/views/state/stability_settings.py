"""What a visitor can set on the Stability tab."""

import param


class StabilitySettings(param.Parameterized):
    """A blank choice of columns or cuts means the recognised default, and "none" means none.

    A blank `table` is the simulated sample.
    """

    table = param.String("", label="Abundances", doc="The table for the Stability tab.")
    k = param.Integer(
        8, bounds=(2, 200), label="Clusters (k)", doc="How many clusters to look for."
    )
    method = param.Selector(
        objects=["kmeans", "spectral", "ward", "complete"],
        label="Method",
        doc="How each pipeline divides the stars.",
    )
    seed = param.Integer(
        0, bounds=(0, 999_999), label="Seed", doc="Sets the held-out stars and every random draw."
    )
    with_controls = param.Boolean(
        True,
        label="Compare with chance",
        doc="Rerun with stars dropped at random, to show what ARI a harmless cut would give.",
    )
    id_column = param.String("", label="Star ID", doc="Rows with the same ID are one star.")
    name_column = param.String(
        "", label="Known names", doc="A known grouping to compare with; never used to cluster."
    )
    features = param.List(item_type=str, label="Features", doc="The columns to cluster on.")
    cuts = param.String(
        "", label="Quality cuts", doc="One a line: the default cut, a colon, then values to sweep."
    )

    x = param.String("", label="Horizontal axis", doc="t-SNE or any feature.")
    y = param.String("", label="Vertical axis", doc="t-SNE or any feature.")
    color_by = param.Selector(
        objects=["cluster", "known name", "local stability"],
        label="Colour by",
        doc="Local stability is how often the pipelines keep a star with the rest of its cluster.",
    )
    highlight = param.Integer(
        0, bounds=(0, 200), label="Highlight", doc="The cluster that every plot picks out."
    )
    point = param.String("", label="Sweep point", doc="Show the stars that this cut moves.")
