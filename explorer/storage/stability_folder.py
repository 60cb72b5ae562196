"""The results of a stability study as a folder or a zip: CSV tables, figures and settings.json."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from explorer.catalogs.sources import Source, Upload, files_in, name_of, opened, reading
from explorer.core.errors import InputError
from explorer.core.phrases import listed
from explorer.core.stability.design import METHODS, Cut, Design, Options
from explorer.core.stability.results import TABLES, Results, table
from explorer.runtime.files import check_writable, real_path, whole_file
from explorer.storage.writing import csv_text, rounded

FORMAT, VERSION = "cmd-explorer stability", 2
SETTINGS, REPORT = "settings.json", "report.html"

_TABLE_FILES = [f"{name}.csv" for name in TABLES]
_PER_STAR = {"abundances": float, "runs": int, "sweep_labels": int}


def write_results(
    results: Results, folder: Path, figures: Mapping[str, bytes], report: bytes = b""
) -> None:
    """Every file is written in full beside its place before any takes it."""
    check_destination(folder)
    folder = real_path(folder)
    files = ({REPORT: report} if report else {}) | _files(results, figures)
    stale = [name for name in (REPORT, *_earlier_figures(folder)) if name not in files]
    with ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(whole_file(folder / name)).write_bytes(content)
    for name in stale:
        (folder / name).unlink(missing_ok=True)


def check_destination(folder: Path) -> None:
    """Make the folder. Earlier results in it may be replaced, but nobody else's files."""
    home = real_path(folder)
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    clashes = files_at_stake(folder)
    if is_results(home):  # in version 1, files of these two names are the user's own
        is_old = _settings({SETTINGS: home / SETTINGS})["version"] == 1
        clashes = [path for path in clashes if is_old and path.name in ("stars.csv", REPORT)]
    if clashes:
        raise InputError(f"{clashes[0]} is not from a stability run; choose another folder.")
    for name in (SETTINGS, REPORT, *_TABLE_FILES, *_earlier_figures(home)):
        check_writable(folder / name)


def files_at_stake(folder: Path) -> list[Path]:
    """The files there whose names results could take."""
    patterns = SETTINGS, REPORT, *_TABLE_FILES, "figure_*"
    return [folder / path.name for name in patterns for path in real_path(folder).glob(name)]


def results_zip(results: Results) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in _files(results, {}).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def is_results(source: Source) -> bool:
    """Whether this is a folder or zip of stability results, of any version."""
    try:
        with reading(source):
            return _settings(_by_name(source, files_in(source)))["format"] == FORMAT
    except InputError:
        return False


def read_results(source: Source) -> Results:
    """Open a results folder, or a zip of one.

    Rows may be in any order. Tables that have lost rows, or that disagree, raise InputError.
    """
    with reading(source):
        named = _by_name(source, files_in(source))
        saved = _settings(named)
        if saved["version"] not in range(1, VERSION + 1):
            raise InputError(
                f"it is in format version {saved['version']}, and this release reads "
                f"up to {VERSION}."
            )
        design = Design(
            feature_sets={name: tuple(set_) for name, set_ in saved["feature_sets"].items()},
            cuts=tuple(map(Cut.parse, saved["cuts"])),
            id_column=saved["id_column"],
            name_column=saved["name_column"],
        )
        absent = {"stars": table("stars")} if saved["version"] == 1 else {}
        read = {name: _table(named, name) for name in TABLES if name not in absent}
        tables = _joined(read | absent, design)
        results = Results(
            design,
            Options(int(saved["k"]), saved["method"], int(saved["controls"])),
            seed=int(saved["seed"]),
            source=str(saved["source"]),
            simulated=bool(saved["simulated"]),
            notes=tuple(map(str, saved["notes"])),
            complete=bool(saved["complete"]),
            **tables,
        )
        _check_shapes(tables, saved.get("shapes", {}))  # which early folders lack
        _check_agreement(results)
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
        "shapes": {name: getattr(results, name).shape for name in TABLES},
        "figures": [f"figure_{name}" for name in figures],
    }
    files = {f"figure_{name}": content for name, content in figures.items()}
    for name in TABLES:
        saved = getattr(results, name)
        if name in _PER_STAR:
            saved = saved.copy()
            saved.insert(0, "id", results.labels["id"], allow_duplicates=True)
        files[f"{name}.csv"] = csv_text(rounded(saved)).encode()
    # Last in, so first out of the stack: a folder is known as ours before any table lands in it.
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    return files | {
        SETTINGS: text.encode(errors="backslashreplace")
    }  # a file name may not be UTF-8


def _earlier_figures(folder: Path) -> list[str]:
    if not (folder / SETTINGS).exists():
        return []
    ours = _settings({SETTINGS: folder / SETTINGS}).get("figures", [])
    return [path.name for path in folder.glob("figure_*") if path.name in ours]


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
    """A table in its file's order. One with a row for each star is indexed by ID."""
    if f"{name}.csv" not in files:
        raise InputError(f"{name}.csv is missing from it.")
    try:
        with opened(files[f"{name}.csv"]) as stream:
            lines = pd.read_csv(stream, dtype=str, keep_default_na=False, header=None)
        header = _typed(lines.iloc[0].astype(str), str).tolist()
        cells = lines[1:].set_axis(header, axis=1).reset_index(drop=True)
        needed = ["id"] if name in _PER_STAR else TABLES[name]
        if missing := [column for column in needed if column not in header]:
            raise InputError(f"it has no column {missing[0]}.")
        if name in _PER_STAR:
            at = header.index("id")  # the first, as a feature may have the same name
            ids = _typed(cells.iloc[:, at], str)
            cells = cells.iloc[:, np.arange(len(header)) != at].set_axis(ids)
        kinds = dict.fromkeys(cells, _PER_STAR.get(name, float)) | TABLES[name]
        return pd.DataFrame({column: _typed(cells[column], kind) for column, kind in kinds.items()})
    except ValueError as error:
        cause = " ".join(str(error).split())[:160].rstrip(".")
        raise InputError(f"its {name}.csv is damaged ({cause}).") from error


