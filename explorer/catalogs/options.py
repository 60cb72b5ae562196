"""What a user may say about a catalogue, in place of what would be recognised."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

from explorer.core.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for reading photometry. Whatever is left as None is worked out from the file.

    A column is given by name or by position (`#4`), and a colour or further axis also as `A-B`.
    """

    color: str | None = None
    mag: str | None = None
    more_axes: tuple[str, ...] = ()
    min_membership: float | None = None  # strict; 0 keeps every star, and above 1 is per cent
    membership: str | None = None
    membership_scale: Literal["fraction", "percent"] | None = None
    mag_range: tuple[float, float] | None = None
    bands: tuple[str, str, str] | None = None  # the colour's blue and red band, the magnitude's
    extinction: tuple[float, float, float] | None = None  # A/E(B−V) of those three bands
    cluster_column: str | None = None  # "none" reads the whole table as one cluster
    table: int | None = None  # which table or sheet of a file, counted from 1

    def __post_init__(self) -> None:
        if self.min_membership is not None and not 0 <= self.min_membership <= 100:
            raise InputError(
                f"The membership cut must be a probability from 0 to 1, not {self.min_membership}."
            )
        if self.membership_scale not in (None, "fraction", "percent"):
            raise InputError("The membership scale must be 'fraction' or 'percent'.")
        if self.mag_range and not self.mag_range[0] < self.mag_range[1]:
            raise InputError("The magnitude range must go from the smaller number to the larger.")
        if self.extinction and not all(0 <= value < math.inf for value in self.extinction):
            raise InputError("Extinction coefficients must be finite and not negative.")

    def given(self) -> dict[str, Any]:
        """The options that are set, as the keywords that would make them again."""
        return {name: value for name, value in asdict(self).items() if value not in (None, ())}
