"""The kernels on this machine's own CPU, by its timer"""

import tempfile
from pathlib import Path

from support import pmukit

# A kernel, its control, and why it must take longer.
DEARER = [
    ("forward-blocked", "forward", "a load that cannot be forwarded waits for the store"),
    ("split-load", "misaligned-load", "a load that crosses a line is two"),
    ("split-page-load", "misaligned-load", "a load that crosses a page is two"),
    ("split-store", "misaligned-store", "a store that crosses a line is two"),
    ("split-page-store", "split-store", "a store that crosses a page needs two translations"),
    ("lock-add", "uop-store", "a lock drains the stores"),
    ("cache-fetch-l2", "branch-indirect-call", "the code misses L1"),
    ("cache-fetch-memory", "cache-fetch-l2", "the code misses every level"),
    ("itlb-4k", "itlb-4k-l1", "each fetch needs a walk"),
    ("chain-multiply", "chain-add", "a multiplication takes 3 cycles, and an addition 1"),
    ("fp-scalar-double-div", "fp-scalar-double-mul", "the divider is slow"),
    ("divide", "loop", "the divider is slow"),
    ("pause", "nop", "PAUSE waits"),
    ("placed-load-peer-modified", "cache-l2", "the line comes from another core"),
]
CLEARLY = 1.2


def main():
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "time.tbl")
        table.write_text('metric seconds "duration_time"\n')
        command = pmukit("stat", "-M", "seconds", "*", "iterations=512", "samples=9",
                         "--table", table)
    times = {each["benchmark"]: each["ns_per_iteration"] for each in command.of("time")}
    print(f"  {len(times)} ran, and {len(command.of('fault'))} faulted")
    for note in command.said("note").splitlines():
        print(f"  {note}")
    for kernel, control, why in DEARER:
        if times.get(kernel) and times.get(control):
            ratio = times[kernel] / times[control]
            print(f"  {kernel} {times[kernel]:.2f} ns, {control} {times[control]:.2f} ns: "
                  f"{ratio:.1f} times, {'since' if ratio > CLEARLY else 'ALTHOUGH'} {why}")
        else:
            print(f"  {kernel} and {control} were not both timed")
