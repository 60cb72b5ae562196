"""What the server itself has for every visitor, which a project names and does not hold."""

import hashlib
import os
from dataclasses import dataclass, replace
from functools import cached_property

from explorer.bundled import SAMPLE_DATA
from explorer.catalogs.archives.surveys import SURVEYS, is_fetched
from explorer.catalogs.collection import Origin, with_labels
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Upload
from explorer.core.data.collection import Collection
from explorer.core.stability.results import Results

_SAMPLE = Origin((SAMPLE_DATA / "clusters.parquet",), SAMPLE_DATA / "labels.csv")


@dataclass(frozen=True, eq=False)
class ServedSet:
    """A private one is the host's own file, which may hold more than was published."""

    title: str
    origin: Origin
    is_private: bool = False
    loaded: Collection | None = None

    @cached_property
    def fingerprint(self) -> str:
        """Tells it from another set that was launched under the same title."""
        paths = [os.path.realpath(str(source)) for source in self.origin.sources]
        told = [paths, self.origin.labels, self.origin.options.given()]
        return _digest(told if self.is_private else self.title)

    def read(self, options: ReadOptions, labels: Upload | None = None) -> Collection:
        collection = self.loaded
        if collection is None or options != self.origin.options:
            collection = titled(replace(self.origin, options=options).read(), self.title)
        if labels:
            return with_labels(replace(collection, origin=origin_of(collection)), labels)
        return collection


@dataclass(frozen=True, eq=False)
class Served:
    """The sets and the stability results that were named at launch. The first set opens."""

    collections: list[Collection]
    results: Results | None = None

    def sets(self) -> dict[str, ServedSet]:
        """Those of the launch, and any survey that has been fetched."""
        fetched = [
            ServedSet(survey.title, Origin((survey.path,), survey.labels))
            for survey in SURVEYS.values()
            if survey.is_photometry and is_fetched(survey)
        ]
        return {each.title: each for each in (*fetched, *self._launched)}

    def behind(self, collection: Collection) -> ServedSet | None:
        """The server's set of which this is a reading; None for a visitor's own files."""
        sources = origin_of(collection).sources
        if isinstance(sources[0], Upload):
            return None
        candidates = [*self._launched, *self.sets().values()]
        return next((each for each in candidates if each.origin.sources == sources), None)

    @cached_property
    def fingerprint(self) -> str:
        tables = (self.results.labels, self.results.sweep) if self.results else ()
        return _digest([self._launched[0].fingerprint, *(table.to_csv() for table in tables)])

    @cached_property
    def _launched(self) -> list[ServedSet]:
        return [ServedSet(c.title, origin_of(c), bool(c.origin), c) for c in self.collections]


def reread(collection: Collection, options: ReadOptions, served: Served) -> Collection:
    """The same files and labels, under the same title, read with other options."""
    if base := served.behind(collection):
        return titled(base.read(options, uploaded_labels(collection)), collection.title)
    return titled(replace(collection.origin, options=options).read(), collection.title)


def titled(collection: Collection, title: str) -> Collection:
    """A set that keeps its title stays the same object, and so keeps its cached results."""
    return collection if collection.title == title else replace(collection, title=title)


def origin_of(collection: Collection) -> Origin:
    """The files of a set, which for the bundled sample are not on its own record."""
    return collection.origin or _SAMPLE


def uploaded_labels(collection: Collection) -> Upload | None:
    """Any other labels were found with the stars, and will be again."""
    labels = origin_of(collection).labels
    return labels if isinstance(labels, Upload) else None


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
