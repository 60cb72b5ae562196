"""The results of a stability study as a folder or a zip: CSV tables, figures and settings.json."""

import io
import json
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from explorer.catalogs.sources import Source, Upload, files_in, name_of, opened, reading
from explorer.core.errors import InputError
from explorer.core.stability.design import METHODS, Cut, Design, Options
from explorer.core.stability.results import TABLES, Results, table
from explorer.runtime.files import whole_file
from explorer.storage.writing import csv_text

FORMAT, VERSION = "cmd-explorer stability", 1
SETTINGS = "settings.json"

_TABLE_FILES = [f"{name}.csv" for name in TABLES]
_PER_STAR = {"abundances": float, "runs": int, "sweep_labels": int}


def write_results(results: Results, folder: Path, figures: Mapping[str, bytes]) -> None:
    """Every file is written in full beside its place before any takes it."""
    check_destination(folder)
    files = _files(results, figures)
    stale = [name for name in _earlier_figures(folder) if name not in files]
    with ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(whole_file(folder / name)).write_bytes(content)
    for name in stale:
        (folder / name).unlink(missing_ok=True)


def check_destination(folder: Path) -> None:
    """Make the folder. Earlier results in it may be replaced, but nobody else's files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    ours = [folder / name for name in (SETTINGS, *_TABLE_FILES)] + list(folder.glob("figure_*"))
    if (clashes := [path for path in ours if path.exists()]) and not is_results(folder):
        raise InputError(f"{clashes[0]} is not from a stability run; choose another folder.")


def results_zip(results: Results) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in _files(results, {}).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def is_results(source: Source) -> bool:
    """Whether this is a folder or zip of stability results, of any version."""
    try:
        with reading(source), files_in(source) as files:
            return _settings(_by_name(source, files))["format"] == FORMAT
    except InputError:
        return False


def read_results(source: Source) -> Results:
    """Open a results folder, or a zip of one."""
    with reading(source), files_in(source) as files:
        named = _by_name(source, files)
        saved = _settings(named)
        if saved["version"] != VERSION:
            raise InputError(
                f"it is in format version {saved['version']}, and this release reads {VERSION}."
            )
        design = Design(
            feature_sets={name: tuple(set_) for name, set_ in saved["feature_sets"].items()},
            cuts=tuple(map(Cut.parse, saved["cuts"])),
            id_column=saved["id_column"],
            name_column=saved["name_column"],
        )
        results = Results(
            design,
            Options(int(saved["k"]), saved["method"], int(saved["controls"])),
            seed=int(saved["seed"]),
            source=str(saved["source"]),
            simulated=bool(saved["simulated"]),
            notes=tuple(map(str, saved["notes"])),
            complete=bool(saved["complete"]),
            **{name: _table(named, name) for name in TABLES},
        )
        if not _is_consistent(results):
            raise InputError("its tables do not agree with one another.")
        return results


def _files(results: Results, figures: Mapping[str, bytes]) -> dict[str, bytes]:
    design = results.design
    settings = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"cmd-explorer {version('cmd-explorer')}",
        "source": results.source,
        "simulated": results.simulated,
        "complete": results.complete,
        **asdict(results.options),
        "seed": results.seed,
        "id_column": design.id_column,
        "name_column": design.name_column,
        "feature_sets": design.feature_sets,
        "cuts": [str(cut) for cut in design.cuts],
        "notes": results.notes,
        "figures": [f"figure_{name}" for name in figures],
    }
    files = {f"figure_{name}": content for name, content in figures.items()}
    for name in TABLES:
        saved = getattr(results, name)
        if name in _PER_STAR:
            saved = pd.concat([results.labels["id"], saved], axis=1)
        files[f"{name}.csv"] = csv_text(saved).encode()
    # Last in, so first out of the stack: a folder is known as ours before any table lands in it.
    return files | {SETTINGS: json.dumps(settings, indent=2, ensure_ascii=False).encode() + b"\n"}


def _earlier_figures(folder: Path) -> list[str]:
    if not (folder / SETTINGS).exists():
        return []
    listed = _settings({SETTINGS: folder / SETTINGS}).get("figures", [])
    return [path.name for path in folder.glob("figure_*") if path.name in listed]


def _by_name(source: Source, files: list[Source] | None) -> dict[str, Source]:
    """The files beside settings.json, which in a zip may be inside a folder."""
    paths = {PurePath(name_of(file)): file for file in files or []}
    homes = [path.parent for path in paths if path.name == SETTINGS]
    if not isinstance(source, Upload) and (folder := Path(name_of(source)).expanduser()).is_dir():
        homes = [folder]
    elif len(homes) > 1:
        raise InputError(f"it holds {len(homes)} sets of results; zip one at a time.")
    return {path.name: file for path, file in paths.items() if path.parent in homes}


def _settings(files: Mapping[str, Source]) -> dict:
    if SETTINGS in files:
        with opened(files[SETTINGS]) as stream:
            saved = json.load(stream)
        if isinstance(saved, dict) and saved.get("format") == FORMAT:
            return saved
    raise InputError(f"it has no {SETTINGS} from a stability run.")


def _table(files: Mapping[str, Source], name: str) -> pd.DataFrame:
    if f"{name}.csv" not in files:
        raise InputError(f"{name}.csv is missing from it.")
    with opened(files[f"{name}.csv"]) as stream:
        lines = pd.read_csv(stream, dtype=str, keep_default_na=False, header=None)
    lines = lines.iloc[:, 1:] if name in _PER_STAR else lines  # the IDs are those in labels.csv
    cells = (
        lines[1:]
        .set_axis(_typed(lines.iloc[0].astype(str), str).tolist(), axis=1)
        .reset_index(drop=True)
    )
    if missing := [column for column in TABLES[name] if column not in cells]:
        raise InputError(f"its {name}.csv has no column {missing[0]}.")
    if cells.empty:
        return table(name)
    kinds = dict.fromkeys(cells, _PER_STAR.get(name, float)) | TABLES[name]
    return pd.DataFrame({column: _typed(cells[column], kind) for column, kind in kinds.items()})


def _typed(cells: pd.Series, kind: type) -> pd.Series:
    if kind is str:  # without the apostrophe that keeps a spreadsheet from running it
        return cells.str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    return cells.str.lower() == "true" if kind is bool else cells.replace("", "nan").astype(kind)


def _is_consistent(results: Results) -> bool:
    n, k = len(results.labels), results.options.k
    numbers = [
        results.labels["cluster"],
        results.runs,
        results.sweep_labels,
        results.confusion[["test_cluster", "predicted_cluster"]],
    ]
    return (
        len(results.runs) == len(results.abundances) == n
        and len(results.sweep_labels) in (0, n)
        and (n == 0 or k <= n)
        and sorted(results.labels["heat_map_position"]) == list(range(n))
        and all(np.all((part >= 0) & (part <= k), axis=None) for part in numbers)
        and set(results.labels["cluster"]) == set(results.clusters["cluster"])
        and set(results.sweep["parameter"]) <= {cut.column for cut in results.design.cuts}
        and set(results.choose_k["method"]) <= set(METHODS)
    )
