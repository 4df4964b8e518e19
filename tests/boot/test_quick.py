"""--quick reaches the full method's verdicts, or says inconclusive. bench_quick has every case."""

import pytest
from agreement import compare, verdicts
from support import boot, check_sound

WRONG = ["dtlb-1g-uncounted", "branches-taken-only", "fma-counted-once", "topdown-leak", "noisy"]


def test_a_sound_machine_passes_and_says_little():
    command = boot("power9", "validate --quick").commands[0]
    check_sound(command, {"dtlb", "branch", "cache", "instruction", "float", "lock", "split"})
    assert {each["method"] for kind in ("verdict", "relation", "summary")
            for each in command.of(kind)} == {"quick"}
    assert not command.of("check")
    assert command.one("verdict", event="branches")["repeat"] == "validate branches --quick"


@pytest.mark.parametrize("machine, operands, failures", [
    ("icx", "dtlb-load-misses branches branch-misses FP_ARITH_INST_RETIRED.SCALAR_DOUBLE", 3),
    ("power9", "PM_DTLB_MISS branches branch-misses PM_1FLOP_CMPL cpi-stack*", 4)])
def test_defects_get_the_same_verdicts(machine, operands, failures):
    full, quick = boot(machine, f"validate {operands}", f"validate {operands} --quick",
                       defects=WRONG).commands[:2]
    tally, different = compare(verdicts(full), verdicts(quick))
    assert not different and tally["fail"] >= failures
    assert quick.status == 1 and quick.verdicts()["branches"] == "fail"
    assert "taken branches only" in quick.one("diagnosis", event="branches")["text"]
    assert full.one("summary")["method"] == "full"
    assert quick.one("summary")["runs"] * 5 < full.one("summary")["runs"]


def test_wrong_sizes_are_not_blamed_on_the_code():
    command = boot("zen3", "validate dtlb-load-misses --quick",
                   defects=["hidden-geometry"]).commands[0]
    verdict = command.one("verdict")
    assert command.status == 3 and verdict["verdict"] == "inconclusive"
    assert "wrong sizes" in verdict["reason"] and not command.of("check", verdict="fail")


def test_selftest_and_scan_take_it_too():
    run = boot("power9", "selftest --quick", "scan taken-branches --range 0xf0-0xfe --quick",
               defects=["dead-counter"])
    assert "selftest-counts" in run.commands[0].failed()["PMC2"]
    assert run.commands[1].of("scan", method="quick")
