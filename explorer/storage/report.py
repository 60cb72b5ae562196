"""A stability study on one page, which needs no other file and can be sent to a co-author."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape

import pandas as pd

from explorer.core.stability import summary
from explorer.core.stability.results import Results

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse } th, td { padding: .2rem .8rem; text-align: left }
tr { border-bottom: 1px solid #ddd } img { max-width: 48%; margin: 1%; vertical-align: top }
"""
_HEADINGS = {
    "cluster": "Cluster",
    "n_stars": "Stars",
    "local_stability": "Pipelines agree",
    "jaccard": "In subsamples",
    "generalizability": "In held-out stars",
    "survival": "Within the errors",
}
_TYPES = {"png": "image/png", "svg": "image/svg+xml"}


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
        f"Cuts: {'; '.join(map(str, results.design.cuts)) or 'none'}.",
        *results.notes,
        "The method follows Chang, Tang, Zikry & Allen (arXiv:2506.04553), in CMD Explorer.",
    ]
    title = escape(f"Cluster stability: {results.source}")
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
        f"<style>{_STYLE}</style><h1>{title}</h1>",
        _paragraphs([summary.headline(results), "It was stopped early." * (not results.complete)]),
        "<h2>Which clusters to believe</h2>",
        _table(clusters),
        _paragraphs([summary.VERDICT_RULE, *checks]),
        "<h2>Which cuts matter</h2>",
        _paragraphs([summary.verdict_sentence(rows) for _, rows in sweeps] or ["None was swept."]),
        "<h2>Figures</h2>",
        *(_image(name, content) for name, content in figures.items()),
        "<h2>Settings</h2>",
        _paragraphs(settings),
    ]
    return "\n".join(parts).encode(errors="backslashreplace")


def _paragraphs(sentences: Iterable[str]) -> str:
    return "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences if sentence)


def _table(rows: pd.DataFrame) -> str:
    return rows.to_html(index=False, border=0, na_rep="", float_format="{:.2f}".format)


def _image(name: str, content: bytes) -> str:
    subject, _, ending = name.rpartition(".")
    source = f"data:{_TYPES[ending]};base64,{b64encode(content).decode()}"
    return f'<img alt="{escape(subject.replace("_", " "))}" src="{source}">'
