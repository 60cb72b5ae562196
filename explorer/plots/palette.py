"""Colours that hold up for colour-blind readers, on light and dark pages alike.

The hues are those of Okabe & Ito (2008) and Paul Tol's schemes.
"""

from collections.abc import Iterable

BLUE, ORANGE, GREEN, RED, PINK = "#2b83c6", "#e69f00", "#009e73", "#d55e00", "#cc79a7"
GREY = "#8590a0"
CONTAMINANT, ISOCHRONE = "#ee3377", "#f0d000"

CATEGORIES = (
    BLUE, ORANGE, GREEN, RED, PINK, "#56b4e9", "#999933", "#8064d8",
    "#44aa99", "#aa4499", "#ddcc77", "#a0653c",
)  # fmt: skip
LEVELS = (RED, BLUE, GREEN, ORANGE, "#aa4499", "#56b4e9", "#999933", "#8064d8", "#44aa99")

# Viridis without its two ends, which vanish on a dark and on a light page.
SEQUENTIAL = (
    "#5b4a9e", "#4a5aa0", "#3b699c", "#2f7796", "#268590", "#20938c",
    "#1fa187", "#2eb07d", "#48bd6e", "#6cc75a", "#96cd42", "#c4cf2b",
)  # fmt: skip

# In rem, so that it grows with the page's type in projector mode.
COLORBAR = {"width": 12, "title_text_font_size": "0.8rem", "major_label_text_font_size": "0.7rem"}


def level_color(level: int) -> str:
    return LEVELS[(level - 1) % len(LEVELS)]


def level_key(levels: Iterable[int]) -> dict[str, str]:
    return {f"level {level}": level_color(level) for level in sorted(set(levels))}
