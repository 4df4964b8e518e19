"""What an attached machine has said of the kit's run, on a line that may be noisy."""

import json
import re

from .console import Console
from .link import HALTED
from .outcome import RECORD, REPEATED, Record

# Records are printable ASCII, so any other character came from the line.
_JUNK = "[^ -~]"
_RECORD_AFTER_JUNK = re.compile(f"(?:.*{_JUNK})?({re.escape(RECORD)}.*)")
_PART_OF_RECORD = re.compile(r',"\w+":.*\}$')
_SAVED = re.compile(r"The results are saved\. Status ([0-3])\.$")
_BANNER = re.compile(r"pmukit \d+\.\d+\.\d+$")
_LAST_WORDS = (HALTED, "error: pmukit was stopped by ", "error: out of memory; ")


class Transcript:
    def __init__(self, console: Console) -> None:
        self.lines: list[str] = []  # of records, from the `run` record on if there is one
        self.records: list[Record] = []
        self.damaged: list[str] = []
        self.run: Record | None = None
        self.started = False  # the kit was seen to start
        self.ended = False
        self.saved_status: int | None = None  # of a run whose records are on its stick alone
        self.trouble = ""  # that ended the run
        self._console = console
        self._read = 0

    def catch_up(self) -> None:
        """Reads the new lines, but none beyond the end of the run."""
        while not self.ended and self._read < len(self._console.lines):
            self._read += 1
            self._read_line(self._console.lines[self._read - 1])

    def _read_line(self, line: str) -> None:
        text = re.sub(_JUNK, "", line)
        if found := _RECORD_AFTER_JUNK.fullmatch(line):
            self._read_record(found[1])
        elif self.run and text != line and _PART_OF_RECORD.search(text):
            self.damaged.append(line)
        elif _BANNER.match(text):
            self._note_start()
        elif (saved := _SAVED.match(text)) and not self._has_every_record():
            self.saved_status, self.ended = int(saved[1]), True
        elif text.startswith(_LAST_WORDS):
            self.trouble, self.ended = text, True

    def _has_every_record(self) -> bool:
        """Then the command that is leaving has just had its own. --json shows no such record."""
        return bool(self.records) and self.records[-1]["type"] == "command"

    def _note_start(self) -> None:
        if self.started or self.run:
            self.trouble, self.ended = "it started again, so the machine was reset", True
        self.started = True

    def _read_record(self, line: str) -> None:
        try:
            record = None if re.search(_JUNK, line) else json.loads(line)
        except ValueError:
            record = None
        if record is None:
            self.damaged.append(line)
            return
        if REPEATED in line:
            return
        if record["type"] == "run":
            if self.run:  # the `records` command repeats it
                return
            self.run, self.lines, self.records, self.damaged = record, [], [], []
        self.lines.append(line)
        self.records.append(record)
        self.ended = record["type"] == "end"
