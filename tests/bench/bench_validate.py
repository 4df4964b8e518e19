"""A whole `validate`: its time on the simulator, its work, and from that its time on silicon"""

from kit.boot import Boot, Session

# A slow machine: one instruction in each cycle at 2 GHz, and no overlap of misses or MSR accesses.
INSTRUCTION_NS, MEMORY_LINE_NS, MSR_NS = 0.5, 100, 500

CASES = [("skx", "validate"), ("icx", "validate"), ("zen4", "validate"), ("power9", "validate"),
         ("skx", "validate --all")]


def measure(machine, command):
    with Session(Boot(machine, script=b"", timeout=3600)) as session:
        session.wait_for_prompt()
        start = session.seconds
        session.command(command)
        seconds = session.seconds - start
        outcome = session.finish()
    events = {kind: len(outcome.of_type(kind)) for kind in ("verdict", "relation", "signature")}
    print(f"  {machine}, {command}: {seconds:.0f} s, status {outcome.status}; "
          + ", ".join(f"{number} {kind}s" for kind, number in events.items()), flush=True)
    for work in outcome.work[:1]:
        silicon = (work.instructions * INSTRUCTION_NS + work.memory_lines * MEMORY_LINE_NS
                   + work.msr_accesses * MSR_NS) / 1e9
        print(f"    {work.instructions / 1e9:.2f} G instructions, {work.memory_lines / 1e6:.0f} M lines "
              f"from memory, {work.msr_accesses / 1e6:.1f} M MSR accesses: {silicon:.0f} s on silicon")


def main():
    for case in CASES:
        measure(*case)
