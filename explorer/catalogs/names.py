"""What a column's name says about it, in any letter case and with any punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

_REPEAT = re.compile(r" \(#\d+\)$")
_CLUSTER = re.compile(r"(?:star|open|globular|host)?cluster(?:name|id)?|(?:gc|oc|cl)(?:name|id)")
_IDENTIFIER = re.compile(r"(?:source|apogee|star|obj|object|gaia)?(?:id|name)|source|designation")
_MEMBERSHIP = re.compile(
    r"(?:[a-z]*mem(?:b|ber|bership)?(?:prob|probability|p)|(?:p|prob|probability)(?:of)?"
    r"(?:mem|memb|member|membership|mb|mu|cl)|(?:is)?(?:memb|member|membership)|mp"
    r"|(?:pm|rv|vb|feh|upmask|hdbscan)?(?:prob|proba|probability))(?:pct|percent)?"
)
_SYSTEMS = {
    "gaia": "gaia",
    "sdss": "",
    "sloan": "",
    "ps1": "_PS1",
    "panstarrs": "_PS1",
    "meanpsf": "_PS1",
    "lsst": "_LSST",
    "rubin": "_LSST",
}
_DECOR = "|".join(
    [*_SYSTEMS, "phot|mean|psf|magnitude|mags?|band|vega|apparent|app|e?dr[23]|2mass|tmass"]
    + ["johnson|acs|wfc3?|uvis|hst|m(?=f\\d)"]
)
_FILTER = r"(f\d{3,4}(?:w|lp|m)|g?[br]p|ks|[ubvrigzyjhk])"
_BAND = re.compile(rf"(?i)(?:{_DECOR})*{_FILTER}(?:{_DECOR})*")
_COLOR_DECOR = rf"(?:{_DECOR}|colou?r|index)*"
_COLOR = re.compile(rf"(?i){_COLOR_DECOR}{_FILTER}(?:{_DECOR}|minus|m)*?{_FILTER}{_COLOR_DECOR}")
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
    """Only the letters and digits, without the mark of a repeated name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", _REPEAT.sub("", name)))


def key(name: str) -> str:
    return compact(name).casefold()


def is_cluster(name: str) -> bool:
    return bool(_CLUSTER.fullmatch(key(name)))


def is_identifier(name: str) -> bool:
    """Whether the column's cells are names, to be kept as they were written."""
    return is_cluster(name) or bool(_IDENTIFIER.fullmatch(key(name)))


def is_membership(name: str) -> bool:
    return bool(_MEMBERSHIP.fullmatch(key(name)))


def is_plain_mag(name: str) -> bool:
    return bool(_PLAIN_MAG.fullmatch(key(name)))


def is_plain_color(name: str) -> bool:
    return bool(_PLAIN_COLOR.fullmatch(key(name)))


def is_familiar(name: str) -> bool:
    tests = (is_identifier, is_membership, is_plain_mag, is_plain_color)
    return any(test(name) for test in tests) or bool(_spellings(name))


@dataclass(frozen=True)
class Meaning:
    """A column read as one band or as the colour of two. `exact` if the letter case agrees too."""

    column: str
    bands: tuple[str, ...]
    exact: bool


def meanings(names: list[str]) -> list[Meaning]:
    """Every band and colour that the names could stand for, each judged among its neighbours."""
    positions = _positions(names)
    spelt = [(name, s) for name in names if name not in positions for s in _spellings(name)]
    letters = {letter for _, spelling in spelt for letter in spelling}
    seen = {letter.lower() for letter in letters}
    has_gaia_g = "G" in letters or any(
        s in (("g",), ("G",)) and _system(name) == "gaia" for name, s in spelt
    )

    def band(letter: str, name: str, spelling: tuple[str, ...]) -> str:
        low, system = letter.lower(), _system(name)
        pair = {part.lower()[-2:] for part in spelling}
        gaia = bool(seen & {"bp", "rp", "gbp", "grp"})
        if len(low) > 1 or low in "jhk":
            return "Ks" if low in ("k", "ks") else letter.upper().removeprefix("G")
        if key(name) in ("vvega", "ivega", "vivega"):  # the ACS survey's names
            return {"v": "F606W", "i": "F814W"}[low]
        if low == "g" and (system == "gaia" or pair & {"bp", "rp"}):
            return "G"
        if system not in (None, "gaia"):
            return f"{low}{system}"
        if low == "g" and len(spelling) == 1:
            alone = not seen & {"r", "i"} or "g" in letters
            if (letter == "G" and (gaia or alone)) or (gaia and not has_gaia_g):
                return "G"
        if low in "by" and {"b", "y"} <= seen and "g" not in seen and "B" not in letters - {letter}:
            return low
        johnson = bool(seen & {"b", "v"})
        sloan = "g" in letters or ("G" in letters and not gaia and not johnson)
        if low in "bv" or pair & {"b", "v"}:
            return low.upper()
        if low in "uri" and (johnson if letter.islower() else True) and not sloan:
            return low.upper()
        if low in "uri" and letter.isupper() and johnson:
            return letter
        return low + ("" if "y" not in seen else "_LSST" if "u" in seen else "_PS1")

    found = []
    for name, spelling in spelt:
        bands = tuple(band(letter, name, spelling) for letter in spelling)
        exact = all(b.startswith(letter) for b, letter in zip(bands, spelling, strict=True))
        found.append(Meaning(name, bands, exact))
    return found


def _spellings(name: str) -> list[tuple[str, ...]]:
    text = compact(name)
    if re.fullmatch(r"(?i)[jhk]_m", name):  # 2MASS
        text = text[0]
    return [match.groups() for pattern in (_BAND, _COLOR) if (match := pattern.fullmatch(text))]


def _system(name: str) -> str | None:
    if re.fullmatch(r"phot(?:g|bp|rp)meanmag", key(name)):
        return "gaia"
    return next((system for word, system in _SYSTEMS.items() if word in key(name)), None)


def _positions(names: list[str]) -> set[str]:
    """Columns that are coordinates: Y and Z beside X, and b beside l or among capital bands."""
    bare = {re.sub(r"\s*[(\[].*", "", name): name for name in reversed(names)}
    partners = {"x": "yz", "X": "YZ", "l": "b", "L": "B", "V": "b"}
    letters = "".join(partners[letter] for letter in partners if letter in bare)
    return {bare[letter] for letter in letters if letter in bare}
