"""Floating point, forwarding, fetch, micro-ops, time and top-down, on Intel's cores."""

from collections.abc import Iterator

import pytest

from sim.probe import Fault, Probe, probing

CYCLES, SLOTS, ISSUED, RETIRED, UNDELIVERED = 0x3c, 0x01a4, 0x010e, 0x02c2, 0x019c
BACK_END, RECOVERY = 0x02a4, 0x010d
EDGE, INVERT, MASK = 1 << 18, 1 << 23, 1 << 24
RET = 0xc3
FP_ARITH = {"scalar double": 0x01c7, "scalar single": 0x02c7, "128 double": 0x04c7,
            "128 single": 0x08c7, "256 double": 0x10c7, "256 single": 0x20c7}


def set_up_floats(probe: Probe) -> None:
    probe.count(0, "set_up_floats", 1)


@pytest.fixture(scope="module")
def icx() -> Iterator[Probe]:
    with probing("icx") as probe:
        set_up_floats(probe)
        yield probe


def together(probe: Probe, codes: list[int], kernel: str, iterations: int = 500) -> list[int]:
    """Counts in one run, on counters 0 and up."""
    probe.write(0x38f, 0)
    for counter, code in enumerate(codes):
        probe.write(0x186 + counter, 0x430000 | code)
        probe.write(0xc1 + counter, 0)
    probe.gated(kernel, iterations, 0x38f, 0xff)
    for counter in range(len(codes)):
        probe.write(0x186 + counter, 0)
    probe.write(0x38f, 0xff)
    return [probe.ask("p", counter)[0] for counter in range(len(codes))]


def test_arithmetic_counts_by_width_and_precision(icx: Probe) -> None:
    assert list(icx.slopes(FP_ARITH.values(), "float_mix").values()) == [4, 1, 1, 3, 6, 1]
    assert icx.slope(0x10b1, "float_mix") == 3


def test_products_with_denormals_need_assists_and_sums_do_not(icx: Probe) -> None:
    assert icx.slope(0x02c1, "denormals") == 2
    assert icx.slope(0x02c1, "float_mix") == 0


@pytest.mark.parametrize("kernel, blocks, aliases", [
    ("forwarded", 0, 0), ("blocked", 1, 0), ("wide_blocked", 1, 0), ("aliased", 0, 1)])
def test_loads_after_stores(icx: Probe, kernel: str, blocks: int, aliases: int) -> None:
    assert icx.slopes([0x0203, 0x0107], kernel) == {0x0203: blocks, 0x0107: aliases}


@pytest.mark.parametrize("kernel, cycles", [
    ("add_chain", 12), ("multiply_chain", 36), ("multiplies", 12), ("many_nops", 8)])
def test_the_tightest_bound_sets_the_time(icx: Probe, kernel: str, cycles: int) -> None:
    assert icx.slope(CYCLES, kernel) == cycles


def test_micro_ops_and_ports(icx: Probe) -> None:
    wanted = {ISSUED: 13, RETIRED: 13, 0x01b1: 13, 0x02a1: 12, 0x40a1: 1, 0x01a1: 0, 0x0879: 13}
    assert icx.slopes(wanted, "multiplies") == wanted
    wanted = {RETIRED: 39, 0x01b1: 1, 0x02c0: 38}
    assert icx.slopes(wanted, "many_nops") == wanted
    assert icx.slope(0x40cc, "pauses") == 1
    assert icx.slope(0x04a1, "far_return") >= icx.slope(0x81d0, "far_return") > 0


@pytest.mark.parametrize("kernel", ["random_branch", "cold_load", "cold_call", "denormals"])
def test_the_parts_make_the_slots(icx: Probe, kernel: str) -> None:
    cycles, slots, issued, recovery, front_end, back_end = together(
        icx, [CYCLES, SLOTS, ISSUED, RECOVERY, UNDELIVERED, BACK_END], kernel)
    assert slots == 5 * cycles == issued + 5 * recovery + front_end + back_end


@pytest.mark.parametrize("code", [ISSUED, RETIRED, 0x01b1, UNDELIVERED, RECOVERY])
def test_counter_masks_take_an_event_apart(icx: Probe, code: int) -> None:
    total, *by_mask = together(icx, [code | MASK * mask for mask in range(8)], "random_branch")
    assert total == sum(by_mask) > 0 and by_mask == sorted(by_mask, reverse=True)
    cycles, busy, idle, edges = together(
        icx, [CYCLES, *(code | MASK | more for more in (0, INVERT, EDGE))], "random_branch")
    assert busy + idle == cycles and 0 < edges <= min(busy, idle)


def test_each_mispredict_is_one_spell_of_recovery(icx: Probe) -> None:
    mispredicts, spells = together(icx, [0x00c5, RECOVERY | MASK | EDGE], "random_branch")
    assert spells == mispredicts > 100


def test_stalls_nest(icx: Probe) -> None:
    stalls = together(icx, [mask * MASK | mask << 8 | 0xa3 for mask in (6, 5, 12, 20, 4)]
                      + [0x01b1 | MASK | INVERT], "cold_load")
    assert stalls == sorted(stalls) and stalls[0] >= 500 * 200 and stalls[-2] == stalls[-1]


@pytest.mark.parametrize("shift, pages, wanted", [
    (12, 64, (0, 0, 0)), (12, 512, (0, 0, 1)), (12, 8192, (1, 0, 0)), (21, 4096, (0, 1, 0))])
def test_fetches_are_translated(icx: Probe, shift: int, pages: int,
                                wanted: tuple[int, int, int]) -> None:
    icx.ask("fill", 1, RET)
    icx.ask("map", shift, pages)
    counts = together(icx, [0x0285, 0x0485, 0x2085], "calls", 2 * pages)
    assert [count / (2 * pages) for count in counts] == pytest.approx(wanted, abs=0.1)


def test_an_exception_is_a_far_branch_and_its_instruction_does_not_retire(icx: Probe) -> None:
    counts = []
    for code in (0x40c4, 0x00c0):
        for iterations in (10, 20):
            with pytest.raises(Fault):
                icx.count(code, "faulting", iterations)
            counts.append(icx.ask("p", 0)[0])
    assert (counts[1] - counts[0], counts[3] - counts[2]) == (2 * 10, 9 * 10)


def test_defects() -> None:
    with probing("icx", defects=["fma-counted-once", "split-stores-as-loads",
                                 "topdown-leak"]) as probe:
        set_up_floats(probe)
        assert list(probe.slopes(FP_ARITH.values(), "float_mix").values()) == [3, 1, 1, 3, 3, 1]
        assert probe.slopes([0x41d0, 0x42d0], "split_store") == {0x41d0: 1, 0x42d0: 0}
        assert probe.slope(BACK_END, "multiply_chain") == (36 * 5 - 13) / 2


def test_the_work_of_a_boot_is_reported() -> None:
    with probing("zen4") as probe:
        probe.count(0xc0, "cold_load", 1000)
        busy, idle = probe.session.finish().work
    assert busy.instructions > 2 * 1000 * 4 and busy.memory_lines >= 2 * 1000
    assert (busy.msr_accesses, idle.instructions) == (6, 0)
