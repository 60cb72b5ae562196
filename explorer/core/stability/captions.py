"""What a study's figures and scores are called, on its tab and in its report alike."""

from explorer.core.stability.design import Design

SCORES = {
    "local_stability": "Pipelines agree",
    "jaccard": "In subsamples",
    "generalizability": "In held-out stars",
    "survival": "Within the errors",
}

# Each figure's title and explanation.
CAPTIONS = {
    "stars": ("Stars", "Each training star. A t-SNE puts stars with like abundances side by side."),
    "consensus": (
        "Consensus",
        "How often the pipelines put two stars together; a solid block is a cluster that they all "
        "find.",
    ),
    "profiles": (
        "Abundance profiles",
        "Each cluster's median, in standard deviations from the median of all the stars.",
    ),
    "clusters": (
        "Cluster scores",
        "From 0 to 1: local stability among the pipelines, the Jaccard score in 80% subsamples, "
        "generalizability to held-out stars, and survival of the measurement errors. Trust "
        "a score above 0.75.",
    ),
    "sweep": (
        "Quality cuts",
        "The adjusted Rand index (ARI) is 1 when the stars that two samples share are grouped "
        "alike, and near 0 by luck. Star counts run along the top, the dotted line is the default, "
        "and red points matter more than chance.",
    ),
    "generalizability": (
        "Held-out stars",
        "Agreement between a forest's predictions and clusters found afresh, for each imputation "
        "and feature set.",
    ),
    "confusion": ("Confusion table", "Numbers of held-out stars, shaded by share of the column."),
    "known_names": (
        "Known names",
        "Numbers of stars, shaded by share of the row. The names played no part in the clustering.",
    ),
    "choose_k": (
        "Choosing k and the method",
        "How well runs on different 80% subsamples agree. The grey band is the same for Gaussian "
        "and lopsided clouds with no clusters, and red points are clearly above it.",
    ),
}


def cuts_sentence(design: Design) -> str:
    swept = ", each with any thresholds tried after its colon" * any(c.grid for c in design.cuts)
    return f"Cuts{swept}: {'; '.join(map(str, design.cuts)) or 'none'}."
