"""The Regression tab: how well the paper's model and the best one predict each label."""

from functools import partial

import pandas as pd
import panel as pn
from panel.viewable import Viewer

from explorer.core.data.collection import Collection
from explorer.core.data.labels import with_unit
from explorer.core.errors import InputError
from explorer.core.models import training
from explorer.core.models.regression import Validation, validate
from explorer.core.models.sensitivity import best_influences, linear_influences
from explorer.plots.regression import influence_table
from explorer.runtime.cache import remembered
from explorer.runtime.progress import Progress, Steps
from explorer.storage.model_file import gaia_model
from explorer.views.regression.cards import Outcome, RegressionCards
from explorer.views.state.jobs import Job, Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.cluster_controls import cluster_menu
from explorer.views.widgets.controls import Choice, progress_bar, slider
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text, heading

_DEPTHS = range(1, State.param.model_depth.bounds[1] + 1)

Linear = dict[str, dict[int, Outcome]]  # by label, then by depth


class RegressionView(Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._cards = state, RegressionCards(state)
        self._title, self._scores, self._notes = Text(), Text(), Text()
        self._bar = progress_bar()
        self._linear: Linear = {}
        self._best: dict[str, Outcome] = {}
        self._no_best = ""
        self._jobs: dict[str, Job] = {}
        self._linear_fits = Latest(state.visit, self._take_linear, self._notes.error)
        self._label, model = Choice(state.param.model_label), Choice(state.param.leaning_model)
        model.offer({"The best model": "best", "The linear model": "linear"})
        self.controls = column(
            self._label.widget,
            slider(state.param.model_depth),
            heading("One cluster"),
            cluster_menu(state, "Regression"),
            model.widget,
            margin=(10, 0),
        )
        state.follow("Regression", ["collection"], self._start)
        state.follow("Regression", ["model_depth", "model_label", "marked"], self._show)
        of_splits = ["cluster", "model_depth", "model_label", "leaning_model"]
        state.follow("Regression", of_splits, self._find_influence)

    @property
    def _target(self) -> str:
        chosen = self._state.model_label
        return chosen if chosen in self._linear else next(iter(self._linear))

    def _start(self) -> None:
        collection = self._state.collection
        for job in self._jobs.values():
            job.cancel()
        self._linear, self._best, self._no_best = {}, {}, "The best model is training…"
        folds = training.quick_folds(collection)
        self._title.title(
            f"Labels of “{collection.title}”, from quadtree features",
            "RMS errors on clusters that the model has not seen: each is left out in turn"
            + f", or for the best model one of {folds} folds" * bool(folds)
            + ". Click a point to open its cluster.",
        )
        labels = [str(name) for name in collection.labels]
        self._label.offer({with_unit(name): name for name in labels})
        self._scores.say()
        self._cards.clear()
        self._cards.layout.visible = bool(labels)
        unlabelled = "This set has no labels; add a table of them in the Data tab."
        self._notes.say(unlabelled * (not labels), kind="info")
        self._linear_fits.request(lambda: (collection, folds, _linear_fits(collection)))

    def _take_linear(self, found: tuple[Collection, int | None, Linear]) -> None:
        collection, folds, linear = found
        if collection is not self._state.collection or not linear or self._linear:
            return
        self._linear = linear
        self._show()
        self._find_influence()
        targets = training.usable_targets(collection)
        steps = training.validate_best(collection, targets, gaia_model(), folds)
        self._bar.param.update(value=0, visible=True)
        self._jobs["best"] = Job(
            self._state.visit, steps, self._advance, self._best_ended, self._take_best
        )

    def _advance(self, progress: Progress) -> None:
        self._bar.value = round(100 * progress.share)

    def _take_best(self, results: list[Validation]) -> None:
        self._best = {result.target: result for result in results}

    def _best_ended(self, failure: str | None) -> None:
        self._bar.visible = False
        rare = f"The best model needs this label for {training.FEWEST_LABELLED} clusters."
        self._no_best = failure or rare
        self._show()

    def _show(self) -> None:
        if not self._linear:
            return
        depth, target = self._state.model_depth, self._target
        linear = {label: by_depth[depth] for label, by_depth in self._linear.items()}
        best = {label: self._best.get(label, self._no_best) for label in linear}
        rows = [_scores(label, depth, linear[label], best[label]) for label in linear]
        self._scores.table(pd.DataFrame(rows), digits=4)
        fits = [fit for fit in (*linear.values(), *best.values()) if isinstance(fit, Validation)]
        self._notes.say(*dict.fromkeys(note for fit in fits for note in fit.notes), kind="info")
        self._cards.show_fit("linear", target, linear[target], linear[target])
        self._cards.show_fit("best", target, best[target], linear[target])
        self._cards.show_depths(target, self._linear[target], best[target])

    def _find_influence(self) -> None:
        state = self._state
        if not self._linear:
            return
        if "influence" in self._jobs:
            self._jobs["influence"].cancel()
        model, target = state.leaning_model, self._target
        show = partial(self._cards.show_influence, model, target, state.cmd)
        steps = _influence(state.collection, state.cluster, model, target, state.model_depth)
        self._jobs["influence"] = Job(state.visit, steps, None, lambda why: why and show(why), show)

    def __panel__(self) -> pn.Column:
        parts = self._title, self._scores, self._bar, self._notes, self._cards.layout
        return column(*parts, margin=(8, 0))


def _scores(label: str, depth: int, linear: Outcome, best: Outcome) -> dict[str, object]:
    first, second = (fit if isinstance(fit, Validation) else None for fit in (linear, best))
    either, nothing = first or second, float("nan")
    return {
        "Label": with_unit(label),
        "Clusters": f"{len(either.true):,}" if either else None,
        "Predicting the mean": either.baseline_rms if either else nothing,
        f"Linear, depth {depth}": first.rms if first else nothing,
        "Best": second.rms if second else nothing,
        "Within best's interval": f"{second.coverage:.0%}" if second else None,
    }


@remembered
def _linear_fits(collection: Collection) -> Linear:
    def attempt(target: str, depth: int) -> Outcome:
        try:
            return validate(collection, target, depth)
        except InputError as error:
            return str(error)

    return {name: {d: attempt(name, d) for d in _DEPTHS} for name in collection.labels}


def _influence(
    collection: Collection, name: str, model: str, target: str, depth: int
) -> Steps[pd.DataFrame]:
    if model == "linear":
        validate(collection, target, depth)  # which refuses what cannot be fitted
        return influence_table(linear_influences(collection, target, name, depth))
    usable = training.usable_targets(collection)
    steps = training.train(collection, usable if target in usable else [target], gaia_model(), name)
    return influence_table(best_influences((yield from steps), target, collection.cmds[name]))
