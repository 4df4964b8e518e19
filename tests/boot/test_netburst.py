"""The USB image on the simulated Pentium 4, under SeaBIOS."""

import pytest

from support import boot

SMC = "stat -e machine_clear.SMCLEAR* self-modifying iterations=100 samples=1"
QUEUE = "stat -e IOQ_active_entries cache-memory prefetch=0"
NO_PARTNER = "stat -e cpu/escr=0x3a3,event=0x1a,umask=0xefe1/ cache-memory prefetch=0"
TAGS = "stat -e {uop_type.TAGLOADS,front_end_event,instr_retired},instr_retired:k,replay_event," \
       "dtlb-load-misses,instructions:u,instructions/awake=2/ dtlb-load-2m"

# Counters 12 to 14 are started by hand. Only the first selects the ESCR that holds the event.
WIRING = {0x30C: 0, 0x30D: 0, 0x30E: 0, 0x3B8: 0x0400020C,
          0x36C: 0x39000, 0x36D: 0x3B000, 0x36E: 0x39000}
BY_HAND = [
    *(f"msr write {address:#x} {value:#x}" for address, value in WIRING.items()),
    *(f"msr read {address:#x}" for address in (0x30C, 0x30D, 0x30E, 0x3BF)),
    *(f"msr write {address:#x} 0" for address in (0x36C, 0x36D, 0x36E, 0x3B8)),
]


@pytest.fixture(scope="module")
def shipped():
    return boot("p4")


@pytest.fixture(scope="module")
def p4():
    return boot("p4", SMC, QUEUE, NO_PARTNER, TAGS, "stat -e instr_completed loop", *BY_HAND,
                "mask uops_retired.BOTH umask=3", "mask absent.A umask=1",
                "encode -e uops_retired:BOTH")


def counts(command):
    return [record["value"] for record in command.of("count")]


def test_the_shipped_autorun_file_passes(shipped):
    assert shipped.status == 0
    [run] = shipped.outcome.of_type("run")
    assert (run["platform"], run["model"], run["signature"]) == ("multiboot", "netburst", "0xf29")


def test_info_has_the_counters_and_what_leaf_2_says(shipped):
    info = shipped["info"]
    pmu = info.one("pmu")
    assert (pmu["present"], pmu["counters"], pmu["width"]) == (18, 17, 40)
    assert [cache["size"] for cache in info.of("cache")] == [8 << 10, 512 << 10]
    assert [(tlb["page"], tlb["loads"]) for tlb in info.of("tlb")] == [("4K", 64), ("2M", 64)]
    assert info.one("processor")["threads"] == 2


def test_selftest_passes_on_every_usable_counter(shipped):
    counters = shipped["selftest"].of("counter")
    assert [record["counter"] for record in counters] == [0, *range(2, 18)]
    for test in "counts", "freezes", "width", "wraps":
        assert {record[test] for record in counters} == {"pass"}


def test_validate_passes_every_family(shipped):
    verdicts = shipped["validate"].verdicts()
    assert verdicts.pop("instr_completed.NBOGUS") == "skip"
    assert set(verdicts.values()) == {"pass"}
    assert {"instructions", "branches", "branch-misses", "dtlb-load-misses", "dtlb-store-misses",
            "l1-dcache-loads", "l1-dcache-load-misses", "llc-load-misses", "cache-misses",
            "machine_clear.SMCLEAR"} <= set(verdicts)
    for pages in "4k", "2m":
        check = shipped["validate"].one(
            "check", event="dtlb-load-misses", benchmark=f"dtlb-load-{pages}")
        assert check["verdict"] == "pass" and check["measured"] > 0.8


def test_model_2_refuses_instr_completed(p4):
    command = p4["stat -e instr_completed loop"]
    assert command.status == 2 and "only on models 3, 4 and 6" in command.said("error")


def test_a_cccr_that_selects_the_wrong_escr_counts_nothing(p4):
    right, wrong_select, wrong_half = (
        int(p4[f"msr read {address:#x}"].records[0]["value"], 16)
        for address in (0x30C, 0x30D, 0x30E))
    assert right > 1000 and wrong_select == wrong_half == 0
    assert "#GP" in p4["msr read 0x3bf"].said("error")


def test_tags_rings_and_threads_decide_what_counts(p4):
    # An iteration is three instructions, of which one is a load that misses the TLB.
    assert counts(p4[TAGS]) == [0, 1000, 2000, 3000, 0, 1000, 0, 0]


def test_an_event_counts_only_beside_its_partner(p4):
    assert counts(p4[QUEUE])[0] > 100_000 and counts(p4[NO_PARTNER]) == [0]


def test_a_pasted_mask_lasts_and_a_bad_one_does_no_harm(p4):
    assert p4["encode -e uops_retired:BOTH"].one("encoding")["code"] == "0x3b8000301"
    assert "no earlier 'event' line" in p4.console


def test_one_run_settles_smclear(p4):
    other = boot("p4", SMC, "validate machine_clear*", defects=["smclear-bit-3"])
    assert (counts(p4[SMC]), counts(other[SMC])) == ([100, 0], [0, 100])
    validate = other["validate machine_clear*"]
    assert validate.failed() == {"machine_clear.SMCLEAR": {"self-modifying"}}
    assert "unsettled" in validate.one("diagnosis")["text"]


def test_defects_are_found():
    run = boot("p4", "selftest", "validate branch_retired", "validate retired_branch_type.COND*",
               defects=["dead-counter", "narrow-counter", "branches-taken-only"])
    assert run["selftest"].failed() == {"counter 2": {"selftest-width", "selftest-wraps"},
                                        "counter 12": {"selftest-counts"}}
    assert "counter 12 is dead" in run["validate branch_retired"].said("warning")
    assert 12 not in {check["counter"] for check in run["validate branch_retired"].of("check")}
    assert "taken only" in run["validate retired_branch_type.COND*"].one("diagnosis")["text"]


def test_firmwares_counter_and_its_escr_are_left_alone():
    run = boot("p4", "selftest", "stat -e cycles:k,IOQ_allocation loop",
               "stat -e IOQ_active_entries loop", defects=["firmware-owns-counter"])
    assert [command.status for command in run.commands[:3]] == [0, 0, 3]
    assert {count["counter"] for count in run.commands[1].of("count")} == {2}
    assert "which firmware is using" in run.commands[2].said("error")
