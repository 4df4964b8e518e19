"""The first release's scripts, tables and results still work."""

import functools
import json
import re
import subprocess
from xml.etree import ElementTree

import pytest
from compat import MACHINES, RESULTS, run
from support import ROOT, split

each_script = pytest.mark.parametrize("name", MACHINES)
RETIRED = {"instructions", "branches", "all", "my-cond", "MY.LOADS", "BRANCHES", "LOADS"}
# What tells a record from the others of its command, and what it must still say.
KEPT = {
    "verdict": (("event", "cpu", "socket", "counter_name"), ("code", "verdict")),
    "check": (("event", "benchmark", "cpu", "socket", "counter_name"), ("verdict",)),
    "count": (("event", "benchmark", "cpu", "scope", "pmu", "socket"), ("code", "iterations")),
    "encoding": (("event", "pmu"), ("code", "config1", "pass", "counter")),
    "event": (("name", "pmu"), ("code", "config1", "description", "unsupported")),
    "benchmark": (("name",), ()),
    "quantity": (("name",), ()),
    "diagnosis": (("event",), ()),
    "candidate": (("rank",), ("code",)),
    "finding": (("name",), ("unit", "claimed")),
    "fault": (("name",), ("vector", "part", "offset", "copy", "address")),
    "register": (("address",), ("value",)),
}


def load(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def stored(name):
    return RESULTS / f"{name}.jsonl"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    @functools.cache
    def results(name):
        output = tmp_path_factory.mktemp(name) / "fresh.jsonl"
        run(ROOT, name, output)
        return output
    return results


def facts(command):
    """Later builds may add to these. Wording, timing and statistical figures are left out."""
    for record in command.records:
        if record["type"] in KEPT and record.get("verdict") != "skip":
            identity, kept = KEPT[record["type"]]
            fact = (record["type"], *(record.get(key) for key in identity + kept))
            yield fact
            if record["type"] == "count" and record["event"] in RETIRED:
                yield *fact, record["value"]
            if record["type"] == "check" and record.get("low", 0) == record.get("high", 1):
                yield *fact, record["measured"]


@each_script
def test_commands_give_the_same(name, fresh):
    olds, news = split(load(stored(name))), split(load(fresh(name)))
    assert [(new.text, new.status) for new in news] == [(old.text, old.status) for old in olds]
    lost = {old.text: set(facts(old)) - set(facts(new)) for old, new in zip(olds, news)}
    assert not {text: missing for text, missing in lost.items() if missing}


def json_types(records):
    """Each type of record and key, with the JSON types that it had, other than null."""
    found = {}
    for record in records:
        for key, value in record.items():
            kinds = found.setdefault((record["type"], key), set())
            if value is not None:
                kinds.add(float if type(value) is int else type(value))
    return found


@each_script
def test_records_keep_their_keys(name, fresh):
    old, new = json_types(load(stored(name))), json_types(load(fresh(name)))
    assert not old.keys() - new.keys()
    if MACHINES[name] is None:  # the workstation's own identity
        old = {place: kinds for place, kinds in old.items() if place[0] != "run"}
    assert not {place: new[place] for place, kinds in old.items() if kinds and new[place] - kinds}


def report(*arguments):
    return subprocess.run([ROOT / "scripts/report", *arguments], capture_output=True, text=True,
                          timeout=120)


def test_old_results_open_in_every_format(tmp_path):
    result = report(RESULTS, *(f"--{form}={tmp_path / form}" for form in ("html", "junit", "csv")))
    assert (result.returncode, result.stderr) == (0, "")
    assert len(ElementTree.parse(tmp_path / "junit").findall("testsuite")) == len(MACHINES)
    for text in report(stored("validate")).stdout, *map(lambda path: path.read_text(),
                                                        tmp_path.iterdir()):
        assert "0x608" in text and "diagnosis" in text.lower()
    assert "incomplete" not in report(RESULTS).stdout.lower()


@pytest.mark.parametrize("name", ["count", "validate", "search"])
def test_old_results_compare_with_new(name, fresh):
    result = report("--diff", stored(name), fresh(name), "--csv", "-")
    assert result.returncode in (0, 1) and not result.stderr
    changes = [line for line in result.stdout.splitlines() if line.startswith("change,")]
    # A wrong code may also fail on a benchmark that is new, and statistical figures may drift.
    assert not [change for change in changes if "absent -> fail" not in change
                and re.search(",(incomplete|new failure|new error|lost coverage),", change)]
