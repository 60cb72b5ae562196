"""The labels that have a physical meaning. Any other numeric column is a plain target."""

from math import inf

R_V = 3.1

_MEANINGS = {
    "feh": ("[Fe/H]", "dex"),
    "log_age": ("log age", "dex"),
    "ebv": ("E(B−V)", "mag"),
    "av": ("A_V", "mag"),
    "dm": ("(m−M)₀", "mag"),
    "dm_v": ("(m−M)V", "mag"),
}


_RESPONSES = {"ebv": (0, 1), "av": (0, R_V), "dm": (1, 0), "dm_v": (1, R_V)}


def symbol(label: str) -> str:
    return _MEANINGS.get(label, (label, ""))[0]


def unit(label: str) -> str:
    return _MEANINGS.get(label, (label, ""))[1]


def with_unit(label: str) -> str:
    return f"{symbol(label)} ({unit(label)})" if unit(label) else label


def has_meaning(label: str) -> bool:
    return label in _MEANINGS


def response(label: str) -> tuple[float, float]:
    """How much the label grows with one more magnitude of distance modulus, and of E(B−V)."""
    return _RESPONSES.get(label, (0, 0))


def limits(label: str) -> tuple[float, float]:
    """No dust brightens a star, and no cluster is older than the universe, at 13.8 Gyr."""
    return 0.0 if label in ("av", "ebv") else -inf, 10.139 if label == "log_age" else inf
