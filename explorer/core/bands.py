"""Photometric bands, and how dust dims each of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Band:
    """A filter. `extinction` is A/E(B−V) for R_V = 3.1."""

    name: str
    system: str
    extinction: float
    source: str


_SF11 = "Schlafly & Finkbeiner 2011, Table 6, × 3.1/2.742"
_CV18 = "Casagrande & VandenBerg 2018"

BANDS = {
    band.name: band
    for band in (
        Band("B", "Johnson-Cousins", 4.1, "by definition"),
        Band("V", "Johnson-Cousins", 3.1, "by definition"),
        Band("F275W", "HST", 6.20, _SF11),
        Band("F336W", "HST", 5.03, _SF11),
        Band("F438W", "HST", 4.10, _SF11),
        Band("F606W", "HST", 2.79, _SF11),
        Band("F814W", "HST", 1.73, _SF11),
        Band("G", "Gaia", 2.740, _CV18),
        Band("BP", "Gaia", 3.374, _CV18),
        Band("RP", "Gaia", 2.035, _CV18),
    )
}


@dataclass(frozen=True)
class Axes:
    """What a CMD's two axes measure.

    `bands` names the colour's blue and red band and the magnitude's band, as keys of `BANDS`.
    `reddening` is the (colour, magnitude) shift for E(B−V) = 1. Either is None when unknown.
    """

    color_label: str
    mag_label: str
    bands: tuple[str, str, str] | None = None
    reddening: tuple[float, float] | None = None

    @classmethod
    def from_bands(cls, blue: str, red: str, mag: str) -> "Axes":
        color_excess = round(BANDS[blue].extinction - BANDS[red].extinction, 6)
        return cls(f"{blue} − {red}", mag, (blue, red, mag), (color_excess, BANDS[mag].extinction))

    def matches(self, other: "Axes") -> bool:
        """Whether CMDs on the two sets of axes may share a map or a model."""
        if self.bands or other.bands:
            return self.bands == other.bands
        return str(self).casefold() == str(other).casefold()

    def __str__(self) -> str:
        return f"{self.mag_label} against {self.color_label}"
