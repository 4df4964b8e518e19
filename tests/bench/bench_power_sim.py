"""The simulated POWER partitions"""

from kit.boot import Boot, run
from support import boot

LONG_LOOP = "stat -e instructions loop iterations=1000000"


def main():
    for machine in "power8", "power9", "power9-dd1", "power10":
        overhead = boot(machine, "selftest")["selftest"].one("overhead")["instructions"]
        print(f"  {machine}: an empty body counts {overhead} instructions (target 8)")
    simulated, plain = (run(Boot(machine, commands=[LONG_LOOP]))
                        for machine in ("power9", "pseries"))
    assert simulated.status == plain.status == 0
    print(f"  a long loop takes {simulated.seconds:.1f} s on power9 and {plain.seconds:.1f} s on "
          "plain pseries")
