"""A short Python script that reproduces the numbers on a tab. Users' text goes in through repr."""

from dataclasses import asdict
from pathlib import Path

import panel as pn

from explorer.catalogs.archives.surveys import SURVEYS
from explorer.catalogs.samples import CONES, sample_cone
from explorer.catalogs.sources import Source, Upload, short_name, stem_of
from explorer.core.data.collection import Collection
from explorer.storage.project import Values
from explorer.views.map.sets import map_sets
from explorer.views.state.jobs import Settled
from explorer.views.state.page_state import State
from explorer.views.state.resolution import recipe_of
from explorer.views.state.settings import SEARCH
from explorer.views.state.snapshot import SET
from explorer.views.widgets.controls import button
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text
lazy from explorer.core.models.choice import teachers
lazy from explorer.core.models.training import quick_folds, usable_targets
lazy from explorer.storage.model_file import gaia_model


def script_panel(state: State) -> pn.Column:
    code = Text().code(script(state))
    changed = Settled(state.visit, lambda: code.code(script(state))).trigger
    state.watch(changed)
    state.param.watch(changed, ["library", "field", "isochrone_file"])
    name = "cmd_explorer_script.py"
    return column(
        Text().say("This gives the numbers on the open tab. Run it beside any uploaded files."),
        code,
        button("Save script", lambda: state.bridge.save(name, script(state).encode())),
    )


def script(state: State) -> str:
    write = {"Map": _map, "Regression": _regression, "Stability": _stability, "Data": _features}
    write |= {"Members": _members, "Fit": _fit}
    return "\n".join(["import explorer", "", *write.get(state.tab, _splits)(state), ""])


def _cmd(state: State) -> list[str]:
    lines = [_load(state, state.collection), f"cmd = clusters.cmds[{state.cluster!r}]"]
    if state.regions:
        lines.append(f"cmd = explorer.apply_regions(cmd, {state.regions!r})")
    return lines


def _fit(state: State) -> list[str]:
    file = state.isochrone_file
    options = state.fit_options() | {"isochrones": file and _path(state, file)}
    given = "".join(f", {name}={value!r}" for name, value in options.items() if value)
    lines = [
        f"fit = explorer.fit_isochrone(cmd{given})",
        "print(fit.to_frame().to_csv(index=False))",
    ]
    if not state.fit_follows:
        lines.append(f"fit = fit.moved_to(**{state.fit_sliders()!r})  # by hand")
    return [*_cmd(state), *lines, "print('goodness:', fit.goodness)"]


def _splits(state: State) -> list[str]:
    lines = _cmd(state)
    field = f", {_path(state, state.field)!r}" if state.field and state.source == "file" else ""
    lines += [
        f"pool, note = explorer.contaminants(cmd, {state.source!r}{field})",
        f"perturber = explorer.Perturber(cmd, pool, seed={state.seed})",
        "now = explorer.Perturbation(",
        *(f"    {name}={value!r}," for name, value in asdict(state.perturbation()).items()),
        ")",
    ]
    cases = "[now]" if state.tab == "CMD" else "[*map(explorer.Perturbation, (1, 5, 10, 20)), now]"
    return [
        *lines,
        f"for case in {cases}:",
        f"    splits = explorer.compare(perturber, case, depth={state.depth})",
        "    print(splits.to_csv(index=False))",
        *(_estimate(state) if state.tab == "CMD" else []),
    ]


def _estimate(state: State) -> list[str]:
    axes = state.collection.entries[state.cluster].axes
    teacher = next(teachers(axes, [state.collection, *state.library.values()]), None)
    if teacher is None and not gaia_model().axes.matches(axes):
        return ["print(explorer.estimate(perturber.cmd).to_csv(index=False))"]
    lines, train = ["spoilt = perturber.as_cmd(perturber.apply(now))"], None
    if teacher is not None:
        train = "clusters" if teacher is state.collection else "labelled"
        lines += [_load(state, teacher, train)] * (train != "clusters")
    return [*lines, f"print(explorer.estimate(spoilt, train={train}).to_csv(index=False))"]


def _members(state: State) -> list[str]:
    if state.collection.origin is None:  # It has no motions, and the tab offers this instead.
        lines = ["members = explorer.find_members(explorer.sample_cone('young'))  # simulated"]
    else:
        lines = _search(state, state.recipe())
    return [
        *lines,
        "print(*members.describe(), sep='\\n')",
        f"print((members.probability > {state.cut()}).sum(), 'stars are above the cut')",
    ]


