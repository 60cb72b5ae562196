"""Which band or colour a column's name stands for, judged among the table's other names."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from explorer.catalogs.columns import names
from explorer.core.data.bands import BANDS

# A word in a name, and the prefix that it gives the band.
_SYSTEMS = {
    "gaia": "gaia",
    "sdss": "",
    "sloan": "",
    "ps1": "ps1_",
    "panstarrs": "ps1_",
    "meanpsf": "ps1_",
    "lsst": "lsst_",
    "rubin": "lsst_",
    "stromgren": "stromgren_",
}
_DECOR = "|".join(_SYSTEMS) + (
    r"|phot|mean|psf|auto|magnitude|mags?|band|vega|apparent|app|e?dr[23]|2mass|tmass|johnson"
    r"|acs|wfc3?|uvis|hst|jwst|nircam|miri|abmag|m(?=f\d)"
)
_FILTER = r"(f\d{3,4}(?:w2|w|lp|m|n|x)?|j0\d{3}|g?[br]p|ks|[ubvrigzyjhk])"
_BAND = re.compile(rf"(?i)(?:{_DECOR})*{_FILTER}(?:{_DECOR})*")
_COLOR_DECOR = rf"(?:{_DECOR}|colou?r|index)*"
_COLOR = re.compile(rf"(?i){_COLOR_DECOR}{_FILTER}(?:{_DECOR}|minus|m)*?{_FILTER}{_COLOR_DECOR}")
_ACS_SURVEY = {"vvega": ("F606W",), "ivega": ("F814W",), "vivega": ("F606W", "F814W")}
_LONGEST_NAME = 48
# Roughly, in nm, by the band's last letters: enough to tell blue from red.
_WAVELENGTHS = {"u": 360, "b": 440, "stromgren_b": 467, "g": 480, "bp": 510, "stromgren_y": 547}
_WAVELENGTHS |= {"v": 550, "G": 600, "r": 630, "rp": 775, "i": 780, "z": 890, "y": 980}
_WAVELENGTHS |= {"j": 1_240, "h": 1_650, "ks": 2_160}
# JWST and Roman count in tens of nm, where HST counts in nm.
_INFRARED = re.compile(
    r"F(?:[01]\d\d\w*|\d{4}\w*|213|(?:200|277|356|444|560|770)W|322W2"
    r"|(?:210|250|300|335|360|430|460|480)M|(?:212|323|405|466|470)N)"
)

Letters = tuple[str, ...]


@dataclass(frozen=True)
class Meaning:
    """A column read as one band or as the colour of two. `exact` if the letter case agrees too."""

    column: str
    bands: tuple[str, ...]
    exact: bool


def band_named(text: str) -> str:
    """The key in `BANDS` for a band as a user types it, or else the text itself."""
    alike = (band for band in BANDS if band.casefold() == text.casefold())
    if text in BANDS:
        return text
    return "Ks" if text in ("K", "k") else next(alike, text)


def wavelength(band: str, others: Collection[str] = ()) -> float:
    """Roughly, in nm. F410M is JWST's unless one of the `others` is an optical filter of HST."""
    if not (number := re.search(r"\d{3,4}", band)):
        return _WAVELENGTHS.get(band) or _WAVELENGTHS[band.rpartition("_")[2].lower()]
    optical = {other for other in others if other[0] == "F" and not _INFRARED.fullmatch(other)}
    is_infrared = _INFRARED.fullmatch(band) or (band == "F410M" and optical <= {band})
    return int(number[0]) * (10 if is_infrared else 1)


@lru_cache(maxsize=4096)
def is_familiar(name: str) -> bool:
    """Whether a word looks like the name of a catalogue's column."""
    tests = (names.is_identifier, names.is_membership, names.is_plain_mag, names.is_plain_color)
    return any(test(name) for test in tests) or bool(_spellings(name))


