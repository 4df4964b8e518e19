"""In each family, a neighbour's code fails with a true diagnosis, and a planted defect is caught.

test_validate.py and test_cores.py show that the right codes pass, and test_power_*.py has POWER.
"""

import pytest
from support import boot

# A claim with the code of a neighbouring event, and what the vendor says that code counts.
INTEL = {
    "fp-scalar-double-ops=r02c7": "follows scalar single-precision",
    "stores-from-l2=r2224": "follows stores that miss L2",
    "fetches-from-l2=r2424": "follows code lines that miss L2",
    "fetch-walks-4k=r0485": "follows instruction walks of 2M pages",
    "locked-loads=r41d0": "follows split loads",
    "split-loads=r42d0": "follows split stores",
    "blocked-loads=r0107": "follows loads that wait for a store with the same offset",
    "t0-prefetches=r0132": "follows PREFETCHNTA instructions",
    "tlb-page-flushes=r20bd": "counts too much: also flushes of an address space",
    "pauses=r02c0": "follows NOP instructions",
    "port-0-uops=r02a1": "follows micro-ops on port 1",
}
NEIGHBOURS = {
    "skx": INTEL | {"loads-from-remote-memory=r04d3": "a core of another socket has modified"},
    "icx": INTEL | {"loads-from-peer-modified=r08d2": "follows loads served by L3"},
    "zen4": {
        "fp-element-muls=r0403": "follows divisions of floating-point elements and square roots",
        "int-128-adds=r020d": "follows 128-bit integer subtractions",
        "stores-from-l2=r0664": "follows code lines served by L2",
        "fetches-from-l2=r0083": "follows code lines that miss L2",
        "fetch-walks-4k=r0285": "follows instruction walks of 2M pages",
        "locked-loads=r0026": "follows CLFLUSH instructions",
        "line-split-loads=r0247": "follows loads that cross a 4K page",
        "blocked-loads=r0035": "follows loads that take their data from a store",
        "t0-prefetches=r044b": "follows PREFETCHNTA instructions",
        "rdtscs=r0027": "follows CPUID instructions",
        "uops=r00c0": "follows instructions",
    },
}


@pytest.fixture(scope="module", params=NEIGHBOURS)
def machine(request):
    return request.param


def test_a_neighbours_code_fails_with_a_true_diagnosis(machine):
    claims = NEIGHBOURS[machine]
    options = " ".join(f"--claim {claim}" for claim in claims)
    command = boot(machine, f"validate {options}").commands[0]
    assert command.status == 1
    for claim, diagnosis in claims.items():
        event = claim.split("=")[1]
        assert command.verdicts()[event] == "fail", claim
        assert diagnosis in command.one("diagnosis", event=event)["text"], claim


# For each defect: what is validated, what fails, and part of its diagnosis.
INTEL_DEFECTS = {
    "fma-counted-once": ("FP_ARITH_INST_RETIRED.256B_PACKED_DOUBLE", "add 1 each, not 2"),
    "split-stores-as-loads": ("MEM_INST_RETIRED.SPLIT_LOADS", "also split stores"),
}
DEFECTS = {
    "skx": INTEL_DEFECTS,
    "icx": INTEL_DEFECTS,
    "zen4": {
        "fma-counted-once": ("fp_ret_sse_avx_ops.mac_flops", "counts 0.5 for each"),
        "split-stores-as-loads": ("ls_misal_loads.ma64", "also split stores"),
    },
}
# An event of the relations that a leak breaks. Skylake has no count of the back end's slots.
LEAKY = {"skx": "IDQ_UOPS_NOT_DELIVERED.CORE", "icx": "TOPDOWN.BACKEND_BOUND_SLOTS",
         "zen4": "de_no_dispatch_per_slot.backend_stalls"}


def test_planted_defects_are_caught(machine):
    events = dict(DEFECTS[machine].values())
    claims, relations = boot(machine, f"validate {' '.join(events)}",
                             f"validate relations {LEAKY[machine]}",
                             defects=[*DEFECTS[machine], "topdown-leak"]).commands[:2]
    assert claims.verdicts() == dict.fromkeys(events, "fail")
    for event, diagnosis in events.items():
        assert diagnosis in claims.one("diagnosis", event=event)["text"]
    assert relations.status == 1 and relations.of("relation", verdict="fail")
