"""A page that needs no other file. All text given to these stays text."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

import pandas as pd

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse } th, td { padding: .2rem .8rem; text-align: left }
tr { border-bottom: 1px solid #ddd } img { max-width: 100% }
figure { display: inline-block; width: 28rem; max-width: 100%; margin: .8rem; vertical-align: top }
"""
_TYPES = {"png": "image/png", "svg": "image/svg+xml"}


def page(title: str, parts: Iterable[str]) -> bytes:
    """`parts` come from the other functions here."""
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
    top = f"<style>{_STYLE}</style><h1>{escape(title)}</h1>"
    return "\n".join([head, top, *parts]).encode(errors="backslashreplace")


def heading(title: str) -> str:
    return f"<h2>{escape(title)}</h2>"


def paragraphs(sentences: Iterable[str]) -> str:
    return "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences if sentence)


def table(rows: pd.DataFrame) -> str:
    return rows.to_html(index=False, border=0, na_rep="", float_format="{:.2f}".format)


def figure(name: str, content: bytes, title: str, about: str) -> str:
    """`name` ends in .png or .svg."""
    ending = name.rpartition(".")[2]
    source = f"data:{_TYPES[ending]};base64,{b64encode(content).decode()}"
    caption = f"<figcaption><b>{escape(title)}.</b> {escape(about)}</figcaption>"
    return f'<figure>{caption}<img alt="{escape(title)}" src="{source}"></figure>'
