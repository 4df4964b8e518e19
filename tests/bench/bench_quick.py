"""The verdicts of `validate --quick` beside the full method's, for each machine and defect"""

from agreement import CASES, compare, defects_of, validate
from kit.boot.machines import MACHINES


def report(machine, case, full, quick):
    tally, different = compare(full, quick)
    print(f"  {machine}, {case}: " + ", ".join(f"{n} {what}" for what, n in sorted(tally.items())),
          flush=True)
    for name, (wanted, found) in different.items():
        print(f"    {name}: {found} in place of {wanted}")


def main():
    for machine in (name for name, each in MACHINES.items() if each.plugin):
        for case, (_, operands) in CASES.items():
            defects = defects_of(machine, case)
            if defects is not None:
                report(machine, case, validate(machine, defects, operands),
                       validate(machine, defects, f"{operands} --quick"))
