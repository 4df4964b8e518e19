"""A machine that the user has loaded with the kit. All that reaches it is typed at its prompt."""

import contextlib
import dataclasses
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator

from ..asm.words import NEWLINE, decode
from .assembly import assembled_lines
from .console import Console
from .errors import UsageError
from .link import Link, LinkError
from .outcome import Outcome, judge
from .ports import Device, Program
from .request import Attach
from .stick import read_input
from .transcript import Transcript

ARCHITECTURES = {"powerpc": "ppc64le", "multiboot": "i386"}  # by the `run` record's platform
GRAVEST_FIRST = (2, 1, 3)
LONGEST_LINE = 4096
MOST_OUTPUT = 256 << 20

# A machine that is at its prompt says nothing until it is asked. Ctrl-U drops a half-typed line.
WAKE_SECONDS = 1.0
WAKE_KEYS = [b"\x15", b"\r"]


class Attached(Link):
    def __init__(self, request: Attach, console: Console, stack: contextlib.ExitStack) -> None:
        super().__init__(console)
        request.check()
        self._request = request
        self._script = _script(request)
        self._transcript = Transcript(console)
        self._lines: Iterator[str] = iter(())
        self._prompted = self._stayed = False
        self._port: Device | Program = (
            Device(request.serial, request.baud, stack) if request.serial
            else Program(str(request.run), stack))
        self._wake_keys = list(WAKE_KEYS) if self._port.may_be_running else []
        self.input = self.output = self._port.fd

    def check_time(self, since_start: float, since_output: float) -> None:
        limit = self._request.timeout
        if limit is not None and since_output > limit:
            raise LinkError(f"timed out: {self._port.name} printed nothing for {limit:g} seconds")

    def watch(self, since_output: float) -> bytes:
        transcript = self._transcript
        transcript.catch_up()
        if transcript.ended and self.running:
            self.running = False
            self._port.linger()
        if self.console.size > MOST_OUTPUT:
            raise LinkError(f"{self._port.name} printed more than {MOST_OUTPUT >> 20} MiB")
        if since_output and self._port.failure():
            self.running = False
        if transcript.started or transcript.lines or self._prompted:
            self._wake_keys.clear()
        return self._wake_keys.pop(0) if since_output > WAKE_SECONDS and self._wake_keys else b""

    def hung_up(self) -> None:
        self.running = False
        self._port.linger()

    def lines_to_type(self, lines: Iterable[str]) -> Iterator[str]:
        self._lines = iter(lines)
        return self._typing()

    def _typing(self) -> Iterator[str]:
        self._prompted = True
        if not self._transcript.run:
            yield "records"
        if not self._transcript.run:
            raise LinkError("the kit did not answer `records` with a `run` record")
        architecture = ARCHITECTURES.get(str(self._transcript.run.get("platform")), "x86-64")
        # A mistake anywhere in the script is found before any of it runs.
        yield from list(_typeable(assembled_lines(self._script, architecture)))
        yield from _typeable(assembled_lines(self._lines, architecture))
        self._stayed = self._request.stay
        if not self._stayed:
            yield "poweroff"

    def record_lines(self) -> list[str]:
        """A kit that is left at its prompt writes no `end` record, so one is added."""
        self._transcript.catch_up()
        end = json.dumps({"type": "end", "status": self._own_status()}, separators=(",", ":"))
        return [*self._transcript.lines, *([end] if self._stayed else [])]

    def outcome(self, seconds: float) -> Outcome:
        transcript = self._transcript
        if transcript.damaged:
            raise LinkError(f"{len(transcript.damaged)} of the records arrived damaged; check the "
                            f"cable and the baud rate. The first was:\n{transcript.damaged[0]}")
        if transcript.trouble:
            raise LinkError(f"the kit did not finish: {transcript.trouble}")
        if not transcript.ended and not self._stayed:
            what = self._port.failure() or ("gave the prompt again" if self.running else "hung up")
            raise LinkError(f"the kit did not finish: {self._port.name} {what}")
        untyped = map(_typeable_text, itertools.chain(self._script, self._lines))
        if not self._prompted and any(untyped):
            raise LinkError("the kit ran a script of its own and ended, so no command was typed; "
                            "take `poweroff` out of that script")
        if transcript.saved_status is not None:
            return Outcome(transcript.saved_status, [], self.console.text(), [], seconds,
                           notes=("the records are on the machine's stick alone",))
        outcome = judge(self.record_lines(), None, self.console.text(), seconds)
        if transcript.run and outcome.status == self._own_status():
            return outcome
        return dataclasses.replace(outcome, notes=(
            "the status also covers what ran before the first of these records",))

    def _own_status(self) -> int:
        """The gravest among the records that were collected."""
        statuses = {record.get("status") for record in self._transcript.records
                    if record["type"] in ("done", "error")}
        return next((status for status in GRAVEST_FIRST if status in statuses), 0)


def _script(request: Attach) -> list[str]:
    """The lines of the tables, and then those of the commands."""
    contents = [(str(table), read_input(table)) for table in request.tables]
    contents.append(("the script", request.script or b""))
    contents += [("-c", os.fsencode(command)) for command in request.commands]
    lines = []
    for name, content in contents:
        for number, line in enumerate(NEWLINE.split(decode(content)), 1):
            # The prompt takes a control code for an editing key, and has 16 bits for a character.
            if key := re.search(r"[^ -~\xa0-\ud7ff\ue000-\ufffc]", _typeable_text(line)):
                raise UsageError(f"{name}:{number}: {key[0]!a} cannot be typed at the prompt")
            lines.append(line)
    return lines


def _typeable_text(line: str) -> str:
    """Comments are left out, since typing takes time."""
    text = re.sub(r"[\t\n\f]", " ", line).strip()
    return "" if text.startswith("#") else text


def _typeable(lines: Iterable[str]) -> Iterator[str]:
    for text in filter(None, map(_typeable_text, lines)):
        if len(text) > LONGEST_LINE:
            raise UsageError(f"the prompt takes {LONGEST_LINE} characters, and this line has "
                             f"{len(text)}: {text[:40]}...")
        yield text
