"""Each family of POWER9's events: a neighbour's code fails, and so does defective silicon.

That the right codes pass is in test_power_sim.py, with the rest of `validate`.
"""

import pytest
from support import Command, boot

# By family: a claim, the event next to the right one, and what that event does count.
NEIGHBOURS = {
    "float": ("fp-scalar-fmas", "PM_1FLOP_CMPL", "scalar floating-point additions"),
    "vector": ("vector-loads", "PM_VECTOR_ST_CMPL", "stores of a vector register"),
    "lock": ("passed-stcx", "PM_STCX_FAIL", "conditional stores that fail"),
    "split": ("slice-crossing-loads", "PM_LS0_UNALIGNED_ST", "one slice's stores"),
    "forward": ("forwarded-loads", "PM_ST_FIN", "stores"),
    "fence": ("hwsyncs", "PM_LWSYNC", "lwsync instructions"),
    "pipeline": ("core-cycles", "PM_INST_CMPL", "instructions"),
    "itlb": ("fetch-walks-4k+fetch-stlb-hits-4k", "PM_IERAT_RELOAD_64K",
             "instruction walks of 64K pages"),
    "branch": ("backward-branches", "PM_BR_TAKEN_CMPL", "taken branches"),
    "cache": ("fetches-from-l2", "PM_INST_FROM_L3", "code lines served by L3"),
}


@pytest.fixture(scope="module")
def neighbours() -> Command:
    claims = (f"--claim {claim}={event}" for claim, event, _ in NEIGHBOURS.values())
    command: Command = boot("power9", " ".join(["validate", *claims])).commands[0]
    return command


@pytest.mark.parametrize("family", NEIGHBOURS)
def test_a_neighbours_code_fails_with_what_it_counts(neighbours: Command, family: str) -> None:
    _, event, counted = NEIGHBOURS[family]
    assert neighbours.one("verdict", event=event, family=family)["verdict"] == "fail"
    assert neighbours.one("diagnosis", event=event)["text"].startswith(f"follows {counted}")


@pytest.fixture(scope="module")
def defective() -> Command:
    command: Command = boot(
        "power9", "validate PM_1FLOP_CMPL PM_FMA_CMPL PM_LS0_UNALIGNED_* cpi-stack*",
        defects=["fma-counted-once", "split-stores-as-loads", "topdown-leak"]).commands[0]
    return command


def test_an_fma_that_counts_once_is_caught(defective: Command) -> None:
    assert "fp-fused" in defective.failed()["PM_1FLOP_CMPL"]
    assert "fused multiply-adds" in defective.one("diagnosis", event="PM_1FLOP_CMPL")["text"]
    assert defective.verdicts()["PM_FMA_CMPL"] == "pass"


def test_split_stores_that_count_as_loads_are_caught(defective: Command) -> None:
    for event in "PM_LS0_UNALIGNED_LD", "PM_LS0_UNALIGNED_ST":
        assert defective.failed()[event] == {"split-doubleword-store"}
    assert "one slice's stores" in defective.one("diagnosis", event="PM_LS0_UNALIGNED_LD")["text"]


def test_a_cpi_stack_that_leaks_is_caught(defective: Command) -> None:
    assert {relation["name"]: relation["verdict"] for relation in defective.of("relation")} == {
        "cpi-stack": "pass", "cpi-stack-whole": "fail"}
