"""Codes that are easy to take for right ones must fail, and right ones must not be blamed."""

import functools

import pytest
from support import boot

# A wrong claim, a benchmark that refutes it, and what the diagnosis must say.
WRONG = {
    "skx": {
        "l2-load-misses=r2324": ("cache-store-l3", "also stores that miss L2"),
        "l2-load-misses=r2524": ("cache-fetch-l3", "code lines that miss L2"),
        "loads-from-memory=r2124": ("cache-l3", "loads served by L3"),
        "l1-load-misses=L1D.REPLACEMENT": ("cache-store-l2", "stores that miss L1"),
        "loads-from-memory=cache-misses": ("cache-store-memory", "stores served by memory"),
        "l2-load-misses=cache-references": ("cache-store-l3", "stores that miss L2"),
        "loads-from-l1=r41d1": ("cache-fill-buffer", "also loads of a line that is already on"),
        "load-walks=r08d1": ("cache-l2", "follows loads that miss L1, not completed load walks"),
        "dram-reads=uncore_cha/event=0x50,umask=0x01/": (
            "stream-read-remote", "misses reads from DRAM by another socket's CPUs"),
        "dram-reads=uncore_imc/event=4,umask=0xc/": (
            "stream-read", "follows writes to DRAM, not reads from DRAM"),
    },
    "zen3": {
        "l1-load-misses=r0341": ("cache-store-l2", "also stores that miss L1"),
        "loads+wrong-path-loads=r0129": ("cache-modify", "loads that store nothing"),
    },
    "icx": {
        "returns=r48c4": ("branch-far", "also far branches"),
        "branches=r30c4": ("branch-far", "misses far branches"),
        "instructions=r010000c0": ("loop", "with a counter mask it counts cycles"),
        "branches=r010000c4": ("branch-burst", "with a counter mask it counts cycles"),
        "loads=r010081d0": ("cache-burst", "with a counter mask it counts cycles"),
        "taken-branch-misses=r00c5": ("branch-more-taken", "also mispredicted not-taken"),
    },
    "p4": {"branches=machine_clear.SMCLEAR": ("loop", "follows pipeline clears for self-modif")},
}


@functools.cache
def judged(machine):
    claims = " ".join(f"--claim {claim}" for claim in WRONG[machine])
    return boot(machine, f"validate {claims} --cpu 0").commands[0]


@pytest.mark.parametrize("machine, claim",
                         [(machine, claim) for machine in WRONG for claim in WRONG[machine]])
def test_a_confusable_code_is_refuted_and_explained(machine, claim):
    benchmark, diagnosis = WRONG[machine][claim]
    subject = dict(zip(("claim", "event"), claim.split("=", 1)))
    command = judged(machine)
    assert command.one("verdict", **subject)["verdict"] == "fail"
    assert command.one("check", **subject, benchmark=benchmark)["verdict"] == "fail"
    assert diagnosis in command.one("diagnosis", **subject)["text"]


def test_the_directions_of_a_mispredict_lie_far_apart():
    """A perfect predictor misses 0.375, and that too must be out of range."""
    check = judged("icx").one("check", event="r00c5", benchmark="branch-more-taken")
    assert check["high"] < 0.375 - 0.05


def test_the_code_that_is_suggested_has_the_very_claim():
    assert "0x10d1" in judged("skx").one("diagnosis", event="r2324")["text"]


def test_repeat_gives_the_same_verdict():
    verdict = judged("icx").one("verdict", event="r48c4")
    again = boot("icx", verdict["repeat"]).commands[0]
    assert again.one("verdict") == verdict


def test_a_pass_names_what_it_could_not_rule_out():
    command = boot("skl", "validate MEM_LOAD_RETIRED.L2_HIT branches").commands[0]
    assert command.one("verdict", event="branches")["reason"] is None
    verdict = command.one("verdict", event="MEM_LOAD_RETIRED.L2_HIT")
    assert verdict["verdict"] == "pass"
    assert "without ruling out walk-reads-from-l2+prefetches-from-l2" in verdict["reason"]


@pytest.mark.parametrize("machine, claim", [
    ("skx", "conditional-branches=r01c4"), ("zen3", "branches=r00c2"), ("p4", "branches=branches"),
    ("power8", "branches=branches"), ("power10", "branches=branches")])
def test_each_ring_filter_is_judged_in_both_rings(machine, claim):
    command = boot(machine, f"validate --claim {claim}:u --claim {claim}:k").commands[0]
    assert command.status == 0
    for ring, other in "uk", "ku":
        checks = command.of("check", event=f"{claim.split('=')[1]}:{ring}", verdict="pass")
        [outside] = [check for check in checks if ":" in check["benchmark"]]
        assert outside["benchmark"].endswith(f":{other}") and outside["measured"] == 0
        assert sum(check["measured"] > 0 for check in checks) > 30


def test_user_mode_reaches_the_memory_of_every_layout():
    command = boot("skl", "validate --claim load-walks=r0e08:u --claim loads-from-l3=r04d1:u"
                   ).commands[0]
    assert command.status == 0
    assert all("the CPU lacks" in check["reason"] for check in command.of("check", verdict="skip"))


def test_wrong_sizes_are_not_blamed_on_the_code():
    right, wrong = boot("zen3", "validate dtlb-load-misses", "validate --claim walks=r5045",
                        defects=["hidden-geometry"]).commands[:2]
    assert right.status == 0 and right.verdicts() == {"dtlb-load-misses": "pass"}
    assert "not those that cycles show" in right.said("warning")
    assert wrong.failed() == {"r5045": {"dtlb-load-1g", "dtlb-store-1g"}}


def test_wrong_cache_sizes_are_not_blamed_on_the_code(tmp_path):
    (tmp_path / "early.tbl").write_text("cache l1 size=4K\n")
    command = boot("skl", "validate MEM_LOAD_RETIRED.L?_HIT --table early.tbl",
                   files=[tmp_path / "early.tbl"]).commands[0]
    assert command.status == 0 and "cache l1 size=32K" in command.said("warning")


def test_a_wrong_code_does_not_cost_a_right_one_its_benchmarks():
    """The 32-bit image has no room for the larger working sets that the wrong one calls for."""
    command = boot("p4", "validate --claim store-walks=r3cc000109 "
                   "--claim dtlb-load-misses=replay_event.DTLB_LD_MISS").commands[0]
    assert "8 times larger" in command.said("note") and len(command.of("warning")) == 1
    assert command.verdicts() == {"r3cc000109": "fail", "replay_event.DTLB_LD_MISS": "pass"}
