"""Keeping a command from overwriting what it reads."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from explorer.catalogs.archives.fetched import locate
from explorer.catalogs.columns.names import is_results_table
from explorer.catalogs.formats import read_table
from explorer.catalogs.sources import files_in, is_called_labels, name_of
from explorer.core.errors import InputError
from explorer.runtime.files import check_writable, real_path
from explorer.storage.writing import check_table_path


def check_output(output: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an `-o FILE` that cannot or must not be written."""
    if output:
        protect(inputs, [output])
        check_table_path(output)


def check_figure(figure: Path | None, inputs: Iterable[Path | None]) -> None:
    """The same for a `--figure FILE`."""
    if not figure:
        return
    if figure.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot write {figure}: a figure is .png, .svg or .pdf.")
    protect(inputs, [figure])
    check_writable(figure)


def protect(inputs: Iterable[Path | None], outputs: Iterable[Path]) -> None:
    """Refuse if an output is, under any name or link, a file that the inputs stand for."""
    at_risk = {identity: path for path in outputs if (identity := _identity(real_path(path)))}
    for source in filter(None, inputs) if at_risk else ():
        for file, was_named in _files_of(source):
            output = at_risk.get(_identity(file) or ())
            if output and (was_named or not _is_passed_over(file)):
                what = f"the input {source}" if was_named else f"part of the input {source}"
                raise InputError(f"Cannot write {output}: it is {what}; give -o another name.")


def _identity(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _files_of(source: Path) -> Iterator[tuple[Path, bool]]:
    """Each file on disk, and whether it was named and not merely found in a folder."""
    survey = locate(source)
    path = survey.folder if survey else real_path(source)
    if not path.is_dir():
        yield path, True
        return
    with suppress(OSError):  # the reader reports what cannot be listed
        yield from ((Path(name_of(file)), False) for file in files_in(path) or ())


def _is_passed_over(file: Path) -> bool:
    """Whether it is an earlier run's output, which the reader leaves out of a folder."""
    with suppress(InputError):
        return not is_called_labels(file) and is_results_table(read_table(file).names)
    return False
