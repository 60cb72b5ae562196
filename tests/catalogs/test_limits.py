import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from explorer.catalogs import limits
from explorer.catalogs.collection import read_collection
from explorer.core.errors import InputError
from tests.catalogs.files import stars, upload, zipped

MB = limits.MEGABYTE


def many_rows():
    return pd.DataFrame({"V": np.zeros(limits.MAX_ROWS + 1, np.int8)}).to_parquet()


# Gzip members can be joined end to end, so gigabytes pack in no time.
@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (lambda: gzip.compress(bytes(MB)) * 5_000, "1,000 MB"),
        (lambda: gzip.compress(b"12,0.5\n" * MB) * 30, "20,000,000 rows"),
        (lambda: gzip.compress(b"1" * MB) * 150, "200,000 bytes in a line"),
        (lambda: ("1," * 5_000 + "\n") * 9, "2,000 columns"),
        (lambda: "V," * 1_500 + "\n" + ("1," * 1_500 + "\n") * 130 + "1,1\n" * 200_000, "cells"),
        (many_rows, "20,000,000 rows"),
    ],
)
def test_an_oversized_table_is_refused_in_little_memory(content, limit):
    source = upload(content())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"{limit}, which is the limit"):
            read_collection(source)
        assert tracemalloc.get_traced_memory()[1] < 50 * MB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["MAX_UNPACKED_BYTES", "MAX_FILES", "MAX_ROWS"])
def test_a_zip_is_measured_as_a_whole(monkeypatch, name):
    source = upload(zipped({f"{number}.csv": stars() for number in range(4)}))
    assert len(read_collection(source).cmds) == 4
    monkeypatch.setattr(limits, name, {"MAX_FILES": 3, "MAX_ROWS": 100}.get(name, 2_000))
    with pytest.raises(InputError, match="which is the limit"):
        read_collection(source)


def test_a_large_packed_file_reads_like_a_small_one(monkeypatch):
    monkeypatch.setattr(limits, "LARGE_BYTES", 10)
    packed = gzip.compress(upload(stars()).content)
    collection = read_collection(upload(zipped({"a.csv.gz": packed, "b.csv": stars()})))
    assert [cmd.mag.tolist() for cmd in collection.cmds.values()] == [stars().V.tolist()] * 2
