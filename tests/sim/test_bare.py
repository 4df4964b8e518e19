"""The 32-bit machine, running code that its probe copies to fresh memory."""

import pytest

from sim.probe import probing

I386_KERNELS = ("far_return", "cold_load", "user")
USR, OS, ENABLE = 1 << 16, 1 << 17, 1 << 22


@pytest.fixture(scope="module")
def i386():
    with probing("icx", bios=True, load_options="") as probe:
        yield probe


def slope(probe, kernel, counter, *controls):
    _warm, short, long = (probe.ask("k", kernel, n, *controls)[counter] for n in (1, 1000, 2000))
    return (long - short) / 1000


def i386_slope(probe, code, kernel, rings=USR | OS):
    return slope(probe, I386_KERNELS.index(kernel), 0, code | rings | ENABLE)


def test_i386_far_branches_and_flushes(i386):
    assert [i386_slope(i386, code, "far_return") for code in (0xc0, 0x40c4, 0x30c4)] == [6, 1, 1]
    assert i386_slope(i386, 0x20d1, "cold_load") == 1


def test_i386_ring_filters(i386):
    assert [i386_slope(i386, 0xc0, "user", rings) for rings in (USR, OS)] == [3, 14]
