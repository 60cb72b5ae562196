"""Finding what has been fetched by its name, with no network."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from explorer.catalogs.archives.surveys import SURVEYS, Survey, cache_folder, is_fetched
from explorer.catalogs.cluster_names import cluster_key, is_designation, name_order, usual_spelling
from explorer.catalogs.sources import Source
from explorer.core.errors import InputError

_LONGEST_NAME = 60  # so that it fits in a file's name in any alphabet


@dataclass(frozen=True)
class Cone:
    """Gaia's stars around a cluster, in one file named after it. It is read as a Survey is."""

    name: str
    labels = None
    is_photometry = True

    @property
    def title(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return _cones_folder()

    @property
    def path(self) -> Path:
        return self.folder / f"{self.name}.parquet"


def _cones_folder() -> Path:
    return cache_folder() / "cones"


def cones() -> list[Cone]:
    names = (path.stem for path in _cones_folder().glob("[!.]*.parquet"))
    return [Cone(name) for name in sorted(names, key=name_order)]


def cone_called(typed: str) -> Cone:
    """The cone that is kept under any spelling of the name, or else the one that would be."""
    name = usual_spelling(re.sub(r"[^\w+\-.,'()\[\]]", " ", typed).strip(" .-_"))
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(
            f"Give a cluster's name, such as NGC 2516, of at most {_LONGEST_NAME} characters."
        )
    return _kept(name) or Cone(name)


def _kept(name: str) -> Cone | None:
    return next((cone for cone in cones() if cluster_key(cone.name) == cluster_key(name)), None)


def locate(source: Source) -> Survey | Cone | None:
    """The fetched survey or cone that a path names, unless there is a real file of that name."""
    if not isinstance(source, str | os.PathLike) or os.path.lexists(source):
        return None
    name = os.fspath(source)
    if survey := SURVEYS.get(name):
        if not is_fetched(survey):
            raise InputError(f"The {name} set is not here yet; run: cmd-explorer fetch {name}")
        return survey
    if Path(name).name != name:  # a path into a folder
        return None
    cone = _kept(name)
    if not cone and is_designation(name):
        raise InputError(
            f"There is no file or fetched cluster called {name}; "
            f'to get its stars, run: cmd-explorer fetch "{usual_spelling(name)}"'
        )
    return cone
