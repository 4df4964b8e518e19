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
    "loads-from-l2=r04d3": "follows loads of lines that a core of another socket has modified",
    "tlb-page-flushes=r20bd": "counts too much: also flushes of an address space",
    "pauses=r02c0": "follows NOP instructions",
    "port-0-uops=r02a1": "follows micro-ops on port 1",
}
NEIGHBOURS = {
    "skx": INTEL,
    "icx": INTEL,
    "zen4": {
        "fp-element-muls=r0403": "follows divisions",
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
    command = boot(machine, "validate " + " ".join(f"--claim {claim}" for claim in claims)).commands[0]
    assert command.status == 1
    for claim, diagnosis in claims.items():
        event = claim.split("=")[1]
        assert command.verdicts()[event] == "fail", claim
        assert diagnosis in command.one("diagnosis", event=event)["text"], claim
