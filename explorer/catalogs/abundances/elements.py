"""Which columns are abundances, of what, and so which are clustered on by default."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from explorer.catalogs.abundances.columns import first, numeric_columns
from explorer.catalogs.columns.names import is_cluster, is_membership, key, names_stars
from explorer.core.errors import InputError
from explorer.core.phrases import listed

_SYMBOLS = (
    "he li be b c n o f ne na mg al si p s cl ar k ca sc ti v cr mn fe co ni cu zn ga ge as se br "
    "kr rb sr y zr nb mo tc ru rh pd ag cd in sn sb te xe cs ba la ce pr nd sm eu gd tb dy ho er "
    "tm yb lu hf ta w re os ir pt au hg tl pb bi th u alpha α m"
)
# Longer symbols come first, so that SI is silicon and not S I.
_ELEMENT = f"(?P<element>{'|'.join(sorted(_SYMBOLS.split(), key=len, reverse=True))})"
_STAGE = r"(?P<stage>iii|ii|i|[123])?"
_RATIO = re.compile(rf"{_ELEMENT}{_STAGE}(?P<over>fe|h|m)(?P<how>n?lte|spec|gspspec|dex)?")
_ABSOLUTE = re.compile(rf"(?:a|logeps(?:ilon)?|logε|abund)?{_ELEMENT}{_STAGE}")
# Whose keys spell a ratio by chance: Hα and a velocity, a proper motion, a band's magnitude.
_NO_RATIO = re.compile(r"[pvkbyuw]m|(?:al|ra)?ph|ch|th|[vkb]h|inh|beh|crm|nm|cm|um")
_NEVER = re.compile(
    r"(?:e|err|sig|sigma|u|d|n|nl|nr|f|q|l)_.*|.*(?:err|error|sig|sigma|unc|std|flag|flags|qual).*"
    r"|(?:ra|dec?|glon|glat|l|b|elon|elat)(?:_?(?:j?2000|j?2016|icrs|deg|dr\d))*|[xyz]|#\d+"
    r"|index|recno|row|snr?.*|ruwe|.*chi(?:2|sq).*|unnamed.*",
    re.IGNORECASE,
)
_SMALL = ("fe", "mg", "o", "si", "ca", "ni", "al")
_MEDIUM = (*_SMALL, "c", "k", "mn", "n")
_BIG = (*_MEDIUM, "c1", "na", "s", "ti", "ti2", "v", "cr", "co")
_PUBLISHED = {"Small": _SMALL, "Medium": _MEDIUM, "Big": _BIG}
_ERRORS = ("{}_err", "{}_error", "e_{}", "err_{}", "sig_{}", "sigma_{}", "{}_sig", "{}_unc")
_ALPHAS = {"o", "mg", "si", "ca", "ti"}


class _Abundance(NamedTuple):
    """Of several columns for one species, the lowest `rank` is used."""

    species: str
    rank: int
    column: str


def default_sets(
    table: pd.DataFrame, taken: Sequence[str | None], is_apogee: bool, notes: list[str]
) -> dict[str, tuple[str, ...]]:
    """The published sets where they cover the table or it is APOGEE's, and else every element."""
    numeric = numeric_columns(table)
    every = _abundances(numeric)
    found: dict[str, str] = {}
    for each in sorted(every, key=lambda each: each.rank):
        found.setdefault(each.species, each.column)
    elements = {species.rstrip("123") for species in found}
    for mean, parts in (("m", {"fe"}), ("alpha", _ALPHAS)):
        if parts & elements:
            found.pop(mean, None)
    if not found:
        return {
            "All": _other_numbers(table, [name for name in numeric if name not in taken], notes)
        }
    if repeats := [each.column for each in every if each.column not in found.values()]:
        notes.append(f"Not used, as other columns give the same elements: {listed(repeats, 60)}.")
    extra = [column for species, column in found.items() if species not in _BIG]
    if extra and not (is_apogee and found.keys() & _SMALL):
        return {"All": tuple(sorted(found.values(), key=lambda name: name != found.get("fe")))}
    if extra:
        notes.append(f"Not in the published sets, so used only if chosen: {listed(extra, 60)}.")
    if is_apogee and (absent := [name.capitalize() for name in _BIG if name not in found]):
        notes.append(f"Abundances that are absent or empty: {', '.join(absent)}.")
    return {
        title: tuple(found[name] for name in names if name in found)
        for title, names in _PUBLISHED.items()
    }


def error_columns(table: pd.DataFrame, features: Sequence[str], notes: list[str]) -> dict[str, str]:
    """The column of each feature's errors, where there is one."""
    others = table[[name for name in numeric_columns(table) if name not in features]]
    found = {
        name: column
        for name in features
        if (column := first(others, [spelling.format(name) for spelling in _ERRORS]))
    }
    if not found:
        notes.append("No errors were found, so the clusters are not tested against them.")
    elif exact := [name for name in features if name not in found]:
        notes.append(f"Taken as exact, having no errors: {listed(exact, 60)}.")
    return found


def _abundances(columns: Sequence[str]) -> list[_Abundance]:
    ratios, absolute = [], []
    for column in columns:
        is_spelt_out = "/" in column or column.upper().endswith("_H")
        if re.match(r"(?i)(?:e|err|sig|u|d|nl|nr|o|l|q|r)_(?!fe$|h$)|[nf]_(?!fe|h$|m$)", column):
            continue  # an error or a count, under VizieR's prefixes
        if (match := _RATIO.fullmatch(key(column))) and (
            is_spelt_out or not _NO_RATIO.fullmatch(key(column))
        ):
            rank = 2 * (match["over"] != "fe") + (match["how"] == "spec")
            ratios.append(_Abundance(_species(match), rank, column))
        elif match := _ABSOLUTE.fullmatch(key(column)):
            is_plain = len(key(column)) > 1 + len(match["element"]) or "(" in column
            absolute.append((_Abundance(_species(match), 4, column), is_plain))
    # A bare V or K is usually a magnitude, so one letter counts only in a table of bare symbols.
    bare = [each for each, _ in absolute if len(key(each.column)) > 1 and each.species != "m"]
    is_of_symbols = len(bare) >= 3
    return ratios + [
        each
        for each, is_plain in absolute
        if each.species[0] != "α" and each.species not in ("m", "alpha")
        if is_plain or (is_of_symbols and (each in bare or each.species in ("c", "n", "o", "s")))
    ]


def _species(match: re.Match[str]) -> str:
    stage = {"i": "1", "ii": "2", "iii": "3"}.get(match["stage"], match["stage"] or "")
    return match["element"].replace("α", "alpha") + stage


def _other_numbers(table: pd.DataFrame, numeric: list[str], notes: list[str]) -> tuple[str, ...]:
    def is_measured(name: str) -> bool:
        is_label = names_stars(name) or is_cluster(name) or is_membership(name)
        return not (is_label or _NEVER.fullmatch(name) or table[name].astype(float).max() > 1e12)

    if not (others := tuple(filter(is_measured, numeric))):
        raise InputError(
            f"The table has no numbers to cluster; its columns are {listed(table, 40)}."
        )
    notes.append(
        "No abundance was recognised, so the features are its other numbers, "
        "without errors, flags, coordinates or IDs."
    )
    return others