def _search(state: State, recipe: Values) -> list[str]:
    near, choice, lassos = (recipe[key] for key in SEARCH)
    where = f", near={tuple(near)!r}" if near else f", cluster={choice}" * (choice > 1)
    cones = state.workspace.work.sets.get(recipe[SET], state.collection)
    return [
        _load(state, cones, "cones", as_files=True),
        f"cone = cones.cmds[{recipe['cluster']!r}]",
        f"members = explorer.find_members(cone{where}, colourless=True)",
        *[f"members = explorer.apply_lassos(members, {lassos!r})"] * bool(lassos),
    ]


def _map(state: State) -> list[str]:
    own, *guests = map_sets(state)
    lines = [_load(state, own), *(_load(state, other, "guests") for other in guests)]
    placed = f", guests=explorer.feature_table(guests, {state.map_depth})" * len(guests)
    return [
        *lines,
        f"features = explorer.feature_table(clusters, {state.map_depth})",
        f"layout = explorer.map_clusters(features, perplexity={state.perplexity}, "
        f"seed={state.map_seed}, shape_only={state.shape_only}{placed})",
        "for name, (x, y) in zip(layout.names, layout.positions):",
        "    print(name, x, y)",
        "print('neighbours kept:', layout.kept)",
    ]


def _regression(state: State) -> list[str]:
    best = f"explorer.validate_best(clusters, folds={quick_folds(state.collection)})"
    skip = "except explorer.InputError as reason:"
    lines = [
        _load(state, state.collection),
        "for label in clusters.labels:",
        "    try:",
        f"        result = explorer.validate(clusters, label, depth={state.model_depth})",
        "        print(label, result.rms, result.baseline_rms)",
        f"    {skip}",
        "        print(label, reason)",
    ]
    if usable_targets(state.collection):
        lines += [
            "try:",
            f"    for result in {best}:",
            "        print('best:', result.target, result.rms, result.coverage)",
            skip,
            "    print('best:', reason)",
        ]
    return lines


def _features(state: State) -> list[str]:
    table = f"explorer.feature_table(clusters, {state.depth}).to_frame()"
    return [_load(state, state.collection), f"print({table}.to_csv(index=False))"]


def _stability(state: State) -> list[str]:
    chosen, words = state.stability_settings, ["stability"]
    if table := state.tables.get(chosen.table):
        surveys = (survey.name for survey in SURVEYS.values() if survey.title == chosen.table)
        words.append(f"./{_path(state, table.file)}" if table.file else next(surveys))
    words += ["-k", str(chosen.k), "--method", chosen.method, "--seed", str(chosen.seed)]
    options = [("--id", chosen.id_column), ("--names", chosen.name_column)]
    options += [("--feature", name) for name in chosen.features]
    options += [("--cut", line.strip()) for line in chosen.cuts.splitlines()]
    words += [f"{flag}={value}" for flag, value in options if value]
    words += ["--no-controls"] * (not chosen.with_controls)
    return [f"explorer.main({[*words, '-o', 'stability-results']!r})"]


def _load(
    state: State, collection: Collection, variable: str = "clusters", as_files: bool = False
) -> str:
    """A set of members is found again in its cone, unless it is wanted `as_files`."""
    origin = collection.origin
    if origin is None:
        return f"{variable} = explorer.sample_collection()  # simulated"
    lines, arguments = [], [f"[{', '.join(_file(state, source) for source in origin.sources)}]"]
    if not as_files and (recipe := recipe_of(collection.title, state.workspace.work)):
        lines = _search(state, recipe)
        arguments = [f"{{{next(iter(collection.cmds))!r}: members.stars}}"]
    if origin.labels:
        arguments.append(f"labels={_path(state, origin.labels)!r}")
    if given := origin.options.given():
        keywords = ", ".join(f"{name}={value!r}" for name, value in given.items())
        arguments.append(f"options=explorer.ReadOptions({keywords})")
    return "\n".join([*lines, f"{variable} = explorer.open_collection({', '.join(arguments)})"])


def _file(state: State, source: Source) -> str:
    name = stem_of(source)
    is_like = isinstance(source, Upload) and name in CONES
    if is_like and source == Upload(sample_cone(name).name, sample_cone(name).read_bytes()):
        return f"explorer.sample_cone({name!r})"
    return repr(_path(state, source))


def _path(state: State, source: Source) -> str:
    """Only the host is shown where the server keeps its files."""
    if state.is_host and not isinstance(source, Upload) and Path(str(source)).exists():
        return str(Path(str(source)).resolve())
    return short_name(source)
