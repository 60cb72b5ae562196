import gc
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from explorer.runtime.cache import Cache, remembered


class Data:
    pass


def test_threads_that_ask_together_share_one_computation():
    cache, everyone, made = Cache(), threading.Barrier(4), []

    def compute():
        made.append(Data())
        threading.Event().wait(0.05)  # lets the others arrive
        return made[-1]

    def ask(_):
        everyone.wait()
        return cache.get("key", compute)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == made * 4


def test_the_oldest_result_goes_first_and_a_failure_takes_no_room():
    cache = Cache(2)
    for key in "abc":
        cache.get(key, Data)
    with pytest.raises(ZeroDivisionError):
        cache.get("d", lambda: 1 / 0)
    assert [key for key in "abcd" if key in cache] == ["b", "c"]
    assert cache.get("d", lambda: 4) == 4


def test_a_copy_for_another_machine_is_empty():
    cache = Cache()
    cache.get("a", Data)
    assert "a" not in pickle.loads(pickle.dumps(cache))


def test_a_remembered_result_is_found_by_any_spelling_and_goes_with_its_data():
    @remembered
    def describe(data, depth=3):
        return Data()

    data = Data()
    result = weakref.ref(describe(data))
    assert describe(data, 3) is describe(data, depth=3) is result()
    assert describe(data, 4) is not result()
    assert describe(Data()) is not result()
    del data
    gc.collect()
    assert result() is None
