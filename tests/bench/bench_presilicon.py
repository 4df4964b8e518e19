"""What the POWER image's own code costs, in instructions"""

from cost import FEW_EVENTS, cost

# About what Microwatt's RTL does under Verilator: 100,000 cycles a second, two to an instruction.
RTL_INSTRUCTIONS_PER_SECOND = 50_000
ENCODE = "encode -e cycles"
EMPTY = "spr read 287"


def show(what, instructions, beside):
    seconds = instructions / RTL_INSTRUCTIONS_PER_SECOND
    print(f"  {what}: {instructions:,} ({seconds:.1f} s of RTL); {beside}", flush=True)


def start_up():
    info = cost("bare", "info")
    show("bare, power-on to the end of info", info.start + info.commands[0],
         f"{info.start:,} to the first command (target 500,000)")
    listed = cost("bare", "info", catalogue=True)
    show("the same with the catalogue in the initrd", listed.start + listed.commands[0],
         f"{listed.run['info'].one('processor')['events']} events against "
         f"{info.run['info'].one('processor')['events']}")


def commands():
    # The first of each is left out, as it may load something.
    _, encode, _, as_json, _, empty = cost(
        "bare", ENCODE, ENCODE, *[f"{ENCODE} --json"] * 2, EMPTY, EMPTY).commands
    show(f"each further `{ENCODE}`", encode, f"`{EMPTY}` takes {empty:,} (target 50,000)")
    show("the same with --json", as_json, "it prints the records and no text")
    first, second = cost("power-isa", *["list instructions"] * 2).commands
    show("power-isa, loading claims and benchmarks", first - second,
         f"the command that first needs them then takes {second:,}")


def validate():
    for what, events in ("every event", ""), ("six events", FEW_EVENTS):
        quick, full = (cost("power-isa", f"validate {events} {how}") for how in ("--quick", ""))
        show(f"power-isa, power-on to the end of `validate --quick` of {what}",
             quick.start + quick.commands[0],
             f"the full method takes {full.start + full.commands[0]:,} (target 18,000,000)")


def main():
    start_up()
    commands()
    validate()
