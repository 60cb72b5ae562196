"""What becomes of the files that a visitor sends. Each is read in turn, beside the page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from explorer.catalogs.archives.fetched import Cone
from explorer.catalogs.archives.surveys import SURVEYS, Survey
from explorer.catalogs.collection import Origin, with_labels
from explorer.catalogs.columns.recognition import UnclearError
from explorer.catalogs.contaminants import read_field
from explorer.catalogs.formats import read_table
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.preview import preview
from explorer.catalogs.sources import UnreadableError, Upload, reading
from explorer.core.data.collection import Collection
from explorer.core.errors import InputError
from explorer.storage.packing import beside, read_abundances
from explorer.storage.project import Question, is_project, read_project
from explorer.storage.served import Served, ServedSet, origin_of, reread, titled
from explorer.storage.stability_folder import is_results, read_results
from explorer.storage.studies import SAMPLE_TABLE, TABLE, Study
from explorer.storage.work import Work, free_title
from explorer.views.state.page_state import State
from explorer.views.state.resolution import opening_cluster, view_defaults
from explorer.views.state.snapshot import SET
from explorer.views.state.workspace import Outcome, Status

FEWEST_STARS = 8  # below this, the page's opening depth has empty cells
_RESERVED = [SAMPLE_TABLE, *(survey.title for survey in SURVEYS.values())]


class Intake:
    """Its tasks hold nothing of the page, which may be gone by the time they run."""

    def __init__(self, state: State) -> None:
        self._read, self._served, self._is_host = state.read, state.launch.served, state.is_host

    def drop(self, files: list[Upload]) -> None:
        """Projects and stability results are told by their content; the rest are catalogues."""
        catalogues = []
        for file in files:
            if is_project(file):
                self.project(file)
            elif file.content.startswith(b"PK") and is_results(file):
                self.results(file)
            else:
                catalogues.append(file)
        if catalogues:
            self._read(
                f"Reading {catalogues[0].name}…", partial(_drop, Question(tuple(catalogues)))
            )

    def answer(self, options: ReadOptions | None = None) -> None:
        """Try again to open the files that are waiting, if any are."""
        self._read("Reading…", partial(_answer, options))

    def read_again(self, title: str, options: ReadOptions, without: Upload | None = None) -> None:
        served = self._served

        def task(work: Work, _: str) -> Outcome:
            old = _still_open(work, title)
            if without:
                rest = tuple(file for file in old.origin.sources if file is not without)
                labels = None if old.origin.labels is without else old.origin.labels
                old = replace(old, origin=Origin(rest, labels))
            new = with_enough_stars(reread(old, options, served))
            return replace(_opened(new), undo=f"“{title}” was read again.")

        self._read(f"Reading {title}…", task)

    def set_aside(self) -> None:
        """Stop asking about the files that are waiting."""
        self._read("", _set_aside)

    def leave_out(self, file: Upload) -> None:
        """Of the files that are waiting."""
        self._read("Reading…", partial(_leave_out, file))

    def offered(self, title: str) -> None:
        """One of the server's sets, or else a fetched cone."""
        base = self._served.sets().get(title)
        task = partial(_served, base) if base else partial(_cone, Cone(title))
        self._read(f"Reading {title}…", task)

    def labels(self, file: Upload) -> None:
        self._read(f"Reading {file.name}…", partial(_labels, file))

    def field(self, file: Upload) -> None:
        self._read(f"Reading {file.name}…", partial(_field, file))

    def abundances(self, file: Upload | None, title: str = "") -> None:
        """An upload, or the fetched survey with that title."""
        title = file.name if file else title
        self._read(f"Reading {title}…", partial(_abundances, file, title))

    def results(self, file: Upload) -> None:
        def task(work: Work, _: str) -> Outcome:
            study = Study.of(read_results(file), work.tables)
            status = _success(f"The Stability tab now shows the results in {file.name}.")
            return Outcome(status, lambda now: now.showing(study), study.settings)

        self._read(f"Reading {file.name}…", task)

    def project(self, file: Upload) -> None:
        served, is_host = self._served, self._is_host

        def task(work: Work, _: str) -> Outcome:
            theirs, problems = beside(work, read_project(file), served, is_host)
            status = Status(
                ("The project is open.", *problems), "warning" if problems else "success"
            )
            undo = f"Opened {file.name} beside your own work."
            return Outcome(
                status, lambda now: now.plus(theirs), view_defaults() | theirs.view, undo
            )

        self._read(f"Opening {file.name}…", task)


def open_fetched(data: Survey | Cone, served: Served, work: Work, title: str) -> Outcome:
    if isinstance(data, Cone):
        return _cone(data, work, title)
    if not data.is_photometry:
        return _abundances(None, data.title, work, title)
    return _served(served.sets()[data.title], work, title)


def _served(base: ServedSet, work: Work, _: str) -> Outcome:
    return _opened(work.sets[base.title] if base.title in work.sets else base.read(ReadOptions()))


def _cone(cone: Cone, work: Work, title: str) -> Outcome:
    """Held as an upload is, so that a project has the stars and a later fetch leaves them alone.

    The file is called by the cluster's name, which is then its path in "Show the code".
    """
    with reading(cone.name):
        file = Upload(cone.name, cone.path.read_bytes())
    return open_held(file, work, title)


