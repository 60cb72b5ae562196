"""What a study's tables amount to, in sentences."""

import pandas as pd

from explorer.core.phrases import listed
from explorer.core.stability import chance
from explorer.core.stability.design import METHODS
from explorer.core.stability.results import Results

_TIE = 0.02
_NEAR_PERFECT = 0.9
_SOUND, _DISSOLVED = 0.75, 0.5  # Hennig's (2007) bounds for the Jaccard score
VERDICT_RULE = (
    f"Scores run from 0 to 1. A cluster is believed if it scores at least {_SOUND} in subsamples, "
    f"in held-out stars and within the errors, and not if any is below {_DISSOLVED}."
)


def findings(results: Results) -> list[str]:
    sentences = [headline(results), clusters_sentence(results)]
    sentences += [
        verdict_sentence(rows) for _, rows in results.sweep.groupby("parameter", sort=False)
    ]
    if len(results.generalizability):
        sentences.append(held_out_sentence(results))
    if len(results.choose_k):
        sentences.append(k_advice(results.choose_k))
    return sentences


def headline(results: Results) -> str:
    stars = "simulated training stars" if results.simulated else "training stars"
    return (
        f"{len(results.clusters)} consensus clusters of {len(results.labels):,} {stars}, from "
        f"{results.runs.shape[1]} pipelines "
        f"({METHODS[results.options.method]}, seed {results.seed})."
    )


def cluster_verdicts(results: Results) -> pd.Series:
    worst = results.clusters.filter(["jaccard", "generalizability", "survival"]).min(axis=1)
    bounds = [-1, _DISSOLVED, _SOUND, 2]
    verdicts = pd.cut(worst, bounds, right=False, labels=["do not believe", "doubtful", "believe"])
    return verdicts.astype("str").fillna("not yet tested")


def clusters_sentence(results: Results) -> str:
    groups = results.clusters["cluster"].groupby(cluster_verdicts(results))
    return " ".join(
        f"{verdict.capitalize()}: cluster{'s' * (len(own) > 1)} {listed(own, 30)}."
        for verdict, own in groups
    )


def held_out_sentence(results: Results) -> str:
    scores = results.generalizability["ari"]
    spread = "–".join(dict.fromkeys(f"{score:.2f}" for score in (scores.min(), scores.max())))
    return (
        f"On {len(results.held_out):,} held-out stars, the predicted clusters and those found "
        f"afresh agree with an ARI of {spread}."
    )


def verdict_sentence(points: pd.DataFrame) -> str:
    """What the rows of the sweep table for one cut amount to."""
    column, verdicts = points["parameter"].iloc[0], points["verdict"]

    def at(chosen: pd.Series) -> str:
        return ", ".join(f"{value:g}" for value in points["value"][chosen])

    moved = points["ari"].notna() & (verdicts != chance.SAME_STARS)
    matters = verdicts == chance.MATTERS
    if matters.any():
        sentences = [f"The {column} cut matters more than chance at {at(matters)}."]
    elif not moved.any():
        sentences = [f"No other threshold on {column} has given a different sample to compare."]
    elif (verdicts[moved] == "").any():
        sentences = [f"Until its controls are run, the {column} cut cannot be told from chance."]
    else:
        sentences = [f"The {column} cut is not shown to matter more than chance."]
    removed = points["removed_cluster"]
    remarks = [
        (removed == cluster, f"it removes most of cluster {cluster:.0f}")
        for cluster in removed.dropna().unique()
    ]
    remarks += [
        (points["added_cluster"].notna(), "the added stars form a cluster of their own"),
        (matters & (points["ari"] < points["control_low"]), "the ARI is below every control"),
        (verdicts == chance.UNCONFIRMED, "the ARI is below the band, but that could be luck"),
        (points["reason"] != "", "too few stars are left"),
    ]
    sentences += [f"At {at(chosen)} {remark}." for chosen, remark in remarks if chosen.any()]
    return " ".join(sentences)


def best_choice(choices: pd.DataFrame) -> pd.Series | None:
    """The most stable row that beats the null, at the largest k among near ties, or None."""
    if not choices["beats_null"].any():
        return None
    # Two far groups also make one long cloud, whose null leaves no room to be clearly beaten.
    near_perfect = choices["stability"] > choices["null_high"].clip(lower=_NEAR_PERFECT)
    above = choices[choices["beats_null"] | near_perfect]
    tied = above[above["stability"] >= above["stability"].max() - _TIE]
    return tied.loc[tied["stability"][tied["k"] == tied["k"].max()].idxmax()]


def k_advice(choices: pd.DataFrame) -> str:
    best = best_choice(choices)
    if best is None:
        return (
            f"No clusters here: at no k up to {choices['k'].max()} is any method clearly more "
            "stable than on a single cloud, Gaussian or with the stars' own skew and tails."
        )
    return (
        f"Best supported: k = {best['k']} with {METHODS[best['method']]}, whose stability is "
        f"{best['stability']:.2f}, against {best['null_low']:.2f}–{best['null_high']:.2f} on a "
        "single cloud, Gaussian or with the stars' own skew and tails."
    )
