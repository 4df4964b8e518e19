"""Which events see code, stores, locks, prefetches and the page walker."""

import pytest
from pytest import approx

from sim.probe import probing

RET = 0xc3

# In each of these kernels, one request of an iteration goes all the way to memory.
COLD = ("cold_load", "cold_store", "cold_lock", "cold_prefetch", "cold_call", "cold_walk")

# Each code's count in those: load, store, lock, prefetch and load, call, walk and load.
INTEL = {
    0x412e: (1, 1, 1, 1, 1, 1),
    0x4f2e: (1, 1, 1, 1, 1, 1),
    0x81d0: (1, 0, 1, 2, 1, 1),
    0x21d0: (0, 0, 1, 0, 0, 0),
    0x2124: (1, 0, 0, 0, 0, 1),
    0x2324: (1, 1, 1, 0, 0, 1),
    0x2424: (0, 0, 0, 0, 1, 0),
    0x2824: (0, 0, 0, 1, 0, 0),
    0x0151: (1, 1, 1, 1, 0, 1),
    0x20d1: (1, 0, 1, 0, 0, 0),
}
BEFORE_GOLDEN_COVE = {
    0x0232: (0, 0, 0, 1, 0, 0),
    0x0283: (0, 0, 0, 0, 1, 0),
    0x08b0: (1, 0, 0, 1, 0, 1),
    0x1ff1: (1, 1, 1, 1, 1, 1),
}
AMD = {
    0x0026: (1, 1, 1, 1, 1, 1),
    0x0843: (1, 1, 1, 0, 0, 0),
    0x0844: (1, 1, 1, 1, 0, 1),
    0x0859: (0, 0, 0, 1, 0, 0),
    0x4060: (0, 1, 1, 0, 0, 0),
    0x0164: (0, 0, 0, 0, 1, 0),
    0x0864: (1, 1, 1, 1, 0, 1),
    0x0083: (0, 0, 0, 0, 1, 0),
}
ZEN3 = {
    0x0141: (1, 0, 0, 0, 0, 0),
    0x0341: (1, 1, 1, 0, 0, 0),
    0x0e25: (0, 0, 1, 0, 0, 0),
}


@pytest.fixture(scope="module")
def skx():
    with probing("skx") as probe:
        yield probe


@pytest.mark.parametrize("machine, wanted", [
    ("skx", INTEL | BEFORE_GOLDEN_COVE),
    ("adl", INTEL),
    ("zen3", AMD | ZEN3),
])
def test_each_kind_of_request_counts_in_its_own_events(machine, wanted):
    with probing(machine) as probe:
        probe.ask("map", 12, 1)
        counts = {code: tuple(round(probe.rate(code, kernel, 1000), 2) for kernel in COLD)
                  for code in wanted}
    assert counts == wanted


@pytest.mark.parametrize("kib, l2_hits, l2_misses, l3_misses", [
    (16, 0, 0, 0), (128, 1, 0, 0), (1024, 0, 1, 0), (4096, 0, 1, 1)])
def test_code_comes_from_each_level(skx, kib, l2_hits, l2_misses, l3_misses):
    lines = kib * 16
    skx.ask("fill", lines, RET)
    skx.ask("lines", lines, 1)
    skx.write(0x1a6, 0x3fbc000004)
    rates = [skx.rate(code, "calls", lines) for code in (0xc424, 0x2424, 0x01b7)]
    assert rates == approx([l2_hits, l2_misses, l3_misses], abs=0.03)


def test_hardware_prefetches_count_while_the_prefetchers_are_on(skx):
    skx.ask("lines", 1 << 17, 0)
    for disabled, prefetched in ((0, 1 + 1 / 8), (0xf, 0)):
        skx.write(0x1a4, disabled)
        rates = [skx.rate(code, "loads", 1 << 17) for code in (0x3824, 0x412e, 0x0151)]
        assert rates == approx([prefetched, 1 + 1 / 8, 1 + 1 / 8], abs=0.1)
    skx.write(0x1a4, 0)


def test_a_split_load_retires_once(skx):
    wanted = {0x81d0: 1, 0x41d0: 1, 0x42d0: 0}
    assert skx.slopes(wanted, "split_load") == wanted


def test_stalls_are_the_latency_of_memory(skx):
    assert skx.slopes((0x0148, 0x0480), "cold_load") == {0x0148: 200, 0x0480: 0}
    assert skx.slopes((0x0148, 0x0480), "cold_call") == {0x0148: 0, 0x0480: 200}
