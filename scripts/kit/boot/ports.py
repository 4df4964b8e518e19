"""The two ways to the console of a machine that the user loads: a program, and a serial device."""

import contextlib
import fcntl
import os
import pty
import signal
import subprocess
import termios
import time
import tty
from pathlib import Path

from .errors import UsageError

# For a simulator to finish its traces: first by itself, and then once it has been asked to.
LINGER_SECONDS = 1.0
TERMINATE_SECONDS = 10.0


class Program:
    """It gets a terminal, since a C program would hold back what it writes to a pipe."""

    name = "the simulator"
    may_be_running = False

    def __init__(self, command: str, stack: contextlib.ExitStack) -> None:
        self.fd, theirs = pty.openpty()
        stack.callback(os.close, self.fd)
        try:
            tty.setraw(theirs)
            self._child = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", "sh", "-c", command],
                                           stdin=theirs, stdout=theirs, start_new_session=True)
        finally:
            os.close(theirs)
        stack.callback(self._stop)

    def failure(self) -> str | None:
        """A launcher may well end with 0, and leave the simulator running."""
        status = self._status()
        if not status:
            return None
        return f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"

    def linger(self, seconds: float = LINGER_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while self._status() is None and time.monotonic() < deadline:
            time.sleep(0.01)

    def _status(self) -> int | None:
        """The child is not reaped, so that its number cannot pass to another process group."""
        ended = os.waitid(os.P_PID, self._child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if ended is None:
            return None
        return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status

    def _stop(self) -> None:
        try:
            os.killpg(self._child.pid, signal.SIGTERM)
            self._wait_for_hang_up(time.monotonic() + TERMINATE_SECONDS)
        finally:
            os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()

    def _wait_for_hang_up(self, deadline: float) -> None:
        """The shell may end long before the simulator, which keeps the terminal open."""
        os.set_blocking(self.fd, False)
        while time.monotonic() < deadline:
            try:
                os.read(self.fd, 1 << 16)
            except BlockingIOError:
                time.sleep(0.01)
            except OSError:
                return


class Device:
    """Eight bits, no parity, one stop bit and no flow control, until it is put back as it was."""

    may_be_running = True

    def __init__(self, path: Path, baud: int, stack: contextlib.ExitStack) -> None:
        self.name = str(path)
        speed = getattr(termios, f"B{baud}", None)
        if not speed:
            raise UsageError(f"{baud} is not a standard baud rate, such as 9600 or 115200")
        try:
            # Without O_NONBLOCK it would wait for a modem's carrier.
            self.fd = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        except OSError as error:
            raise UsageError(f"cannot open {path}: {error.strerror}") from error
        stack.callback(os.close, self.fd)
        if not os.isatty(self.fd):
            raise UsageError(f"{path} is not a serial device")
        try:
            fcntl.flock(self.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UsageError(f"another program is using {path}") from error

        self._found = termios.tcgetattr(self.fd)
        stack.callback(self._restore)
        control = termios.CS8 | termios.CREAD | termios.CLOCAL
        control |= self._found[tty.CFLAG] & termios.HUPCL
        characters = list(self._found[tty.CC])
        characters[termios.VMIN], characters[termios.VTIME] = 1, 0
        with contextlib.suppress(termios.error):  # reading it back finds that out too
            termios.tcsetattr(self.fd, termios.TCSANOW,
                              [0, 0, control, 0, speed, speed, characters])
        if termios.tcgetattr(self.fd)[tty.OSPEED] != speed:
            raise UsageError(f"{path} cannot be set to {baud} baud")

    def failure(self) -> str | None:
        return None

    def linger(self) -> None:
        pass

    def _restore(self) -> None:
        with contextlib.suppress(termios.error):  # it may have been unplugged
            termios.tcsetattr(self.fd, termios.TCSANOW, self._found)
