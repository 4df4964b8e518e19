"""Gives each claim to the codes next to its event's, and sees whether `validate` refutes them."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import boot


@dataclass(frozen=True)
class Fields:
    """Where a back-end's codes have their unit mask, and what the next event number adds."""

    mask: int
    step: int = 1


X86 = Fields(0xff00)
# POWER has no unit mask, so the selector's bits stand in for one. Its lowest bit asks for edges.
FIELDS = {"p4": Fields(0xffff00), "power": Fields(0xfe, step=2)}


@dataclass(frozen=True)
class Mutant:
    pmu: str
    code: int
    config1: int
    claim: str


@dataclass(frozen=True)
class Fate:
    mutant: Mutant
    parent: str
    verdict: str
    # Why a pass is right, or else what the vendor says that it counts besides or instead.
    excuse: str | None
    difference: str | None


def encoding(event):
    return event["pmu"], int(event["code"], 16), int(event.get("config1", "0"), 16)


def neighbours(code, fields):
    flipped = [code ^ 1 << bit for bit in range(32) if fields.mask >> bit & 1]
    return flipped + [other for other in (code - fields.step, code + fields.step)
                      if other >> 8 == code >> 8]


def breed(events, fields):
    """Each mutant, with the first event that it comes from."""
    parents = {}
    for event in sorted(events, key=lambda event: event["generic"]):
        pmu, code, config1 = encoding(event)
        for other in neighbours(code, fields) if event["claim"] else ():
            parents.setdefault(Mutant(pmu, other, config1, event["claim"]), event)
    return parents


def describe(event):
    return f"{event['name']} ({event['description']})"


def explain(mutant, parent, defined, fields):
    """Returns a fate's excuse and difference."""
    own = defined.get((mutant.pmu, mutant.code, mutant.config1))
    if own and own["claim"] == mutant.claim:
        return f"it is {own['name']}, which has that claim", None
    if own:
        return None, f"it is {describe(own)}"
    flipped = mutant.code ^ encoding(parent)[1]
    bit = defined.get((mutant.pmu, mutant.code & ~fields.mask | flipped, mutant.config1))
    if bit and fields.step == 1 and not flipped & ~fields.mask:
        return None, f"it {'adds' if mutant.code & flipped else 'lacks'} {describe(bit)}"
    return "the vendor defines neither the code nor the changed bit", None


def table_of(mutants):
    return "".join(f"pmu {mutant.pmu}\nevent {name} config={mutant.code:#x} "
                   + (f"config1={mutant.config1:#x} " if mutant.config1 else "")
                   + f"claim={mutant.claim}\n" for name, mutant in mutants.items())


def mutate(machine, parents="*", cpu=0, prefix="MUTANT_"):
    """The fates of the mutants of the events that match. Boxes' events need the prefix UNC_."""
    fields = next((FIELDS[name] for name in FIELDS if machine.startswith(name)), X86)
    patterns = parents, parents if prefix == "UNC_" else "*"
    chosen, everything = boot(machine, *(f"list {pattern} --cpu {cpu}" for pattern in patterns)
                              ).commands[:2]
    defined = {encoding(event): event
               for event in sorted(everything.of("event", generic=False),
                                   key=lambda event: bool(event["claim"])) if event["code"]}
    bred = breed([event for event in chosen.of("event") if event["code"]], fields)
    named = {f"{prefix}X{number}X": mutant for number, mutant in enumerate(bred)}
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "mutants.tbl")
        table.write_text(table_of(named))
        command = boot(machine, f"validate {prefix}X*X --table {table.name} --cpu {cpu}",
                       files=[table], timeout=3600).commands[0]
    verdicts = command.verdicts()
    assert verdicts.keys() == named.keys(), command.said()
    return [Fate(mutant, bred[mutant]["name"], verdicts[name],
                 *explain(mutant, bred[mutant], defined, fields))
            for name, mutant in named.items() if verdicts[name] != "skip"]
