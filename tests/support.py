"""What the tests of the booted kit and of build/pmukit share."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from kit.boot import Boot, run

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ROOT / "build/pmukit"


@dataclass
class Command:
    """The records of one command."""

    text: str
    status: int | None = None
    records: list = field(default_factory=list)

    def of(self, kind, **wanted):
        return [record for record in self.records
                if record["type"] == kind and wanted.items() <= record.items()]

    def one(self, kind, **wanted):
        [record] = self.of(kind, **wanted)
        return record

    def verdicts(self):
        return {record["event"]: record["verdict"] for record in self.of("verdict")}

    def failed(self):
        """The events that failed, each with the benchmarks that it failed on."""
        failures = {}
        for check in self.of("check", verdict="fail"):
            failures.setdefault(check["event"], set()).add(check["benchmark"])
        return failures

    def said(self, *kinds):
        """The messages of the errors, warnings and notes, or of these kinds, as one text."""
        return "\n".join(record["message"] for record in self.records
                         if record["type"] in (kinds or ("error", "warning", "note")))


def split(records):
    """The commands in a run's records, in the order in which they began."""
    commands, running = [], []
    for record in records:
        if record["type"] == "command":
            commands.append(Command(record["text"]))
            running.append(commands[-1])
        elif record["type"] == "done":
            running.pop().status = record["status"]
        elif running:
            running[-1].records.append(record)
    return commands


class Run:
    """One boot. Indexing it by a command's text gives that command's records."""

    def __init__(self, outcome):
        self.outcome = outcome
        self.status = outcome.status
        self.console = outcome.console
        self.commands = split(outcome.records)

    def __getitem__(self, text):
        [command] = [command for command in self.commands if command.text == text]
        return command


def boot(machine, *commands, may_change_registers=False, **options):
    """Boots, runs the commands, and checks that the PMU was left as it was found."""
    outcome = run(Boot(machine, commands=commands, **options))
    assert may_change_registers or not outcome.changed_registers
    return Run(outcome)


def write_files(folder, texts):
    """Writes each text under its name, and returns the paths."""
    for name, text in texts.items():
        (folder / name).write_text(text)
    return sorted(folder.iterdir())


def pmukit(name, *arguments, cwd=None):
    """Runs one command of the Linux program."""
    result = subprocess.run([PROGRAM, name, "--json", *map(str, arguments)], capture_output=True,
                            cwd=cwd, timeout=120)
    command = split(json.loads(line) for line in result.stdout.splitlines())[0]
    assert result.returncode == command.status and not result.stderr
    return command


X86_FAMILIES = {"dtlb", "itlb", "branch", "cache", "instruction", "float", "split", "forward",
                "prefetch", "fence", "pipeline"}
INTEL_FAMILIES = X86_FAMILIES | {"lock", "system", "coherence"}


def check_sound(command, families, cpu=0):
    """What `validate` must say of a sound machine. It skips only what the machine cannot cause."""
    verdicts = command.of("verdict", cpu=cpu)
    wrong = [(each["event"], each["reason"]) for each in verdicts
             if each["verdict"] != "pass" and "no benchmark can force" not in each["reason"]]
    wrong += [(each["name"], each["reason"]) for each in command.of("relation", cpu=cpu)
              if each["verdict"] not in ("pass", "skip")]
    assert not wrong, wrong
    unseen = families - {each["family"] for each in verdicts if each["verdict"] == "pass"}
    assert not unseen, unseen
    assert command.status == 0
