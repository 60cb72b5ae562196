"""What a column's name says about it, in any letter case and with any punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_NUMBERING = re.compile(r" \(#\d+\)$|^\d+:|(?<=\w)\(\d+\)$")  # "V (#7)", "7:V" or "V(7)"
_CLUSTER = re.compile(r"(?:star|open|globular|host)?cluster(?:name|id)?|(?:gc|oc|cl)(?:name|id)")
_IDENTIFIER = re.compile(
    r"(?:\w*(?:source|apogee|star|obj|object|gaia|dr\d|ps1))?(?:id|name)|source|designation"
)
_STAR = re.compile(r"star|obj|object|target|no|num|number|seq|2mass|(?:star|obj)(?:no|num|number)")
_REPEATED = re.compile(r"(?:obj|object|target)(?:name)?|name|system|association")
_PROBABILITY = r"prob(?:as?|s|ability|abilities)?"
_MEMBERSHIP = re.compile(
    r"(?!.*(?:err|non|not))(?:.*(?:mem.*prob|prob.*mem).*|[a-z]*mem(?:b|ber|bership)?p"
    rf"|(?:p|{_PROBABILITY})(?:of)?(?:mem\w*|mb|mu|cl|clust|cluster)"
    r"|(?:is)?mem(?:b|bers?|bership)?(?:flag)?|mp"
    rf"|(?:pm|rv|vb|feh|upmask|hdbscan|gmm|cl|cluster)?{_PROBABILITY})(?:pct|percent)?"
)
_LIKE_MEMBERSHIP = re.compile(
    r"(?!.*err|n(?:um)?mem).*mem(?!o).*|(?:in|is)cluster"
    r"|(?!.*(?:err|class|psf|gal|qso|quasar|var|bin|star)).*prob(?!e|l).*"
    r"|p(?:r|c|pm|rv|kin|ph|phot|plx|sp|pos|tot|field)?\d?(?:pct|percent)?"
)
_PLAIN_MAG = re.compile(r"(?:apparent|app)?(?:mag|magnitude)(?:mag)?")
_PLAIN_COLOR = re.compile(r"(?:colou?r(?:index)?|col1?)(?:mag)?")


def unique_names(names: Iterable[object]) -> list[str]:
    """Stripped names. A blank becomes its position, `#4`, and a repeat gains it: `err (#7)`."""
    unique: dict[str, None] = {}
    for position, raw in enumerate(names, 1):
        name = " ".join(str(raw).split()) or f"#{position}"
        unique[f"{name} (#{position})" if name in unique else name] = None
    return list(unique)


def compact(name: str) -> str:
    """Only the letters and digits, without any column number."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", _NUMBERING.sub("", name)))


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    return compact(name).casefold()


@lru_cache(maxsize=4096)
def is_cluster(name: str) -> bool:
    return bool(_CLUSTER.fullmatch(key(name)))


@lru_cache(maxsize=4096)
def is_identifier(name: str) -> bool:
    """Whether the column's cells are names, to be kept as they were written."""
    return is_cluster(name) or bool(_IDENTIFIER.fullmatch(key(name)))


def names_stars(name: str) -> bool:
    return is_identifier(name) or bool(_STAR.fullmatch(key(name)))


def may_name_clusters(name: str) -> bool:
    """Whether it is the cluster's name, and not the star's, if many rows share a value."""
    return bool(_REPEATED.fullmatch(key(name)))


@lru_cache(maxsize=4096)
def is_membership(name: str) -> bool:
    return bool(_MEMBERSHIP.fullmatch(key(name))) and not name.startswith("e_")


def may_be_membership(name: str) -> bool:
    return bool(_LIKE_MEMBERSHIP.fullmatch(key(name))) and not name.startswith("e_")


def is_plain_mag(name: str) -> bool:
    return bool(_PLAIN_MAG.fullmatch(key(name)))


def is_plain_color(name: str) -> bool:
    return bool(_PLAIN_COLOR.fullmatch(key(name)))


def is_results_table(names: Iterable[str]) -> bool:
    """Whether these are exactly the columns that `features`, `predict` or `fit` writes."""
    columns = list(names)
    if columns[:3] == ["cluster", "n_stars", "color"]:
        is_tree = (len(columns) - 1).bit_count() == 1  # 2^depth − 1 medians
        return is_tree and all(re.search(r"_[LR]+$", name) for name in columns[3:])
    if columns[:2] == ["cluster", "log_age"] and columns[-3:] == ["reason", "notes", "method"]:
        return True
    columns = columns[:-1] if columns[-1] == "reason" else columns
    estimates = [name + ending for name in columns[1:-2:3] for ending in ("", "_lo", "_hi")]
    return columns == ["cluster", *estimates, "extrapolated", "other_bands"]
