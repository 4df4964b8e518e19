"""Counter masks, far branches and rings, and the codes that are not modelled."""

import subprocess

import pytest

from kit.boot.request import ROOT, built
from sim.probe import ENABLE_ALL_RINGS, probing

USR, OS, INVERT = 1 << 16, 1 << 17, 1 << 23
EFER, SYSCALL_ENABLE = 0xc0000080, 1
THREE_NOPS_AND_SYSCALL = 0x050f909090


@pytest.fixture(scope="module")
def skx():
    with probing("skx") as probe:
        yield probe


@pytest.mark.parametrize("code, kernel, by_mask", [
    (0x00c0, "load_burst", {0: 16, 1: 4, 4: 4, 5: 0}),
    (0x00c0, "empty", {0: 2, 1: 1, 2: 1, 3: 0}),
    (0x81d0, "load_burst", {0: 8, 1: 2, 4: 2}),
    (0x00c4, "branch_burst", {0: 14, 1: 4, 4: 2}),
])
def test_a_counter_mask_counts_cycles(skx, code, kernel, by_mask):
    assert {mask: skx.slope(mask << 24 | code, kernel) for mask in by_mask} == by_mask


def test_busy_and_idle_cycles_make_up_the_whole(skx):
    busy, idle, cycles = (skx.slope(code, "cold_load")
                          for code in (0x010000c0, 0x010000c0 | INVERT, 0x3c))
    assert 0 < busy < idle and busy + idle == cycles


def test_a_far_branch_is_no_near_one(skx):
    wanted = {0x00c4: 2, 0x40c4: 1, 0x08c4: 0, 0x48c4: 1, 0x30c4: 1}
    assert skx.slopes(wanted, "far_return") == wanted


def test_ring_filters(skx):
    skx.ask("fill", 1, THREE_NOPS_AND_SYSCALL)
    skx.ask("map", 12, 1)
    skx.write(EFER, skx.read(EFER) | SYSCALL_ENABLE)
    counts = [[skx.slope(code, "user", enable=ENABLE_ALL_RINGS & ~off) for off in (OS, USR, 0)]
              for code in (0x00c0, 0x40c4)]
    assert counts == [[4, 18, 22], [1, 1, 2]]


def test_unmodelled_codes_are_listed():
    with probing("skx") as probe:
        for code in (0x00c0, 0x2324, 0x0077, 0x81d1):
            probe.count(code, "empty", 1)
        probe.write(0x187, 0x0078)  # it never runs
        for code in (0x0150, 0x0151):
            probe.write(0xe01, 1 << 22 | code)
        outcome = probe.session.finish()
    assert outcome.unmodelled == {"r77", "r81d1", "uncore_cha/event=0x51,umask=0x01/"}


def test_scripts_boot_notes_an_unmodelled_code():
    result = subprocess.run(
        [ROOT / "scripts/boot", "icx", "--image", built("sim-probe.img"), "--timeout", "300"],
        input="w 186 430077\nw 186 0\n", capture_output=True, text=True)
    assert result.returncode == 0
    assert result.stderr.endswith("does not model all that these codes count: r77\n")
