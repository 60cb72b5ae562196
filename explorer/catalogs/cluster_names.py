"""Telling that two spellings name one cluster: NGC0104, ngc 104, NGC_104_47Tuc and 47 Tuc."""

import re
import unicodedata
from collections import defaultdict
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
    "ω": "omega",
}
# Catalogues whose numbers can be picked out of the middle of a file's name.
_CATALOGUES = {"ngc", "ic", "m", "pal", "ter", "rup", "be", "cr", "tr", "mel"}
_MESSIER_TO_NGC = {
    **{2: 7089, 3: 5272, 4: 6121, 5: 5904, 6: 6405, 7: 6475, 9: 6333, 10: 6254, 11: 6705},
    **{12: 6218, 13: 6205, 14: 6402, 15: 7078, 18: 6613, 19: 6273, 21: 6531, 22: 6656, 23: 6494},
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
}


@lru_cache(maxsize=1 << 16)
def spelling_key(name: str) -> str:
    """The name without letter case, accents, punctuation or leading zeros."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    letters = re.sub("[\u0300-\u036f]", "", letters).replace("−", "-")
    words = re.findall(r"^-(?=\d)|\d+|[^\W\d_]+", letters)
    words = [word.lstrip("0") or "0" if word.isdigit() else word for word in words]
    return " ".join(_SHORT_FORMS.get(word, word) for word in words) or name


def name_order(name: str) -> tuple[str, str]:
    """A key that sorts names as a person would: NGC 288 before NGC 1261, whatever the case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _designations(name: str) -> set[str]:
    """The names inside a longer one, such as a file's."""
    words = spelling_key(name).split()
    found = {" ".join(words)}
    for start in range(len(words)):
        for end in range(start + 1, min(start + 4, len(words)) + 1):
            part, following = " ".join(words[start:end]), words[end : end + 2]
            # "Basel 11a" is not Basel 11, nor "ESO 452-11" ESO 452; "NGC 104 47 Tuc" is NGC 104.
            if following and " ".join(following) not in _OTHER_NAMES:
                is_letter = len(following[0]) == 1 and not following[-1].isdigit()
                if following[0].isdigit() or is_letter:
                    continue
            numbered = end - start > 1 and words[end - 1].isdigit()
            is_catalogued = words[start] in _CATALOGUES and end - start == 2
            if part in _OTHER_NAMES or (numbered and (start == 0 or is_catalogued)):
                found.add(part)
    return {_OTHER_NAMES.get(part, part) for part in found}


def match_names(names: Iterable[str], known: Iterable[str]) -> dict[str, list[str]]:
    """For each name, the known names that come closest to meaning the same cluster, if any."""
    by_spelling, by_part, whole = defaultdict(list), defaultdict(list), defaultdict(list)
    for name in dict.fromkeys(known):
        spelling = spelling_key(name)
        by_spelling[spelling].append(name)
        whole[_OTHER_NAMES.get(spelling, spelling)].append(name)
        for part in _designations(name):
            by_part[part].append(name)
    matches = {}
    for name in names:
        parts = sorted(_designations(name))
        # Two long names that merely begin alike are not one cluster.
        shared = [p for p in parts if p.split()[0] in _CATALOGUES or p == spelling_key(name)]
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