def open_held(file: Upload, work: Work, title: str) -> Outcome:
    """A file of the server's, as if it were dropped; or the set that it has already become."""
    same = work.set_from((file,))
    return _opened(same) if same else _drop(Question((file,)), work, title)


def _set_aside(work: Work, _: str) -> Outcome:
    undo = f"{work.question.file} was still waiting, and is set aside." if work.question else ""
    return Outcome(Status(), _asking(None), undo=undo)


def _drop(waiting: Question, work: Work, title: str) -> Outcome:
    return replace(_open(waiting, work, title), undo=_set_aside(work, title).undo)


def _answer(options: ReadOptions | None, work: Work, title: str) -> Outcome:
    if not work.question:
        return Outcome(None)
    return _open(replace(work.question, options=options or work.question.options), work, title)


def _open(waiting: Question, work: Work, open_title: str) -> Outcome:
    origin = Origin(waiting.files, None, waiting.options)
    try:
        collection = with_enough_stars(origin.read())
    except InputError as error:
        file = error.name if isinstance(error, UnreadableError) else waiting.files[0].name
        problem = str(error)
        if isinstance(unclear := error.__cause__, UnclearError):
            problem = problem.replace(f"; {unclear.advice}", "")
        if len(waiting.files) == 1 and preview(origin, file) is None:  # No answer would help.
            return Outcome(
                Status((problem, f"“{open_title}” is still open."), "error"), _asking(None)
            )
        return Outcome(Status(), _asking(replace(waiting, file=file, problem=problem)))
    problems = []
    try:
        collection = with_labels(collection, waiting.labels) if waiting.labels else collection
    except InputError as error:
        problems.append(str(error))
    title = free_title(collection.title, [*work.sets, *_RESERVED, *(s.title for s in work.absent)])
    outcome = _opened(titled(collection, title), *problems)
    return replace(outcome, change=lambda now: replace(outcome.change(now), question=None))


def _asking(question: Question | None) -> Callable[[Work], Work]:
    return partial(replace, question=question)


def _opened(collection: Collection, *problems: str) -> Outcome:
    sentence = f"Opened “{collection.title}”. The other tabs now show it."
    status = Status((sentence, *problems), "warning" if problems else "success")
    return Outcome(status, lambda work: work.with_set(collection), {SET: collection.title})


def _leave_out(file: Upload, work: Work, _: str) -> Outcome:
    waiting = work.question
    rest = tuple(each for each in waiting.files if each is not file) if waiting else ()
    return Outcome(Status(), _asking(replace(waiting, files=rest) if waiting and rest else None))


def _labels(file: Upload, work: Work, title: str) -> Outcome:
    if work.question:
        read_table(file)
        status = Status((f"{file.name} will label the files that are waiting.",))
        return Outcome(status, _asking(replace(work.question, labels=file)))
    old = _still_open(work, title)
    new = with_labels(replace(old, origin=origin_of(old)), file)
    matched = len(new.labels.dropna(how="all"))
    status = _success(f"{matched:,} of {len(new.cmds):,} clusters have labels, in “{title}”.")
    undo = f"{file.name} has replaced the labels of “{title}”." * bool(len(old.labels.columns))
    return Outcome(status, lambda now: now.with_set(new), undo=undo)


def _field(file: Upload, work: Work, title: str) -> Outcome:
    collection = _still_open(work, title)
    cluster = work.selections.get(("set", title), {}).get("cluster", "")
    axes = (collection.entries.get(cluster) or collection.entries[opening_cluster(collection)]).axes
    # The bands of files that are waiting are not known yet.
    n_stars = len(read_table(file) if work.question else read_field(file, axes))
    status = _success(
        f"{n_stars:,} field stars from {file.name} are now a source of contaminants in the CMD tab."
    )
    undo = f"{file.name} has replaced {work.field.name} as the field." if work.field else ""
    return Outcome(status, partial(replace, field=file), undo=undo)


def _abundances(file: Upload | None, title: str, work: Work, _: str) -> Outcome:
    opened = read_abundances(title, file)
    if file and (title not in work.tables or work.tables[title].file != file):
        title = free_title(title, [*work.tables, *_RESERVED])
    notes = (f"{title}: {note}." for note in opened.table.notes)
    status = _success(f"The Stability tab now has {title}: {len(opened.table):,} rows.", *notes)
    return Outcome(
        status, lambda now: replace(now, tables=now.tables | {title: opened}), {TABLE: title}
    )


def _success(*sentences: str) -> Status:
    return Status(sentences, "success")


def _still_open(work: Work, title: str) -> Collection:
    if title not in work.sets:
        raise InputError(f"“{title}” has been closed.")
    return work.sets[title]


def with_enough_stars(collection: Collection) -> Collection:
    most = max(entry.n_stars for entry in collection.entries.values())
    if most < FEWEST_STARS:
        raise InputError(
            f"{collection.title} has too few stars: {most} usable, where {FEWEST_STARS} are needed."
        )
    return collection
