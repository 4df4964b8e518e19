"""The 32-bit and POWER machines, running code that their probes copy to fresh memory."""

import pytest

from sim.probe import probing

I386_KERNELS = ("far_return", "cold_load", "user")
USR, OS, ENABLE = 1 << 16, 1 << 17, 1 << 22

POWER_KERNELS = ("cold_load", "cold_prefetch", "cold_lock", "cold_walk", "cold_code", "user")
FCS, FCP, FCHV = 1 << 30, 1 << 29, 1 << 0


@pytest.fixture(scope="module")
def i386():
    with probing("icx", bios=True, load_options="") as probe:
        yield probe


@pytest.fixture(scope="module")
def power9():
    with probing("power9", image="sim-probe-ppc64le.elf") as probe:
        yield probe


def slope(probe, kernel, counter, *controls):
    _warm, short, long = (probe.ask("k", kernel, n, *controls)[counter] for n in (1, 1000, 2000))
    return (long - short) / 1000


def i386_slope(probe, code, kernel, rings=USR | OS):
    return slope(probe, I386_KERNELS.index(kernel), 0, code | rings | ENABLE)


def power_slope(probe, code, kernel, freeze=0):
    pmc = max(code >> 16, 1) - 1
    mmcr1 = ((code & 0xff) << 24 - 8 * pmc | (code >> 12 & 0xf) << 60 - 4 * pmc
             | (code >> 10 & 3) << 38 - 2 * pmc)
    return slope(probe, POWER_KERNELS.index(kernel), pmc, freeze | FCHV, mmcr1)


def test_i386_far_branches_and_flushes(i386):
    assert [i386_slope(i386, code, "far_return") for code in (0xc0, 0x40c4, 0x30c4)] == [6, 1, 1]
    assert i386_slope(i386, 0x20d1, "cold_load") == 1


def test_i386_ring_filters(i386):
    assert [i386_slope(i386, 0xc0, "user", rings) for rings in (USR, OS)] == [3, 14]


# The counts are for a load, a touch and a load, a reservation, a walk and a load, and code.
@pytest.mark.parametrize("code, counts", [
    (0x100fc, [1, 1, 1, 1, 0]),  # PM_LD_REF_L1
    (0x300fe, [1, 0, 1, 0, 0]),  # PM_DATA_FROM_L3MISS
    (0x0e880, [0, 1, 0, 0, 0]),  # PM_L1_SW_PREF
    (0x3c058, [0, 0, 1, 0, 0]),  # PM_LARX_FIN
    (0x2e014, [0, 0, 1, 0, 0]),  # PM_STCX_FIN
    (0x4e04e, [0, 0, 0, 1, 0]),  # PM_DPTEG_FROM_L3MISS
    (0x300fa, [0, 0, 0, 0, 1]),  # PM_INST_FROM_L3MISS
    (0x200fd, [0, 0, 0, 0, 1]),  # PM_L1_ICACHE_MISS
])
def test_power_requests(power9, code, counts):
    assert [power_slope(power9, code, kernel) for kernel in POWER_KERNELS[:5]] == counts


def test_power_state_filters(power9):
    assert [power_slope(power9, 0x2, "user", freeze) for freeze in (FCS, FCP)] == [3, 11]


def test_power_completes_several_instructions_in_a_cycle(power9):
    assert [power_slope(power9, code, "cold_load") for code in (0x2, 0x100f2)] == [7, 2]
