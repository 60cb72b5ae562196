"""Photometric bands, and how dust dims each of them."""

from dataclasses import dataclass, replace

from explorer.core.errors import InputError


@dataclass(frozen=True)
class Band:
    """A filter. `extinction` is A/E(B−V) for R_V = 3.1."""

    name: str
    system: str
    extinction: float
    source: str


_SF11 = "Schlafly & Finkbeiner 2011, Table 6, × 3.1/2.742"
_CV18 = "Casagrande & VandenBerg 2018"


def _scaled(system: str, prefix: str = "", **published: float) -> list[Band]:
    """Bands from Schlafly & Finkbeiner's table, put on the scale where V is 3.1."""
    return [
        Band(prefix + name, system, round(value * 3.1 / 2.742, 2), _SF11)
        for name, value in published.items()
    ]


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
        *_scaled("Johnson-Cousins", U=4.334, R=2.169, I=1.505),
        *_scaled("HST", F225W=6.989, F390W=3.896, F110W=0.881, F160W=0.512),  # WFC3
        *_scaled("HST", F435W=3.610, F475W=3.268, F555W=2.792, F625W=2.219, F775W=1.629),  # ACS
        *_scaled("SDSS", u=4.239, g=3.303, r=2.285, i=1.698, z=1.263),
        *_scaled("Pan-STARRS", "ps1_", g=3.172, r=2.271, i=1.682, z=1.322, y=1.087),
        *_scaled("Rubin", "lsst_", u=4.145, g=3.237, r=2.273, i=1.684, z=1.323, y=1.088),
        *_scaled("2MASS", J=0.709, H=0.449, Ks=0.302),  # the table's UKIRT J, H and K
        *_scaled("Strömgren", "stromgren_", b=3.350, y=2.686),
    )
}


@dataclass(frozen=True)
class Axes:
    """What a CMD's two axes measure.

    Parameters
    ----------
    color_label, mag_label : str
    bands : (str, str, str), optional
        The colour's blue and red band and the magnitude's band, if they are known.
    reddening : (float, float), optional
        The shift in colour and magnitude for E(B−V) = 1, in mag, if it is known.

    Examples
    --------
    >>> explorer.Axes.from_bands("B", "V", "V").reddening
    (1.0, 3.1)
    """

    color_label: str
    mag_label: str
    bands: tuple[str, str, str] | None = None
    reddening: tuple[float, float] | None = None

    @classmethod
    def from_bands(cls, blue: str, red: str, mag: str) -> Axes:
        """The axes `mag` against `blue` − `red`, with the usual extinction of those bands."""
        if not {blue, red, mag} <= BANDS.keys():
            raise InputError(f"Give three bands from {', '.join(BANDS)}.")
        extinction = BANDS[blue].extinction, BANDS[red].extinction, BANDS[mag].extinction
        return cls(f"{blue} − {red}", mag, (blue, red, mag)).with_extinction(*extinction)

    def with_extinction(self, blue: float, red: float, mag: float) -> Axes:
        """The same axes, reddened by these values of A/E(B−V)."""
        return replace(self, reddening=(round(blue - red, 6), mag))

    def matches(self, other: Axes) -> bool:
        """Whether CMDs on the two sets of axes may share a map or a model."""
        if self.bands or other.bands:
            return self.bands == other.bands
        return str(self).casefold() == str(other).casefold()

    def __str__(self) -> str:
        return f"{self.mag_label} against {self.color_label}"