def _typed(cells: pd.Series, kind: Any) -> pd.Series:
    if kind is str:  # without the apostrophe that keeps a spreadsheet from running it
        return cells.str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    if kind == "Int64":
        return _typed(cells, float).astype(kind)
    return cells.str.lower() == "true" if kind is bool else cells.replace("", "nan").astype(kind)


def _joined(tables: dict[str, pd.DataFrame], design: Design) -> dict[str, pd.DataFrame]:
    """The tables in a study's own order, wherever a row's position has a meaning.

    The other tables are only ever looked up by their columns.
    """
    labels = tables["labels"].sort_values("id")
    ids, joined = list(labels["id"].unique()), {"labels": labels}
    _require_rows("labels", list(labels["id"]), ids, "")
    for name in _PER_STAR:
        if tables[name].columns.empty:  # its stage has not run, or there are no cuts
            joined[name] = table(name)
        else:
            _require_rows(name, list(tables[name].index), ids, "labels.csv")
            joined[name] = tables[name].loc[ids]
    _require_rows(
        "clusters", list(tables["clusters"]["cluster"]), list(labels["cluster"]), "labels.csv"
    )
    points = [cut.at(value) for cut in design.cuts for value in cut.grid] if ids else []
    _require_rows("sweep", list(tables["sweep"]["cut"]), points, SETTINGS)
    methods = list(METHODS)
    if unknown := set(tables["choose_k"]["method"]) - set(methods):
        raise InputError(f"its choose_k.csv has the unknown method {listed(unknown, 1)}.")
    joined |= {
        "clusters": tables["clusters"].sort_values("cluster"),
        "held_out": tables["held_out"].sort_values("id"),
        "stars": tables["stars"].sort_values("row"),
        "sweep": tables["sweep"].sort_values("cut", key=lambda cuts: cuts.map(points.index)),
        "choose_k": tables["choose_k"]
        .sort_values("k")
        .sort_values("method", key=lambda names: names.map(methods.index), kind="stable"),
    }
    return {name: rows.reset_index(drop=True) for name, rows in (tables | joined).items()}


def _require_rows(name: str, keys: Sequence[Any], wanted: Sequence[Any], other: str) -> None:
    """Refuse unless the table has one row for each key that the `other` file has, and no more."""
    faults = {
        "has more than one row for {}": [key for key, n in Counter(keys).items() if n > 1],
        f"has no row for {{}} of {other}": set(wanted) - set(keys),
        f"has {{}}, unlike {other}": set(keys) - set(wanted),
    }
    for fault, found in faults.items():
        if found:
            raise InputError(f"its {name}.csv {fault.format(listed(sorted(found), 3))}.")


def _check_shapes(tables: Mapping[str, pd.DataFrame], shapes: Mapping[str, list[int]]) -> None:
    for name, (n_rows, n_columns) in shapes.items():
        if len(tables[name]) != n_rows:
            raise InputError(
                f"its {name}.csv has {len(tables[name]):,} rows, but was saved with {n_rows:,}."
            )
        if tables[name].shape[1] < n_columns:
            raise InputError(f"its {name}.csv has lost a column since it was saved.")


def _check_agreement(results: Results) -> None:
    labels, k, forest = results.labels, results.options.k, ["imputation", "features"]
    numbers = [
        labels["cluster"],
        results.runs,
        results.sweep_labels,
        results.confusion[["test_cluster", "predicted_cluster"]],
    ]
    sizes = labels.groupby("cluster").size()
    predicted = results.confusion.groupby(forest)["n_stars"].sum()
    forests = results.generalizability[forest].itertuples(index=False, name=None)
    agreements = {
        "labels.csv and clusters.csv": list(sizes) == list(results.clusters["n_stars"]),
        "labels.csv and runs.csv": len(labels) == len(results.runs),
        "labels.csv and abundances.csv": len(labels) == len(results.abundances),
        "sweep.csv and sweep_labels.csv": set(results.sweep_labels)
        == set(results.sweep.dropna(subset="n_changed")["cut"]),
        "confusion.csv and generalizability.csv": sorted(predicted.index) == sorted(forests),
        "confusion.csv and held_out.csv": set(predicted) | {0} == {len(results.held_out), 0},
        "stars and their heat map positions": sorted(labels["heat_map_position"])
        == list(range(len(labels))),
        "sweep.csv and settings.json": set(results.sweep["parameter"])
        <= {cut.column for cut in results.design.cuts},
        "cluster numbers and k": (labels.empty or k <= len(labels))
        and all(np.all((part >= 0) & (part <= k), axis=None) for part in numbers),
    }
    for parts, agree in agreements.items():
        if not agree:
            raise InputError(f"its {parts} do not agree.")
