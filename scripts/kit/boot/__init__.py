"""Runs the shipped image in QEMU, or drives it on another machine, for scripts/boot and for tests.

    outcome = run(Boot("skx", commands=["validate dtlb"], defects=["noisy"]))
    outcome = run(Attach(serial=Path("/dev/ttyUSB0"), commands=["selftest --quick"]))

    with Session(Boot("ovmf", script=b"")) as session:
        session.wait_for_prompt()
        session.send("hel\\x7flp\\r")
        seconds_since_power_on = session.wait_for("validate")
        outcome = session.finish()
"""

from .errors import BootError, UsageError
from .machines import MACHINES
from .outcome import Outcome, Record
from .request import Attach, Boot
from .session import Session, run

__all__ = ["MACHINES", "Attach", "Boot", "BootError", "Outcome", "Record", "Session", "UsageError",
           "run"]
