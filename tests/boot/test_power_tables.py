"""POWER's claims and relations against the catalogue. The kit passes over a name that it lacks."""

import re

import pytest
from kit.events.like import BUILT_IN, model_lines
from support import boot, pmukit


@pytest.mark.parametrize("model", ["power8", "power9", "power10"])
def test_every_name_is_one_of_the_models(model: str) -> None:
    used = {name for table in model_lines(model)[0].fields["tables"].split(",")
            for line in (BUILT_IN / f"{table}.tbl").read_text().splitlines()
            if line.startswith(("claim ", "relation ")) for name in re.findall(r"PM_\w+", line)}
    known = {event["name"] for event in pmukit("list", "PM_*", "--model", model).of("event")}
    assert len(used) > 100 and used <= known


@pytest.mark.parametrize("machine", ["power9", "power10"])
def test_a_tenth_is_claimed_and_a_quarter_can_be_judged(machine: str) -> None:
    """Only the POWER image has the benchmarks that must force each claim."""
    result = boot(machine, "lint", "list coverage")
    core = result["list coverage"].one("coverage")
    assert result.status == 0
    assert core["claimed"] >= 0.1 * core["events"]
    assert core["claimed"] + core["related"] >= 0.25 * core["events"]
