"""Telling that two spellings name one cluster: NGC0104, ngc 104, NGC_104_47Tuc and 47 Tuc."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

_SHORT_FORMS = {
    "messier": "m",
    "palomar": "pal",
    "terzan": "ter",
    "ruprecht": "rup",
    "berkeley": "be",
    "collinder": "cr",
    "trumpler": "tr",
    "melotte": "mel",
    "djorgovski": "djorg",
    "tucanae": "tuc",
    "centauri": "cen",
    "tonantzintla": "ton",
    "ω": "omega",
}
# Catalogues whose numbers can be picked out of the middle of a file's name.
_CATALOGUES = {"ngc", "ic", "m", "pal", "ter", "rup", "be", "cr", "tr", "mel"}
_CATALOGUES |= {"eso", "hp", "arp", "ton", "pismis", "bh", "am", "al", "djorg", "fsr"}
_NUMBERED = re.compile(rf"\b(?:eso \d+|{'|'.join(sorted(_CATALOGUES))}) \d+")
# Words that a number may follow in a file's name without making it another object's.
_FILING = re.compile(
    r"v|ver|version|e?dr|f|ps|wfc|meth|method|run|night|part|field|chip|epoch|set|copy|r|p|gaia"
    r"|phot|photometry|members|data|cat|catalog|catalogue|cmd"
)
_ROMAN = re.compile(r"ii|iii|iv|vii|viii|ix|xi|xii")  # not I, V or VI, which are bands
_MESSIER_TO_NGC = {
    **{2: 7089, 3: 5272, 4: 6121, 5: 5904, 6: 6405, 7: 6475, 9: 6333, 10: 6254, 11: 6705},
    **{12: 6218, 13: 6205, 14: 6402, 15: 7078, 18: 6613, 19: 6273, 21: 6531, 22: 6656, 23: 6494},
    **{8: 6530, 16: 6611, 17: 6618, 20: 6514},
    **{26: 6694, 28: 6626, 29: 6913, 30: 7099, 34: 1039, 35: 2168, 36: 1960, 37: 2099, 38: 1912},
    **{39: 7092, 41: 2287, 44: 2632, 46: 2437, 47: 2422, 48: 2548, 50: 2323, 52: 7654, 53: 5024},
    **{54: 6715, 55: 6809, 56: 6779, 62: 6266, 67: 2682, 68: 4590, 69: 6637, 70: 6681, 71: 6838},
    **{72: 6981, 75: 6864, 79: 1904, 80: 6093, 92: 6341, 93: 2447, 103: 581, 107: 6171},
}
_OTHER_NAMES = {f"m {messier}": f"ngc {ngc}" for messier, ngc in _MESSIER_TO_NGC.items()} | {
    "47 tuc": "ngc 104",
    "omega cen": "ngc 5139",
    "omegacen": "ngc 5139",
    "praesepe": "ngc 2632",
    "pleiades": "mel 22",
    "m 45": "mel 22",
    "hyades": "mel 25",
    "m 25": "ic 4725",
    "ter 5 11": "ter 5",
    "1636 283": "eso 452 11",  # this and the next are Harris's
    "eso 6": "eso 280 6",
}


@lru_cache(maxsize=1 << 16)
def spelling_key(name: str) -> str:
    """The name without letter case, accents or punctuation, or a catalogue number's leading zeros.

    Any other number keeps its zeros, its decimals and its sign: Z0.01 is not Z0.1, nor 01 1.
    """
    letters = unicodedata.normalize("NFKD", name).casefold()
    letters = re.sub("[\u0300-\u036f]", "", letters).replace("−", "-")
    letters = re.sub(r"(eso[\W_]*\d*[\W_]*)sc", r"\1 ", letters)  # ESO 452-SC11
    words = re.findall(r"^-(?=\d)|\+(?=\d)|-?\d+\.\d+|\d+|[^\W\d_]+", letters)
    key = " ".join(_SHORT_FORMS.get(word, word) for word in words)
    return _NUMBERED.sub(lambda match: _without_zeros(match[0]), key) or name


def _without_zeros(key: str) -> str:
    return re.sub(r"(?<![\d.])0+(?=\d)", "", key)


def cluster_key(name: str) -> str:
    """The same for every spelling of a name, and for the well-known other names of its cluster."""
    bare = _without_zeros(spelling_key(name))
    return _OTHER_NAMES.get(bare, bare)


def is_designation(name: str) -> bool:
    """Whether it is plainly a cluster's name, and nothing more."""
    return bool(_NUMBERED.fullmatch(cluster_key(name)))


