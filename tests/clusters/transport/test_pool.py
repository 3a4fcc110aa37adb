import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from clusters.transport.pool import Pool


@dataclass(eq=False)
class Line:
    idle_seconds: float = 0
    is_open: bool = True

    def close(self):
        self.is_open = False


def test_threads_that_ask_together_share_one_login():
    pool = Pool(5, 60)

    def log_in():
        time.sleep(0.1)
        return Line()

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(lambda _: pool.get("ada", log_in), range(8)))) == 1


def test_dead_connection_is_replaced():
    pool = Pool(5, 60)
    pool.get("ada", Line).close()
    assert pool.get("ada", Line).is_open


def test_full_pool_closes_the_idlest_and_never_a_busy_one():
    pool, lines = Pool(2, 60), [Line(0), Line(30), Line(10), Line(0), Line(0)]
    for key in range(3):
        pool.put(key, lines[key])
    assert [line.is_open for line in lines[:3]] == [True, False, True]
    for key in (3, 4):
        pool.put(key, lines[key])
    assert [line.is_open for line in lines] == [True, False, False, True, True]


def test_idle_connection_is_closed_unless_it_could_not_be_opened_again():
    pool = Pool(5, 60)
    assert not pool.put("ada", Line(61)).is_open
    assert pool.put("eve", Line(61), keep_seconds=100).is_open
    assert not pool.put("eve", Line(101), keep_seconds=100).is_open


def test_replaced_connection_finishes_its_transfer_first():
    pool = Pool(5, 60)
    old, new = pool.put("ada", Line()), pool.put("ada", Line())
    assert (old.is_open, pool.find("ada")) == (True, new)
    old.idle_seconds = 2
    pool.evict()
    assert (old.is_open, new.is_open) == (False, True)
