"""The fields that lessons open, the lecturer's or simulated, and each student's mystery."""

import hmac
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from explorer.catalogs.collection import Origin
from explorer.catalogs.formats import read_table
from explorer.catalogs.formats.parquet import to_arrow, to_bytes
from explorer.catalogs.samples import cone_table, sample_cone
from explorer.catalogs.sources import Upload, stem_of
from explorer.core.data.collection import Collection
from explorer.core.data.labels import R_V
from explorer.core.errors import InputError
from explorer.core.simulate.cluster import Cluster
from explorer.core.simulate.sky import MovingCluster
from explorer.runtime.cache import Cache
from explorer.runtime.files import whole_file
from explorer.storage.workspaces import WorkspaceFolder

MYSTERY = "mystery"
_LETTERED = {"A": "middle-aged", "B": "old", "C": "young"}


class Lab:
    """`paths` are the lecturer's clusters. Visitors get every column of them."""

    def __init__(self, paths: Sequence[Path] = ()) -> None:
        self._folder = WorkspaceFolder()
        self._count_file = self._folder.root / "private" / "mysteries"
        self._issued = 0
        with suppress(OSError, ValueError):
            self._issued = int(self._count_file.read_text())
        self._own = {stem_of(path): to_bytes(to_arrow(read_table(path))) for path in paths}
        self._collections = Cache(16)
        for name in self._own:  # so that a fault shows at launch
            self.collection(name)

    @property
    def names(self) -> list[str]:
        return [MYSTERY, *_LETTERED, *self._own]

    def next_mystery(self) -> int:
        """The count outlives the server, so no two students get one number."""
        self._issued += 1
        with suppress(OSError, InputError), whole_file(self._count_file) as scratch:
            scratch.write_text(str(self._issued))
        return self._issued

    def collection(self, name: str, mystery: int = 0) -> Collection:
        """As if uploaded, under a title that gives nothing away."""
        mystery *= name == MYSTERY
        return self._collections.get(
            (name, mystery), lambda: Origin((self._file(name, mystery),)).read()
        )

    def key(self) -> pd.DataFrame:
        """What is behind each letter, and each mystery that has been handed out."""
        rows: list[dict[str, object]] = [
            {"field": f"Cluster {letter}", "is": self._behind(letter)} for letter in _LETTERED
        ]
        for number in range(1, self._issued + 1):
            row: dict[str, object] = {"field": f"Mystery {number}"}
            if self._own:
                rows.append(row | {"is": self._drawn(number)})
            else:
                true = self._simulated(number).cluster
                values = {"log_age": true.log_age, "av": round(R_V * true.ebv, 2), "dm": true.dm}
                rows.append(row | {"is": "simulated"} | values)
        return pd.DataFrame(rows)

    def _file(self, name: str, number: int) -> Upload:
        if name in self._own:
            return Upload(f"{name}.parquet", self._own[name])
        if name in _LETTERED:
            content = self._own.get(self._behind(name)) or sample_cone(_LETTERED[name]).read_bytes()
            return Upload(f"Cluster {name}.parquet", content)
        if self._own:
            return Upload(f"Mystery {number}.parquet", self._own[self._drawn(number)])
        table = cone_table([self._simulated(number)], (47 * number % 360, -30), self._seed(number))
        return Upload(f"Mystery {number}.parquet", to_bytes(table))

    def _behind(self, letter: str) -> str:
        if len(self._own) < len(_LETTERED):
            return f"{_LETTERED[letter]} (simulated)"
        return dict(zip(_LETTERED, self._own, strict=False))[letter]

    def _drawn(self, number: int) -> str:
        return list(self._own)[(number - 1) % len(self._own)]

    def _seed(self, number: int) -> int:
        """From the server's secret, so that the answer cannot be worked out from the number."""
        return int.from_bytes(hmac.digest(self._folder.secret, b"lab %d" % number, "sha256")[:8])

    def _simulated(self, number: int) -> MovingCluster:
        rng = np.random.default_rng([self._seed(number), 1])
        log_age, dm, ebv = rng.uniform((8.4, 8.8, 0.02), (9.7, 11.2, 0.3)).round(2).tolist()
        pmra, pmdec = rng.uniform(-8, 8, 2).tolist()
        return MovingCluster(Cluster(log_age, 0, dm, ebv), 800, (pmra, pmdec), 0.1)
