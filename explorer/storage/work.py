"""All that one visitor has loaded and made, as a value that is replaced and never altered."""

import dataclasses
from collections.abc import Collection as Names
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import count
from typing import Any

from explorer.catalogs.formats.table import Table
from explorer.catalogs.sources import Upload
from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection, StoredCMDs
from explorer.storage.project import Question, SavedSet, Scope, Values
from explorer.storage.served import origin_of
from explorer.storage.studies import TABLE, Study

MOST_STUDIES = 20
_RECIPE = ("members", "recipe")  # longer than a cluster's scope, so that no name can clash


@dataclass(frozen=True, eq=False)
class Abundances:
    """A table for the Stability tab. A fetched survey has no `file`."""

    table: Table
    file: Upload | None = None


@dataclass(frozen=True, eq=False)
class Work:
    """`view` has the settings last used, and `selections` those that belong to a set or table.

    The last of `studies` is the one on show. `absent` are saved sets that this server cannot
    open; they are kept for one that can.
    """

    sets: dict[str, Collection]
    view: Values = dataclasses.field(default_factory=dict)
    selections: dict[Scope, Values] = dataclasses.field(default_factory=dict)
    tables: dict[str, Abundances] = dataclasses.field(default_factory=dict)
    studies: tuple[Study, ...] = ()
    field: Upload | None = None
    question: Question | None = None
    absent: tuple[SavedSet, ...] = ()
    isochrone_file: Upload | None = None

    def with_set(self, collection: Collection) -> Work:
        """In place of any with its title. A region goes if its cluster now has other axes."""
        old, new = self.sets.get(collection.title, collection).entries, collection.entries
        redrawn = {
            ("set", collection.title, name)
            for name in old
            if name in new and str(old[name].axes) != str(new[name].axes)
        }
        selections = {scope: v for scope, v in self.selections.items() if scope not in redrawn}
        work = replace(self, sets=self.sets | {collection.title: collection}, selections=selections)
        return work if old == new else work._without_cone(collection.title)

    def without_set(self, title: str) -> Work:
        sets = {name: each for name, each in self.sets.items() if name != title}
        work = replace(self, sets=sets, selections=self._selections_without("set", title))
        return work._without_cone(title)

    def set_from(self, sources: Sequence[object]) -> Collection | None:
        """The set that was read from these very files, if it is open."""
        return next((own for own in self.sets.values() if origin_of(own).sources == sources), None)

    def recipe(self, title: str) -> Values:
        """For a set of members, the settings that found them: its "set" is their cone's title."""
        return self.selections.get(("set", title, *_RECIPE), {})

    def made_by(self, title: str, recipe: Values) -> Work:
        return self.selecting(("set", title, *_RECIPE), recipe)

    def without_table(self, title: str) -> Work:
        """Its studies stay, but no longer pass for those of the next table with this title."""
        studies = tuple(
            Study.of(study.results) if study.settings.get(TABLE) == title else study
            for study in self.studies
        )
        tables = {name: each for name, each in self.tables.items() if name != title}
        selections = self._selections_without("table", title)
        return replace(self, tables=tables, studies=studies, selections=selections)

    def showing(self, study: Study, instead_of: Study | None = None) -> Work:
        others = [each for each in self.studies if each not in (study, instead_of)]
        return replace(self, studies=(*others, study)[-MOST_STUDIES:])

    def selecting(self, scope: Scope, values: Values) -> Work:
        known = self.selections.get(scope, {})
        if known | values == known:
            return self
        return replace(self, selections=self.selections | {scope: known | values})

    def plus(self, other: Work) -> Work:
        work = replace(
            self,
            sets=self.sets | other.sets,
            selections=self.selections | other.selections,
            tables=self.tables | other.tables,
            field=other.field or self.field,
            isochrone_file=other.isochrone_file or self.isochrone_file,
            question=other.question or self.question,
        )
        for study in other.studies:
            work = work.showing(study)
        return work

    def undoing(self, before: Work, after: Work) -> Work:
        """Take back the step from `before` to `after`, and keep all that was done since."""
        parts: dict[str, Any] = {}
        for name in (each.name for each in fields(self)):
            now, old, new = (getattr(work, name) for work in (self, before, after))
            if isinstance(now, dict):
                changed = {key for key in old | new if old.get(key) is not new.get(key)}
                kept = {key: value for key, value in now.items() if key not in changed}
                parts[name] = kept | {key: old[key] for key in old if key in changed}
            elif old is not new and now is new:
                parts[name] = old
        return replace(self, **parts)

    def size(self, shared: Names[Collection] = ()) -> int:
        """Bytes of files and of the stars read from them, without those of the `shared` sets."""
        common = {id(collection.cmds) for collection in shared}
        files: list[Any] = [self.field, self.isochrone_file]
        files += [each.file for each in self.tables.values()]
        size = sum(int(each.table.frame.memory_usage().sum()) for each in self.tables.values())
        for collection in self.sets.values():
            if collection.origin:
                files += [*collection.origin.sources, collection.origin.labels]
            if id(collection.cmds) not in common and not isinstance(collection.cmds, StoredCMDs):
                size += sum(map(_size_of, collection.cmds.values()))
        unopened: list[Any] = [*self.absent, self.question]
        for saved in filter(None, unopened):
            files += [*saved.files, saved.labels]
        return size + sum(len(file.content) for file in files if isinstance(file, Upload))

    def _without_cone(self, title: str) -> Work:
        """Members that were found in it stay, but its next stars would not give them again."""
        selections = {scope: v for scope, v in self.selections.items() if v.get("set") != title}
        return replace(self, selections=selections)

    def _selections_without(self, *start: str) -> dict[Scope, Values]:
        return {scope: v for scope, v in self.selections.items() if scope[:2] != start}


def _size_of(cmd: CMD) -> int:
    """Its stars, their places, and the table that they were read from, at about 12 bytes a cell."""
    return cmd.provenance.n_rows * (24 + 12 * len(cmd.rows.columns if cmd.rows else ()))


def free_title(title: str, taken: Names[str]) -> str:
    """The title or, if it is taken, the title with the first free number."""
    numbered = (f"{title} ({copy})" for copy in count(2))
    return title if title not in taken else next(t for t in numbered if t not in taken)
