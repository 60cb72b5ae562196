"""A stability study on one page, which needs no other file and can be sent to a co-author."""

from collections.abc import Mapping

from explorer.core.stability import summary
from explorer.core.stability.captions import CAPTIONS, SCORES, cuts_sentence
from explorer.core.stability.results import Results
from explorer.storage import html

_HEADINGS = {"cluster": "Cluster", "n_stars": "Stars"} | SCORES


def report_html(results: Results, figures: Mapping[str, bytes]) -> bytes:
    """`figures` are PNG or SVG, by file name."""
    clusters = results.clusters.filter(_HEADINGS).rename(columns=_HEADINGS)
    clusters.insert(1, "Verdict", summary.cluster_verdicts(results))
    sweeps = results.sweep.groupby("parameter", sort=False)
    checks = [summary.held_out_sentence(results)] if len(results.generalizability) else []
    checks += [summary.k_advice(results.choose_k)] if len(results.choose_k) else []
    options = results.options
    settings = [
        f"k = {options.k}, method {options.method}, seed {results.seed}, "
        f"up to {options.controls} controls for each cut.",
        cuts_sentence(results.design),
        *results.notes,
        "The method follows Chang, Tang, Zikry & Allen (arXiv:2506.04553), in CMD Explorer.",
    ]
    parts = [
        html.paragraphs(
            [summary.headline(results), "It was stopped early." * (not results.complete)]
        ),
        html.heading("Which clusters to believe"),
        html.table(clusters),
        html.paragraphs([summary.VERDICT_RULE, *checks]),
        html.heading("Which cuts matter"),
        html.paragraphs(
            [summary.verdict_sentence(rows) for _, rows in sweeps] or ["None was swept."]
        ),
        html.heading("Figures"),
        *(
            html.figure(name, content, *CAPTIONS[name.partition(".")[0]])
            for name, content in figures.items()
        ),
        html.heading("Settings"),
        html.paragraphs(settings),
    ]
    return html.page(f"Cluster stability: {results.source}", parts)
