"""The main job, on sound simulated Skylakes."""

import pytest
from support import INTEL_FAMILIES, boot, check_sound

OLD_LOAD_CODE = "validate --claim dtlb-load-misses=r0608"
OLD_STORE_CODE = "validate --claim dtlb-store-misses=r0649"

# A wrong code for a claim, and what the diagnosis must say that it really counts.
WRONG_CODES = {
    "dtlb-load-misses=r0108": "counts too much: also load walks that do not complete",
    "dtlb-load-misses=r2e08": "counts too much: also loads that hit the second-level TLB",
    "dtlb-load-misses=r0e49": "follows completed store walks, not completed load walks",
    "branches=r20c4": "counts taken branches only",
    "branches=r00c0": "follows instructions, not all branches",
    "returns=r02c4": "follows calls, not returns",
    "loads-from-l2=r08d1": "counts too much: also loads that miss L2",
    "loads=r01d1": "follows loads served by L1, not loads",
    "branch-misses=r01c5": "counts mispredicted conditional branches only",
    "branches=r00fe": "never moves",
}
ALL_WRONG = "validate " + " ".join(f"--claim {claim}" for claim in WRONG_CODES)


@pytest.fixture(scope="module")
def shipped():
    """The image as it is shipped, with its own autorun file."""
    return boot("skx")


@pytest.fixture(scope="module")
def skl():
    return boot("skl", OLD_STORE_CODE, ALL_WRONG, "validate --claim conditional-branches=r01c4",
                "validate dtlb-load-misses INST_RETIRED.ANY --counters all",
                "validate branch-misses --seed 7", "validate ref-cycles")


def test_the_shipped_image_passes(shipped):
    assert [command.text for command in shipped.commands] == [
        "info", "selftest", "validate", "poweroff"]
    assert shipped.status == 0
    check_sound(shipped["validate"], INTEL_FAMILIES)
    assert not shipped["validate"].said()


def test_people_get_a_table(shipped):
    lines = [line.split() for line in shipped.console.splitlines()]
    assert ["EVENT", "CODE", "CHECKS", "VERDICT"] in lines
    assert any(line[:2] == ["dtlb-load-misses", "0xe08"] and line[3] == "pass" for line in lines)
    assert any(line[:2] == ["dtlb-store-misses", "0xe49"] and line[3] == "pass" for line in lines)
    assert '{"type"' not in shipped.console


def test_the_records_keep_their_contract(shipped):
    first, *_, last = shipped.outcome.records
    assert first["type"] == "run" and first["format"] == 1 and first["platform"] == "uefi"
    assert first["cpu"].startswith("Simulated") and first["model"].startswith("skylake")
    assert {"version", "signature", "microcode", "hypervisor", "host", "seed", "tables", "smt",
            "prefetchers", "speculation"} <= first.keys()
    assert last == {"type": "end", "status": 0}
    for check in shipped.outcome.of_type("check"):
        assert {"event", "code", "benchmark", "expected", "measured", "verdict", "reason", "claim",
                "cpu", "counter", "samples"} <= check.keys()


@pytest.mark.parametrize("event, per_loop", [
    ("instructions", 8), ("INST_RETIRED.ANY", 8), ("branches", 1),
    ("BR_INST_RETIRED.NEAR_CALL", 0)])
def test_architectural_counts_are_exact_over_ten_samples(shipped, event, per_loop):
    checks = shipped["validate"].of("check", event=event, verdict="pass")
    assert len(checks) >= 36
    for check in checks:
        assert check["low"] == check["high"] == check["expected"]
        assert check["samples"] == [check["expected"]] * len(check["samples"])
        assert len(check["samples"]) == 10 or not check["expected"]
    assert shipped["validate"].one("check", event=event, benchmark="loop")["measured"] == per_loop


def test_an_event_is_also_checked_where_it_must_stay_at_zero(shipped):
    checks = shipped["validate"].of("check", event="dtlb-load-misses")
    moving = {check["benchmark"] for check in checks if check["expected"]}
    assert moving == {"dtlb-load-4k", "dtlb-load-2m", "dtlb-load-1g", "cache-walk-memory"}
    assert {"dtlb-store-4k", "dtlb-load-1g-l2", "cache-memory"} <= {c["benchmark"] for c in checks}


def test_selftest_proves_every_counter(shipped):
    counters = shipped["selftest"].of("counter")
    assert [counter["counter"] for counter in counters] == [0, 1, 2, 3, 32, 33, 34]
    for counter in counters:
        # Nothing else counts reference cycles at that rate.
        agrees = "skip" if counter["counter"] == 34 else "pass"
        assert [counter[test] for test in ("counts", "agrees", "freezes", "rings", "width", "wraps")
                ] == ["pass", agrees, "pass", "pass", "pass", "pass"]
    assert 0 < shipped["selftest"].one("overhead")["instructions"] <= 8


def check_misses_1g(command, event, benchmark, right_code):
    assert command.status == 1
    assert command.failed() == {event: {benchmark}}
    assert {check["verdict"] for check in command.of("check")} - {"skip"} == {"pass", "fail"}
    text = command.one("diagnosis")["text"]
    assert "misses" in text and "1G pages" in text.split("misses")[1] and right_code in text


def test_the_old_load_code_misses_1g_pages():
    run = boot("skx", OLD_LOAD_CODE)
    assert run.status == 1
    check_misses_1g(run[OLD_LOAD_CODE], "r0608", "dtlb-load-1g", "0xe08")


def test_the_old_store_code_misses_1g_pages(skl):
    check_misses_1g(skl[OLD_STORE_CODE], "r0649", "dtlb-store-1g", "0xe49")


@pytest.mark.parametrize("claim, diagnosis", WRONG_CODES.items())
def test_any_wrong_code_is_caught_and_explained(skl, claim, diagnosis):
    quantity, event = claim.split("=")
    assert skl[ALL_WRONG].one("verdict", event=event, claim=quantity)["verdict"] == "fail"
    assert diagnosis in skl[ALL_WRONG].one("diagnosis", event=event, claim=quantity)["text"]


def test_zeros_alone_pass_nothing(skl):
    assert not skl[ALL_WRONG].of("check", event="r00fe", verdict="pass")


def test_01c4_is_every_conditional_branch_on_skylake(skl):
    command = skl["validate --claim conditional-branches=r01c4"]
    assert (command.status, command.verdicts()) == (0, {"r01c4": "pass"})


def test_counters_all_uses_every_legal_counter(skl):
    command = skl["validate dtlb-load-misses INST_RETIRED.ANY --counters all"]
    used = {(check["event"], check["counter"]) for check in command.of("check", verdict="pass")}
    assert command.status == 0
    assert used == {("dtlb-load-misses", n) for n in range(4)} | {("INST_RETIRED.ANY", 32)}


def test_another_seed_passes_too(skl):
    assert skl["validate branch-misses --seed 7"].status == 0


def test_an_event_with_no_claim_is_not_a_pass(skl):
    command = skl["validate ref-cycles"]
    assert command.status == 3 and command.one("summary")["unjudged"] == 1


def test_five_level_paging():
    run = boot("icx", "info", "validate dtlb-load-misses dtlb-store-misses", la57=True)
    assert run["info"].one("processor")["paging_levels"] == 5
    skipped = {check["benchmark"] for check in run.commands[1].of("check", verdict="skip")}
    assert run.status == 0 and not [name for name in skipped if name.startswith("dtlb")]