def usual_spelling(name: str) -> str:
    """A typed name as it is printed: NGC 104 for ngc0104, and Melotte 22 for melotte_22."""
    name = " ".join(name.replace("_", " ").split())
    if numbered := re.fullmatch(r"([A-Za-z]+)[ -]?0*(\d+)", name):
        is_initials = numbered[1].lower() in ("ngc", "ic")
        name = f"{numbered[1].upper() if is_initials else numbered[1]} {numbered[2]}"
    return name[0].upper() + name[1:] if name.islower() and name.isascii() else name


def name_order(name: str) -> tuple[str, str]:
    """A key that sorts names as a person would: NGC 288 before NGC 1261, whatever the case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _designations(name: str) -> set[str]:
    """The names inside a longer one, such as a file's."""
    words = _without_zeros(spelling_key(name)).split()
    found = {" ".join(words)}
    for start in range(len(words)):
        for end in range(start + 1, min(start + 4, len(words)) + 1):
            part = " ".join(words[start:end])
            if _goes_on(words[end:]):
                continue
            numbered = end - start > 1 and words[end - 1].isdigit()
            is_catalogued = _NUMBERED.fullmatch(part)
            if part in _OTHER_NAMES or (numbered and (start == 0 or is_catalogued)):
                found.add(part)
    return {_OTHER_NAMES.get(part, part) for part in found}


def _goes_on(rest: list[str]) -> bool:
    """Whether the words after a name make it another's: Basel 11a, ESO 452-11, or M31 B225."""
    text = " ".join(rest)
    if not rest or " ".join(rest[:2]) in _OTHER_NAMES or re.match(r"2 mass\b", text):
        return False
    if rest[0].isdigit():
        return not re.fullmatch(r"(?:19|20)\d\d", rest[0])
    number = "".join(rest[1:2])
    if not (number.isdigit() or _ROMAN.fullmatch(number)):
        return len(rest[0]) == 1
    is_filing = _FILING.fullmatch(rest[0]) or re.match(r"\w{3,} (?:(?:19|20)\d\d|2 mass)\b", text)
    return not (is_filing or rest[0] in _CATALOGUES)


def match_names(names: Iterable[str], known: Iterable[str]) -> dict[str, list[str]]:
    """For each name, the known names that come closest to meaning the same cluster, if any."""
    by_spelling, by_part, whole = defaultdict(list), defaultdict(list), defaultdict(list)
    names = list(names)
    # Where 1 and 01 are both in use, neither stands for the other.
    uses = Counter(map(_without_zeros, set(map(spelling_key, names))))
    for name in dict.fromkeys(known):
        by_spelling[spelling_key(name)].append(name)
        whole[cluster_key(name)].append(name)
        for part in _designations(name):
            by_part[part].append(name)
    matches = {}
    for name in names:
        bare = _without_zeros(spelling_key(name))
        parts = sorted(_designations(name)) if uses[bare] == 1 else []
        # Two long names that merely begin alike are not one cluster.
        shared = [part for part in parts if _NUMBERED.fullmatch(part) or part == bare]
        alike = by_spelling.get(spelling_key(name), [])
        matches[name] = list(
            dict.fromkeys(
                [other for other in alike if other == name]
                or alike
                or [other for part in parts for other in whole.get(part, ())]
                or [other for part in shared for other in by_part.get(part, ())]
            )
        )
    return matches
