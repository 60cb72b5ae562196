"""The public surveys that can be fetched, and where they are kept in the user's cache."""

import os
from dataclasses import dataclass
from pathlib import Path

lazy from platformdirs import user_cache_path

# The NGC numbers of the 56 clusters in the quadtree paper.
_HUGS_CLUSTERS = """
    104 288 362 1261 1851 2298 2808 3201 4590 4833 5024 5053 5272 5286 5466 5897 5904 5927 5986
    6093 6101 6121 6144 6171 6205 6218 6254 6304 6341 6352 6362 6366 6388 6397 6441 6496 6535 6541
    6584 6624 6637 6652 6656 6681 6715 6717 6723 6752 6779 6809 6838 6934 6981 7078 7089 7099
"""
_HUGS_URL = (
    "https://archive.stsci.edu/hlsps/hugs/ngc{0:04}/"
    "hlsp_hugs_hst_wfc3-uvis-acs-wfc_ngc{0:04}_multi_v1_catalog-meth1.txt"
)
_HUGS_HASHES = {104: "70d89e60936eefad410f3cddc2a21d610b5c18a585e80a966e66f3e989f14302"}


@dataclass(frozen=True)
class Download:
    url: str
    name: str  # its path under the survey's folder
    sha256: str | None = None


@dataclass(frozen=True)
class Survey:
    """`data` is the file or folder that is read once every download is in place."""

    name: str
    title: str
    downloads: tuple[Download, ...]
    data: str
    labels_file: Download | None = None
    is_photometry: bool = True

    @property
    def folder(self) -> Path:
        return cache_folder() / self.name

    @property
    def path(self) -> Path:
        return self.folder / self.data

    @property
    def labels(self) -> Path | None:
        """None until they have been fetched."""
        path = self.folder / self.labels_file.name if self.labels_file else None
        return path if path and path.is_file() else None

    def missing(self) -> list[Download]:
        return [file for file in self.downloads if not (self.folder / file.name).is_file()]


_HARRIS = Download("https://physics.mcmaster.ca/~harris/mwgc.dat", "mwgc.dat")
SURVEYS = {
    survey.name: survey
    for survey in (
        Survey(
            "hugs",
            "HUGS: 56 globular clusters with HST",
            tuple(
                Download(_HUGS_URL.format(n), f"catalogues/NGC {n}.txt", _HUGS_HASHES.get(n))
                for n in map(int, _HUGS_CLUSTERS.split())
            ),
            "catalogues",
            _HARRIS,
        ),
        Survey(
            "gaia",
            "Gaia EDR3 globular clusters (Vasiliev & Baumgardt)",
            (Download("https://zenodo.org/records/4891252/files/clusters.zip", "clusters.zip"),),
            "catalogues",
            _HARRIS,
        ),
        Survey(
            "apogee",
            "APOGEE DR17 globular cluster abundances",
            (
                Download(
                    "https://data.sdss.org/sas/dr17/apogee/vac/apogee-gc/GC_members_VAC-v1_1.fits",
                    "members.fits",
                ),
            ),
            "members.fits",
            is_photometry=False,
        ),
    )
}


def cache_folder() -> Path:
    """`CMD_EXPLORER_CACHE`, or else the user's cache. The last part is the layout's version."""
    return Path(os.environ.get("CMD_EXPLORER_CACHE") or user_cache_path("cmd-explorer")) / "v1"


def is_fetched(survey: Survey) -> bool:
    return survey.path.exists() and not survey.missing()
