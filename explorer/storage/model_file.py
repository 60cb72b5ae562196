"""The simulation-trained model as a file of plain arrays, which `sample_data/rebuild` writes."""

from functools import cache
from pathlib import Path

import numpy as np

from explorer.bundled import SAMPLE_DATA
from explorer.core.data.bands import Axes
from explorer.core.errors import InputError
from explorer.core.models import summary
from explorer.core.models.model import Domain
from explorer.core.models.network import Layers, NetworkModel

GAIA_MODEL = SAMPLE_DATA / "gaia_model.npz"
MODEL_VERSION = (2, summary.VERSION)


@cache
def gaia_model() -> NetworkModel:
    """The model for G against BP − RP that ships with the package."""
    return read_model(GAIA_MODEL)


def read_model(path: Path) -> NetworkModel:
    with np.load(path) as stored:
        if tuple(stored["version"]) != MODEL_VERSION:
            raise InputError(f"{path.name} is from another version of CMD Explorer.")

        def layers(net: int, depth: int) -> Layers:
            return [
                (stored[f"weights_{net}_{at}"].astype(np.float32), stored[f"biases_{net}_{at}"])
                for at in range(depth)
            ]

        widths, judge, *members = (layers(*each) for each in enumerate(stored["depths"]))
        neighbours = stored["neighbours"].astype(np.float32)
        scaling = stored["centre"], stored["spread"], stored["limits"]
        return NetworkModel(
            tuple(stored["targets"].tolist()),
            Axes.from_bands(*stored["bands"].tolist()),
            Domain(*scaling, neighbours, float(stored["reach"])),
            members,
            widths,
            judge,
        )
