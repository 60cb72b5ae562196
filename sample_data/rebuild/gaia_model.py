"""Rebuild the Gaia model from simulated clusters: `python -m sample_data.rebuild.gaia_model`.

It reads the bundled isochrones and simulated field stars, and nothing else.
"""

import warnings
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import typer
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from tqdm import tqdm

from explorer.catalogs.samples import isochrone_grid, sample_field
from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes
from explorer.core.data.labels import R_V
from explorer.core.models.model import COVERAGE, Domain
from explorer.core.models.network import Layers, NetworkModel, forward, width_inputs
from explorer.core.models.summary import position_and_shape, summarise
from explorer.storage.model_file import GAIA_MODEL, MODEL_VERSION
from sample_data.rebuild import mock_gaia
from sample_data.rebuild.mock_fields import mock_fields

AXES = Axes.from_bands(*mock_gaia.BANDS)
TARGETS = (*mock_gaia.LABELS, "ebv", "dm_v")
_DERIVED = np.hstack([np.eye(4), [[0, 0], [0, 0], [1 / R_V, 1], [0, 1]]])
_LABEL_SCALE = 0.35
_SCHEDULE = ((2e-3, 8), (7e-4, 6), (1.5e-4, 3))  # learning rate, epochs
_FOR_WIDTHS = 0.12  # of the mocks are kept from the members, so that their errors are honest


def simulate(count: int, seed: int) -> tuple[Floats, Floats]:
    """The summaries and labels of that many mock catalogues."""
    mocks = mock_gaia.mock_catalogues(isochrone_grid(), sample_field(AXES), seed)
    shown = tqdm(islice(mocks, count), "Simulating", count, disable=None)
    summaries, labels = zip(*((summarise(*stars.T), truth) for truth, stars in shown), strict=True)
    return np.array(summaries), np.array(labels)


def simulate_fields(count: int, seed: int) -> Floats:
    fields = islice(mock_fields(isochrone_grid(), sample_field(AXES), seed), count)
    return np.array([summarise(*stars.T) for stars in fields])


def train(summaries: Floats, labels: Floats, fields: Floats, members: int) -> NetworkModel:
    labels, is_shallow = labels[:, :-1], labels[:, -1]
    rows, cut = position_and_shape(summaries), int(_FOR_WIDTHS * len(labels))
    domain = Domain.of(rows, np.unique(labels[:, :3], axis=0, return_inverse=True)[1])
    inputs = domain.standardised(rows)
    nets = []
    for seed in tqdm(range(members), "Training", disable=None):
        *hidden, (weights, biases) = _fit(inputs[cut:], labels[cut:], (192, 128, 64), 0.03, seed)
        nets.append([*hidden, (weights @ _DERIVED, biases @ _DERIVED)])
    values = np.mean([forward(net, inputs[:cut]) for net in nets], axis=0)
    errors = np.abs(values - labels[:cut] @ _DERIVED)
    widths = _fit_widths(width_inputs(inputs[:cut], values), errors)
    # Fewer clusters than there are, so that fields are not too rare to learn.
    some = slice(4 * len(fields))
    seen = np.vstack([inputs[some], domain.standardised(position_and_shape(fields))])
    judge = _fit_judge(seen, np.append(is_shallow[some], np.full(len(fields), 2)))
    return NetworkModel(TARGETS, AXES, domain, nets, widths, judge)


def _fit_judge(inputs: Floats, kinds: Floats) -> Layers:
    net = _trained(MLPClassifier(hidden_layer_sizes=(96, 48), alpha=0.03), inputs, kinds, 0)
    return list(zip(net.coefs_, net.intercepts_, strict=True))


def _fit_widths(inputs: Floats, errors: Floats) -> Layers:
    """Learn how errors vary on most of the rows, and scale to 68% on the rest."""
    cut, centre = len(errors) // 5, inputs.mean(axis=0)
    log_errors = np.log(errors + 0.3 * np.median(errors, axis=0))
    layers = _fit(inputs[cut:] - centre, log_errors[cut:], (48, 24), 3.0, 0)
    layers[0] = (layers[0][0], layers[0][1] - centre @ layers[0][0])
    factor = np.quantile(errors[:cut] / np.exp(forward(layers, inputs[:cut])), COVERAGE, axis=0)
    return [*layers[:-1], (layers[-1][0], layers[-1][1] + np.log(factor))]


def _fit(
    inputs: Floats, outputs: Floats, sizes: tuple[int, ...], decay: float, seed: int
) -> Layers:
    mean = outputs.mean(axis=0)
    scaled = ((outputs - mean) / _LABEL_SCALE).astype(np.float32)
    net = _trained(MLPRegressor(hidden_layer_sizes=sizes, alpha=decay), inputs, scaled, seed)
    *hidden, (weights, biases) = zip(net.coefs_, net.intercepts_, strict=True)
    return [*hidden, (weights * _LABEL_SCALE, biases * _LABEL_SCALE + mean)]


def _trained(net: Any, inputs: Floats, outputs: Floats, seed: int) -> Any:
    net.set_params(batch_size=256, warm_start=True, random_state=np.random.RandomState(seed))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate, epochs in _SCHEDULE:
            net.set_params(learning_rate_init=rate, max_iter=epochs, n_iter_no_change=np.inf)
            net.fit(inputs, outputs)
    return net


def write_model(model: NetworkModel, path: Path) -> None:
    """The large arrays are kept in half precision, whose rounding is far below the errors."""
    nets = [model.widths, model.judge, *model.members]
    arrays: dict[str, Any] = asdict(model.domain) | {
        "version": MODEL_VERSION,
        "targets": model.targets,
        "bands": model.axes.bands,
        "depths": [len(net) for net in nets],
        "neighbours": model.domain.neighbours.astype(np.float16),
    }
    for net, layers in enumerate(nets):
        for at, (weights, biases) in enumerate(layers):
            arrays[f"weights_{net}_{at}"] = weights.astype(np.float16)
            arrays[f"biases_{net}_{at}"] = biases.astype(np.float32)
    np.savez_compressed(path, **arrays)


def main(output: Path = GAIA_MODEL, mocks: int = 240_000, members: int = 4, seed: int = 0) -> None:
    write_model(train(*simulate(mocks, seed), simulate_fields(mocks // 8, seed), members), output)


if __name__ == "__main__":
    typer.run(main)
