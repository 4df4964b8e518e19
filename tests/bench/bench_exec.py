"""What exec counts with no code in its window: the most on any counter, all of them in use"""

from support import boot

# With a write for each counter, the worst case is that both halves of the value change each time.
INTEL, AMD = "r00c0,r00c4", "r00c0,r1000000c2"
# Machine, every general counter, data accesses, our target, and nanoBench's stated figures.
MACHINES = [
    ("skx", [INTEL] * 2, "r81d0,r82d0", 8, "44, or 29 with -no_mem"),
    ("icx", [INTEL] * 4, "r81d0,r82d0", 8, "44, or 29 with -no_mem"),
    ("zen4", [AMD] * 3, "r0129,r0229", 8, "58, or 43 with -no_mem"),
    ("zen3", [AMD] * 3, "r0129,r0229", 30, "58, or 43 with -no_mem"),
]
EMPTY = "exec -basic_mode -unroll_count 1"


def window(command):
    return [count["shorter"] for count in command.of("count")]


def main():
    for machine, counters, accesses, target, peer in MACHINES:
        events = "{" + ",".join(counters) + "}"
        plain, with_init, data = boot(
            machine, f"{EMPTY} -e {events}", f"{EMPTY} -e {events} -asm_init nop",
            f"{EMPTY} -e {accesses} -asm_init nop").commands[:3]
        print(f"  {machine}: {max(window(plain))} instructions, {max(window(with_init))} with init "
              f"code (target {target}), and {sum(window(data))} data accesses; nanoBench {peer}")
    plain, with_init = boot("power9", f"{EMPTY} -e instructions",
                            f"{EMPTY} -e instructions -asm_init nop").commands[:2]
    print(f"  power9: {max(window(plain))} instructions, {max(window(with_init))} with init code")
