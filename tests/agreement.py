"""Whether `validate --quick` reaches the full method's verdicts, or says inconclusive."""

from collections import Counter

from kit.boot.machines import FREEZE_DEFECTS, MACHINES, WIRING_DEFECTS
from support import boot

# Defects that are planted together, as far as a machine has them, and what is then validated.
CASES = {
    "sound": ((), ""),
    "wrong events, in noise": (
        ("dtlb-1g-uncounted", "branches-taken-only", "fma-counted-once", "split-stores-as-loads",
         "topdown-leak", "smclear-bit-3", "noisy", "smi-noise"), ""),
    "bad counters": (("dead-counter", "narrow-counter", "firmware-owns-counter"),
                     "claims instructions branch-misses --counters all"),
    "dropped writes": (("dropped-writes",), "claims branch"),
    "moved events": (("moved-events",), "claims dtlb-load-misses branch-misses"),
    "wrong sizes": (("hidden-geometry", "sub-numa"), "claims dtlb-*-misses l1-dcache-* llc-*"),
    "unknown model": (("unknown-model",), ""),
    "hidden box": (("hidden-box", "upi-stride-4"), "uncore"),
    "wrong wires": ((*WIRING_DEFECTS, *FREEZE_DEFECTS), "claims dtlb itlb branch cache"),
}


def defects_of(machine, case):
    """None if the machine has none of the case's."""
    wanted = CASES[case][0]
    present = [defect for defect in wanted if defect in MACHINES[machine].defects]
    return present if present or not wanted else None


def verdicts(command):
    return {(each["type"], each.get("event") or each["name"], each.get("counter_name"),
             each.get("socket"), each["cpu"]): each["verdict"]
            for each in command.of("verdict") + command.of("relation")}


def validate(machine, defects, operands):
    return verdicts(boot(machine, f"validate {operands}", defects=defects,
                         timeout=3600).commands[0])


def compare(full, quick):
    """How often each verdict was the same or became inconclusive, and the rest by name."""
    assert full.keys() == quick.keys()
    tally = Counter(verdict if verdict == full[key] else f"inconclusive for {full[key]}"
                    for key, verdict in quick.items() if verdict in (full[key], "inconclusive"))
    return tally, {key[1]: (full[key], verdict) for key, verdict in quick.items()
                   if verdict not in (full[key], "inconclusive")}
