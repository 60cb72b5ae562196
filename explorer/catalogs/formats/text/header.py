"""Finding the column names and the first row of data among titles, comments and units."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from explorer.catalogs.columns.band_names import is_familiar, meanings
from explorer.catalogs.columns.names import is_identifier, key, names_stars
from explorer.catalogs.formats.cells import is_measurement, plain
from explorer.catalogs.formats.missing import is_missing

_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|mags?|deg(?:rees?)?|mas|arc(?:sec|min)|pix(?:els?)?|px|dex|k?pc|[gm]?yr"
    r"|units?|%|.*/(?:s|yr)|h:m:s|d:m:s|double|float|int|long|char|real"
)
_SUMMARY = re.compile(
    r"(?i)(?:grand |sub)?(?:totals?|sum|mean|average|avg|median|count|min|max|std|stdev)\W*"
)
_ORDINARY = re.compile(r"-?\d+\.?\d*")
_LISTED = re.compile(r"(?i)(?:col(?:umn)?\.?)? ?\(?(\d+)[ :.)=-]+(.+)")
_ERROR_WORDS = {"err", "error", "e", "sig", "sigma", "unc"}
_HUGS_BANDS = ("F275W", "F336W", "F438W", "F606W", "F814W")
_HUGS_PARTS = ("", "_RMS", "_QFIT", "_RADXS", "_NFOUND", "_NGOOD")
_HUGS = [
    *("X", "Y"),
    *(band + part for band in _HUGS_BANDS for part in _HUGS_PARTS),
    *("MP", "RA", "Dec", "ID", "ITERATION"),
]


@dataclass(frozen=True)
class Row:
    cells: list[str]
    is_comment: bool = False


@dataclass(frozen=True)
class Header:
    """`names` is None if no row names the columns. `start` is the first row of data."""

    names: list[str] | None
    start: int
    width: int
    numeric: frozenset[int]
    row: int | None = None


@lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    return bool(_ORDINARY.fullmatch(cell)) or is_measurement(cell)


@lru_cache(maxsize=4096)
def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def is_data(cells: list[str], numeric: frozenset[int]) -> bool:
    """Whether a row has numbers where the table has them, and is not a total."""
    held = [cells[column] for column in numeric if column < len(cells)]
    numbers = sum(map(is_number, held))
    if not numbers or _SUMMARY.fullmatch(next(cell for cell in cells if cell.strip()).strip()):
        return False
    return numbers >= sum(map(is_word, held))


def find_header(rows: list[Row], spaced: bool = False) -> Header | None:
    """Lay out the table that these opening rows begin; None if they hold no numbers.

    In `spaced` rows, which were split at white space, a name may have fallen into several cells.
    """
    from_below = (row.cells for row in reversed(rows) if not row.is_comment)
    counted = list(islice((cells for cells in from_below if any(map(is_number, cells))), 30))[::-1]
    if not counted:
        return None
    widths = Counter(map(len, counted))
    width = max(size for size, count in widths.items() if count >= 0.2 * max(widths.values()))
    typical = [cells for cells in counted if len(cells) == width]
    numeric = frozenset(
        column
        for column, cells in enumerate(zip(*typical, strict=True))
        if sum(map(is_number, cells)) > sum(map(is_word, cells))
    )

    def holds_data(index: int) -> bool:
        return not rows[index].is_comment and is_data(rows[index].cells, numeric)

    # A line such as "Exposure, 300" above the names can pass for data, so look a little further.
    data = list(islice(filter(holds_data, range(len(rows))), 11))
    if not data:
        return None
    candidates = []
    for index in range(max(0, data[0] - 60), data[-1]):
        if index > data[0] and rows[index].is_comment and len(rows[data[0]].cells) == width:
            continue
        names = _fit(rows[index].cells, typical, numeric, spaced)
        if names and (index < data[0] or any(map(is_familiar, names))):
            candidates.append((_merit(names, rows[index]), index, names))
    if not candidates:
        full = (i for i in data if 2 * len(rows[i].cells) > width)
        return Header(None, _past_numbering(rows, next(full, data[0])), width, numeric)
    # A header that is repeated further down counts from its first appearance.
    best = max(candidates)[2]
    row = next(index for _, index, names in candidates if names == best)
    start = next(i for i in range(row + 1, len(rows)) if holds_data(i) or _is_record(rows[i], best))
    return Header(best, _past_numbering(rows, start), max(width, len(best)), numeric, row)


def _past_numbering(rows: list[Row], start: int) -> int:
    """Skip a row that only numbers the columns, if the next row shows that data look otherwise."""
    cells = rows[start].cells
    counts = cells in ([str(first + n) for n in range(len(cells))] for first in (0, 1))
    below = rows[start + 1].cells if start + 1 < len(rows) else []
    return start + (counts and not all(cell.isdecimal() for cell in below))


def _is_record(row: Row, names: list[str]) -> bool:
    """Whether a row without numbers names a star or cluster all the same."""
    filled = [(name, cell) for name, cell in zip(names, row.cells, strict=False) if is_word(cell)]
    named = all(is_identifier(name) and not _UNIT.fullmatch(cell) for name, cell in filled)
    return bool(filled) and named and not row.is_comment


def _merit(names: list[str], row: Row) -> tuple[bool, int, bool, int]:
    words = [name.strip() for name in names if is_word(name)]
    units = [word for word in words if _UNIT.fullmatch(word) and not word.startswith("[Fe")]
    familiar = {word for word in words if word not in units and is_familiar(word)}
    return 2 * len(units) <= len(words), len(familiar), not row.is_comment, len(set(words))


def _fit(
    cells: list[str], typical: list[list[str]], numeric: frozenset[int], spaced: bool
) -> list[str] | None:
    """The cells as one name per column, or None if they cannot be this table's names."""
    width = len(typical[0])
    if 2 * sum(map(is_number, cells)) > len(cells):
        return None
    if spaced:
        cells = _regroup(cells, typical)
        if len(cells) != width:
            return None
    elif len(cells) <= max(numeric):
        return None
    over_numbers = [cells[column] for column in numeric]
    n_words = sum(map(is_word, over_numbers))
    if 2 * n_words < len(numeric) or 4 * sum(map(is_number, over_numbers)) > n_words:
        return None
    return cells