@lru_cache(maxsize=64)
def meanings(columns: tuple[str, ...]) -> list[Meaning]:
    """Every band and colour that the names could stand for."""
    positions = _positions(columns)
    spelt = [(name, s) for name in columns if name not in positions for s in _spellings(name)]
    # "Vr" and "gr" alone say little, so a colour counts as evidence only if it is Gaia's or B−V.
    evidence = {
        letter
        for name, letters in spelt
        if len(letters) == 1 or "".join(letters).lower() in ("bprp", "gbpgrp", "bv", "by")
        for letter in letters
        if _system(name) is None or letter.lower().endswith("p")
    }
    names_gaia_g = any(_system(n) == "gaia" and s in (("g",), ("G",)) for n, s in spelt)
    found = []
    for name, letters in spelt:
        bands = _ACS_SURVEY.get(names.key(name)) or tuple(
            _band(letter, letters, _system(name), evidence, names_gaia_g) for letter in letters
        )
        exact = all(band.endswith(letter) for band, letter in zip(bands, letters, strict=False))
        found.append(Meaning(name, bands, exact))
    return found


def _band(
    letter: str, letters: Letters, system: str | None, evidence: set[str], names_gaia_g: bool
) -> str:
    """One letter's band. Its case decides only where the table's other bands do not."""
    low = letter.lower()
    own = {other.lower()[-2:] for other in letters}
    seen = {other.lower()[-2:] for other in evidence}
    gaia, johnson = bool(seen & {"bp", "rp"}), bool((seen | own) & {"b", "v"})
    if low in ("k", "ks"):
        return "Ks"
    if len(low) > 1 or low in "jh":
        return letter.upper().removeprefix("G")
    if system == "gaia" or own & {"bp", "rp"}:
        return letter.upper()
    if system is not None:
        return system + low
    if low in "by" and {"b", "y"} <= seen | own and not seen & {"g"} and "v" not in own:
        return f"stromgren_{low}"
    if low == "g" and len(letters) == 1 and not names_gaia_g:
        has_both_cases = {"g", "G"} <= evidence
        if letter == "G" if has_both_cases else gaia or (letter == "G" and not seen & {"r", "i"}):
            return "G"
    sloan = "g" in own or ("g" in seen and (not gaia or letter.islower()))
    if low in "bv" or own & {"b", "v"} or (johnson and letter.isupper() and low in "uri"):
        return low.upper()
    if low in "uri" and not sloan and (johnson or letter.isupper()):
        return low.upper()
    return ("" if "y" not in seen else "lsst_" if "u" in seen else "ps1_") + low


def _spellings(name: str) -> list[Letters]:
    text = names.compact(name)
    if re.fullmatch(r"(?i)[jhk]_m", name):  # 2MASS
        text = text[0]
    elif re.fullmatch(r"m_?[UBVRIJHK]", name):  # with a capital M it would be absolute
        text = text[1]
    # B/V is a ratio, and Vr a radial velocity.
    if len(text) > _LONGEST_NAME or re.search(r"[/^*]|^V_?r$", name):
        return []
    return [match.groups() for pattern in (_BAND, _COLOR) if (match := pattern.fullmatch(text))]


def _system(name: str) -> str | None:
    if re.fullmatch(r"phot(?:g|bp|rp)meanmag(?:mag)?", names.key(name)):
        return "gaia"
    return next((system for word, system in _SYSTEMS.items() if word in names.key(name)), None)


def _positions(columns: tuple[str, ...]) -> set[str]:
    """Columns that are coordinates: Y and Z beside X, and b beside l or among capital bands."""
    bare = {re.sub(r"\s*[(\[].*", "", name): name for name in reversed(columns)}
    partners = {"x": "yz", "X": "YZ", "l": "b", "L": "B", "V": "b"}
    letters = "".join(partners[letter] for letter in partners if letter in bare)
    if {"B", "V"} <= bare.keys() and "U" not in bare:  # with U, it may be Strömgren's uvby
        letters += "yY"
    in_other_units = (
        name for name in columns if re.search(r"(?i)[(\[] *(deg|pix|px|k?pc|km)", name)
    )
    return {bare[letter] for letter in letters if letter in bare} | set(in_other_units)
