"""Estimates and their scores in one call each, as the dashboard makes them."""

from collections.abc import Sequence

import pandas as pd

from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection
from explorer.core.models import training
from explorer.core.models.model import Model
from explorer.core.models.network import USUAL_TARGETS
from explorer.core.models.regression import Validation
from explorer.core.models.summary import summarise
from explorer.runtime.progress import finish
from explorer.storage.model_file import gaia_model


def estimate(
    cmd: CMD, *more: CMD, train: Collection | None = None, targets: Sequence[str] = ()
) -> pd.DataFrame:
    """Each CMD's parameters with 68% intervals, in the columns of `cmd-explorer predict`.

    They are learnt from the labels of `train`, without any cluster of the CMD's own name. With no
    `train`, they come from the model trained on simulated Gaia clusters.
    """

    def row(cmd: CMD) -> pd.DataFrame:
        model: Model = gaia_model()
        wanted = targets or USUAL_TARGETS
        if train is not None:
            wanted = targets or training.usable_targets(train)
            own = cmd.name if cmd.name in train.entries else None
            model = finish(training.train(train, wanted, gaia_model(), own))
        return model.predict(summarise(cmd.color, cmd.mag), [cmd.axes], wanted).to_frame([cmd.name])

    return pd.concat(map(row, (cmd, *more)), ignore_index=True)


def validate_best(
    collection: Collection, targets: Sequence[str] = (), folds: int | None = None
) -> list[Validation]:
    """Score the best model on these labels, or on all: leave-one-out, or in that many folds."""
    wanted = targets or training.usable_targets(collection)
    return finish(training.validate_best(collection, wanted, gaia_model(), folds))