def _regroup(words: list[str], typical: list[list[str]]) -> list[str]:
    """Mend a header whose words are not one to a column."""
    first = typical[0]
    words = [word.rstrip(",") for word in words]
    if words[:1] in (["%"], ["!"], ["//"]):  # other programs' comment marks
        words = words[1:]
    elif words[1:2] == ["FILTERS:"]:  # as Stetson's files begin
        words = words[2:]
    if len(words) == len(first) + 1 and re.fullmatch(r"(?:note|comment|remark)s?", key(words[-1])):
        return words[:-1]  # most rows have none
    if len(words) > len(first):
        text = re.sub(r"\t([(\[]\w*[)\]])(?=\t|$)", r" \1", plain("\t".join(words)))
        words = text.replace("\t-\t", "-").split("\t")
    for joins in (
        lambda left, right: key(right) in ("mag", "magnitude") and is_familiar(left),
        lambda left, right: key(left) in _ERROR_WORDS and is_familiar(right),
    ):
        pairs = [i for i in range(len(words) - 1) if joins(words[i], words[i + 1])]
        if len(words) - len(pairs) == len(first):
            for i in reversed(pairs):
                words[i : i + 2] = [f"{words[i]} {words[i + 1]}"]
    angles = [word for word in words if re.fullmatch(r"(?:ra|dec?)(?:j?2000)?", key(word))]
    if len(angles) == 2 and len(words) + 4 == len(first):  # written as h m s and d m s
        return [w + part for w in words for part in (("", "_m", "_s") if w in angles else ("",))]
    # R and pandas write row numbers under no name, and others the stars' names.
    if len(words) + 1 == len(first) and words:
        if all(is_word(cells[0]) for cells in typical) and not names_stars(words[0]):
            return ["", *words] if any(map(is_familiar, words)) else words
        numbers = [int(cells[0]) for cells in typical if cells[0].isdecimal()]
        if len(numbers) == len(typical) > 2 and numbers == sorted(set(numbers)):
            fits_second = first[1].isdecimal() if is_identifier(words[0]) else is_familiar(words[0])
            return ["", *words] if fits_second else words
    return words


def column_names(header: Header, rows: list[Row]) -> list[str]:
    """A name or a blank for each column: from the header, HUGS's layout, or a list in comments."""
    names = [*(header.names or ()), *[""] * header.width][: header.width]
    # Names without bands are a line of its comments that happens to have as many words.
    if len(names) == len(_HUGS) and len(meanings(tuple(names))) <= 2:
        full = [row.cells for row in rows[header.start :] if len(row.cells) == len(names)][:20]
        if full and all(re.fullmatch(r"[A-Za-z]\d+", cells[_HUGS.index("ID")]) for cells in full):
            return _HUGS
    if any(names):
        return names
    comments = (" ".join(row.cells).strip() for row in rows[: header.start] if row.is_comment)
    listed = {int(match[1]): match[2] for match in map(_LISTED.fullmatch, comments) if match}
    return list(listed.values()) if list(listed) == list(range(1, header.width + 1)) else names
