"""The labels that have a physical meaning. Any other numeric column is a plain target."""

_MEANINGS = {
    "feh": ("[Fe/H]", "dex"),
    "log_age": ("log age", "dex"),
    "ebv": ("E(B−V)", "mag"),
    "av": ("A_V", "mag"),
    "dm": ("(m−M)₀", "mag"),
    "dm_v": ("(m−M)V", "mag"),
}


def symbol(label: str) -> str:
    return _MEANINGS.get(label, (label, ""))[0]


def unit(label: str) -> str:
    return _MEANINGS.get(label, (label, ""))[1]


def with_unit(label: str) -> str:
    return f"{symbol(label)} ({unit(label)})" if unit(label) else label
