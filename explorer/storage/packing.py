"""From a visitor's work to a project and back, and one project's work added to another's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from explorer.catalogs.archives.surveys import SURVEYS
from explorer.catalogs.collection import Origin
from explorer.catalogs.columns.choice import UnclearMembershipError
from explorer.catalogs.formats import read_table
from explorer.catalogs.sources import Upload
from explorer.core.data.collection import Collection
from explorer.core.errors import InputError
from explorer.core.stability.results import Results
from explorer.runtime.cache import remembered
from explorer.storage.project import Project, SavedSet, Values
from explorer.storage.served import Served, origin_of, titled, uploaded_labels
from explorer.storage.stability_folder import read_results, results_zip
from explorer.storage.studies import TABLE, Study
from explorer.storage.work import Abundances, Work, free_title


def new_work(served: Served) -> Work:
    work = Work({collection.title: collection for collection in served.collections})
    if served.results is None:
        return work
    study = Study.of(served.results)
    return replace(work, studies=(study,), view=study.settings)


def to_project(work: Work, served: Served) -> Project:
    return Project(
        settings=work.view,
        selections=work.selections,
        sets=(*(_saved_set(each, served) for each in work.sets.values()), *work.absent),
        tables={title: each.file for title, each in work.tables.items()},
        studies=tuple((_zipped(study.results), study.settings) for study in work.studies),
        field=work.field,
        question=work.question,
        launch=served.fingerprint,
        isochrone_file=work.isochrone_file,
    )


def resume(project: Project, served: Served) -> tuple[Work, list[str]]:
    """A workspace's work, and a sentence for each part of it that could not be opened.

    What was done with the files of another launch waits, unseen, until they are served again.
    """
    on_offer = {each.title: each.fingerprint for each in served.sets().values()}
    here = [s for s in project.sets if s.files or on_offer.get(s.served) == s.fingerprint]
    work, problems = _read(replace(project, sets=tuple(here)), served, may_reread=True)
    fresh = new_work(served)
    absent = [saved for saved in project.sets if saved not in here or saved.title not in work.sets]
    # A served set's title goes to its own reading, and never to an upload or a namesake.
    readings = sorted((s for s in here if s.served), key=lambda s: s.title == s.served)
    heirs = {saved.served: saved.title for saved in readings}
    taken = [*fresh.sets, *(saved.title for saved in project.sets)]
    titles = {s.title: free_title(s.title, taken) for s in project.sets if s.title in fresh.sets}
    titles |= {title: served_title for served_title, title in heirs.items()}
    work = _renamed(work, titles, {})
    absent = [replace(saved, title=titles.get(saved.title, saved.title)) for saved in absent]
    work = replace(work, sets=fresh.sets | work.sets, absent=tuple(absent))
    if project.launch != served.fingerprint:
        view = {key: value for key, value in work.view.items() if key != "set"}
        work = replace(work, view=view | fresh.view, studies=work.studies + fresh.studies)
    return work, problems


def beside(work: Work, project: Project, served: Served, is_host: bool) -> tuple[Work, list[str]]:
    """A project file's work, retitled so that adding it to `work` replaces no set or table."""
    theirs, problems = _read(project, served, is_host)
    sets, tables = dict[str, str](), dict[str, str]()
    for title, collection in theirs.sets.items():
        if title in work.sets and _saved_set(work.sets[title], served) != _saved_set(
            collection, served
        ):
            sets[title] = free_title(title, [*work.sets, *theirs.sets])
    for title, table in theirs.tables.items():
        if title in work.tables and work.tables[title].file != table.file:
            tables[title] = free_title(title, [*work.tables, *theirs.tables])
    return _renamed(theirs, sets, tables), problems + [
        f"You already have a different “{old}”, so the project's is called “{new}”."
        for old, new in (sets | tables).items()
    ]


def read_abundances(title: str, file: Upload | None) -> Abundances:
    """An uploaded table or, without a file, the fetched survey of that title."""
    surveys = {s.title: s.path for s in SURVEYS.values() if s.path.exists()}
    if file is None and title not in surveys:
        raise InputError(f"The table “{title}” is not on this server.")
    return Abundances(read_table(file or surveys[title]), file)


def _saved_set(collection: Collection, served: Served) -> SavedSet:
    origin, labels = origin_of(collection), uploaded_labels(collection)
    if base := served.behind(collection):
        return SavedSet(collection.title, (), labels, origin.options, base.title, base.fingerprint)
    files = tuple(source for source in origin.sources if isinstance(source, Upload))
    return SavedSet(collection.title, files, labels, origin.options)


@remembered
def _zipped(results: Results) -> Upload:
    return Upload("stability.zip", results_zip(results))


def _read(project: Project, served: Served, may_reread: bool) -> tuple[Work, list[str]]:
    problems: list[str] = []
    sets, tables, studies = {}, {}, []

    @contextmanager
    def attempt() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            problems.append(str(error))

    on_offer = served.sets()
    for saved in project.sets:
        with attempt():
            if saved.files:
                collection = _read_files(saved, problems)
            elif (base := on_offer.get(saved.served)) is None:
                raise InputError(f"The set “{saved.served}” is not on this server.")
            elif base.is_private and not may_reread and saved.options != base.origin.options:
                problems.append(f"Only the host can read “{base.title}” with other choices.")
                collection = base.read(base.origin.options, saved.labels)
            else:
                collection = base.read(saved.options, saved.labels)
            sets[saved.title] = titled(collection, saved.title)
    for title, file in project.tables.items():
        with attempt():
            tables[title] = read_abundances(title, file)
    for file, settings in project.studies:
        with attempt():
            results = read_results(file)
            studies.append(Study(results, settings) if settings else Study.of(results, tables))
    parts = (project.settings, project.selections, tables, tuple(studies))
    work = Work(sets, *parts, project.field, project.question)
    return replace(work, isochrone_file=project.isochrone_file), problems


def _read_files(saved: SavedSet, problems: list[str]) -> Collection:
    try:
        return Origin(saved.files, saved.labels, saved.options).read()
    except InputError as error:
        if not isinstance(error.__cause__, UnclearMembershipError):
            raise
    # The release that saved it passed over the column in question.
    problems.append(f"“{saved.title}” has no membership cut; the Data tab can give it one.")
    return Origin(saved.files, saved.labels, replace(saved.options, min_membership=0)).read()


def _renamed(work: Work, sets: dict[str, str], tables: dict[str, str]) -> Work:
    titles = {"set": sets, "map_guests": sets, "table": tables, TABLE: tables}

    def title(kind: str, old: Any) -> Any:
        return titles.get(kind, {}).get(old, old) if isinstance(old, str) else old

    def values(old: Values) -> Values:
        return {key: title(key, value) for key, value in old.items()}

    return replace(
        work,
        sets={title("set", t): titled(c, title("set", t)) for t, c in work.sets.items()},
        view=values(work.view),
        selections={
            (kind, title(kind, owner), *rest): values(chosen)
            for (kind, owner, *rest), chosen in work.selections.items()
        },
        tables={title("table", name): table for name, table in work.tables.items()},
        studies=tuple(Study(study.results, values(study.settings)) for study in work.studies),
    )
