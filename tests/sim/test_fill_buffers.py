"""Which events see an access to a line whose miss is still outstanding."""

import pytest
from pytest import approx

from sim.probe import probing

L1_HIT, L1_MISS, FB_HIT = 0x01d1, 0x08d1, 0x40d1
PERF_CNTR_GLOBAL_CTL = 0xc0000301

# Each kernel misses a line, and then loads from it.
PAIRS = ("load_load", "load_last", "load_late", "load_fence", "load_lock", "store_load",
         "cold_prefetch")

# The load comes: soon, 16 and 17 instructions later, after a fence, a lock, a store, a prefetch.
BIG_CORE = {
    FB_HIT: (1, 1, 0, 0, 0, 0, 1),
    L1_HIT: (0, 0, 1, 1, 2, 1, 1),  # with the lock and the prefetch themselves
    L1_MISS: (1, 1, 1, 1, 1, 0, 0),
    0x36d1: (1, 1, 1, 1, 1, 0, 0),  # every level past L1
    0x49d1: (2, 2, 2, 2, 3, 1, 2),  # the first three together are all loads
    0x81d0: (2, 2, 2, 2, 3, 1, 2),
    0x014c: (0, 0, 0, 0, 0, 0, 1),
    0x0151: (1, 1, 1, 1, 1, 1, 1),
    0xe124: (1, 1, 1, 1, 1, 0, 0),
    0x4f2e: (1, 1, 1, 1, 1, 1, 1),
}
GOLDEN_COVE = {0xfd43: (2, 2, 1, 1, 1, 0, 1)}


def slopes(probe, codes, kernels):
    return {code: tuple(probe.slope(code, kernel) for kernel in kernels) for code in codes}


@pytest.mark.parametrize("machine, wanted", [
    ("skl", BIG_CORE), ("skx", BIG_CORE), ("icx", BIG_CORE), ("adl", BIG_CORE | GOLDEN_COVE)],
    ids=["skl", "skx", "icx", "adl"])
def test_a_load_merges_with_an_outstanding_miss(machine, wanted):
    with probing(machine) as probe:
        assert slopes(probe, wanted, PAIRS) == wanted
        assert not probe.session.finish().unmodelled


def test_loads_catch_up_with_the_hardware_prefetcher():
    with probing("skx") as probe:
        probe.ask("lines", 1 << 14, 0)
        rates = []
        for disabled in (0, 0xf):
            probe.write(0x1a4, disabled)
            rates.append(probe.rate(FB_HIT, "loads", 1 << 14))
        # Two loads of the list follow each miss or prefetch of its own lines closely enough.
        assert rates == approx([1 + 2 / 8, 2 / 8], abs=0.03)


def test_gracemont_has_no_such_event():
    with probing("adl") as probe:
        probe.ask("cpu", 1)
        assert probe.slopes((FB_HIT, 0x80d1), "load_load") == {FB_HIT: 0, 0x80d1: 1}
        assert probe.session.finish().unmodelled == {"r40d1"}


def test_a_prefetch_matches_a_miss_buffer_on_zen():
    wanted = {0x0152: (0, 1, 0), 0x0252: (1, 0, 0), 0x3f41: (1, 1, 1)}
    with probing("zen4") as probe:
        probe.write(PERF_CNTR_GLOBAL_CTL, 1)
        assert slopes(probe, wanted, ("load_prefetch", "late_prefetch", "load_load")) == wanted
