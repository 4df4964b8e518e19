"""A running QEMU, and its console."""

import contextlib
import os
import select
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from . import qemu
from .assembly import assembled, assembled_line
from .console import PROMPT, Console
from .errors import BootError
from .machines import MACHINES
from .outcome import Outcome, judge, record_lines
from .request import Boot

# A prompt counts once the console has been quiet this long: a script's lines are echoed after one.
QUIET_SECONDS = 0.05
SHELL_COUNTDOWN = "Press ESC in"
HALTED = "pmukit: halted with status "  # the last line on a machine that cannot power off
FIRMWARE_CRASH = "!!!! X64 Exception Type"


class Session:
    """Powers the machine on. Use it in a `with` statement; every wait can raise BootError."""

    def __init__(self, boot: Boot, show: Callable[[str], object] | None = None) -> None:
        method = qemu.method_of(boot)
        self.console = Console(show)
        self._boot = boot
        self._first_unread_line = 0
        self._prompt_line = 0  # the next prompt cannot come before this line
        self._in_countdown = boot.shell is not None
        self._keys = b""
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="pmukit-"))
            self._folder = Path(folder)
            self._method = method(assembled(boot, method.architecture, self._folder), self._folder)
            command = qemu.command(self._method)
            stack.callback(self._keep_image)
            log = stack.enter_context((self._folder / "qemu.log").open("wb"))
            self._start = time.monotonic()
            self._qemu = stack.enter_context(subprocess.Popen(
                command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                start_new_session=True))
            stack.callback(self._qemu.kill)
            assert self._qemu.stdin and self._qemu.stdout
            self._input, self._output = self._qemu.stdin.fileno(), self._qemu.stdout.fileno()
            os.set_blocking(self._input, False)
            self._cleanup = stack.pop_all()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    @property
    def seconds(self) -> float:
        """Since power-on."""
        return time.monotonic() - self._start

    @property
    def running(self) -> bool:
        return self._qemu.returncode is None

    def send(self, keys: str | bytes) -> None:
        """Types raw keys, during the waits that follow. Enter is "\\r"."""
        self._keys += os.fsencode(keys)
        self._first_unread_line = len(self.console.lines)
        if self._keys.endswith((b"\r", b"\n")):
            self._prompt_line = len(self.console.lines) + 1

    def poll(self, wake_on: int | None = None) -> bytes:
        """Waits briefly, or until `wake_on` is readable, and returns the console's new bytes."""
        if self._boot.timeout is not None and self.seconds > self._boot.timeout:
            raise self._error(f"timed out after {self._boot.timeout:g} seconds")
        sources = [self._output] if wake_on is None else [self._output, wake_on]
        sinks = [self._input] if self._keys else []
        readable, writable, _ = select.select(sources, sinks, [], QUIET_SECONDS)
        if writable:
            with contextlib.suppress(BrokenPipeError):
                self._keys = self._keys[os.write(self._input, self._keys):]
        if self._output not in readable:
            self._mind_firmware()
            return b""
        data = os.read(self._output, 1 << 16)
        if not data:
            self._qemu.wait()
        self.console.feed(data)
        return data

    def wait_for(self, text: str) -> float:
        """Waits for text on the line of the last keys or after. Returns seconds since power-on."""
        line = self._first_unread_line
        while text not in self.console.text(line):
            if not self.running:
                raise self._error(f"the machine stopped before it showed {text!r}")
            line = max(line, len(self.console.lines) - text.count("\n"))
            self.poll()
        return self.seconds

    def wait_for_prompt(self) -> None:
        if not self._reach_prompt():
            raise self._error("the machine stopped before it gave the prompt")

    def command(self, line: str) -> str:
        """Types a line at the prompt, and returns what it printed."""
        self.wait_for_prompt()
        self.send(line + "\r")
        first = self._prompt_line
        self._reach_prompt()
        return "".join(f"{text}\n" for text in self.console.lines[first:])

    def record_lines(self) -> list[str]:
        """The records so far, as the kit wrote them."""
        return record_lines(self._method.results(), self.console.lines)

    def finish(self, lines: Iterable[str] = ()) -> Outcome:
        """Types each line at the prompt, and then `poweroff`."""
        remaining = iter(lines)
        while self._reach_prompt():
            self.send(assembled_line(next(remaining, "poweroff"), self._method.architecture) + "\r")
        if self._qemu.returncode:
            raise self._error(f"QEMU failed with status {self._qemu.returncode}")
        simulated = MACHINES[self._boot.machine].plugin is not None
        report = (self._folder / qemu.REPORT).read_text() if simulated else None
        return judge(self.record_lines(), report, self.console.text(), self.seconds)

    def _keep_image(self) -> None:
        if self._boot.keep_image:
            shutil.copyfile(self._folder / self._method.medium, self._boot.keep_image)

    def _reach_prompt(self) -> bool:
        """Returns False if the machine stops instead."""
        while self.running:
            busy = bool(self._keys) | bool(self.poll())
            if (not busy and self.running and len(self.console.lines) >= self._prompt_line
                    and self.console.last_line == PROMPT):
                return True
        return False

    def _mind_firmware(self) -> None:
        """Ends the waits that OVMF would sit in, now that the console is quiet."""
        if self._in_countdown and SHELL_COUNTDOWN in self.console.last_line:
            self._in_countdown = False
            self._keys += b" "
        if any(FIRMWARE_CRASH in line for line in self.console.lines[-30:]):
            raise self._error("the firmware caught a processor exception")
        if self._boot.shell is None and SHELL_COUNTDOWN in self.console.last_line:
            self._qemu.terminate()  # the firmware has given up on the stick
        if self.console.boot_manager_is_back:  # the kit has exited
            self._qemu.terminate()
        if self.console.lines and self.console.lines[-1].startswith(HALTED):
            self._qemu.terminate()

    def _error(self, reason: str) -> BootError:
        log = (self._folder / "qemu.log").read_text(errors="replace").strip()
        return BootError(f"{reason}\n{log}" if log else reason, self.console.text())


def run(boot: Boot, lines: Iterable[str] = ()) -> Outcome:
    """Boots, types `lines` at the prompt, and powers off."""
    with Session(boot) as session:
        return session.finish(lines)
