"""Gives imported events the claims and generic names of an earlier model, by event name.

No code is ever inherited: codes change meaning between generations, and names mostly do not.
"""

import difflib
from collections.abc import Iterator
from pathlib import Path

from . import BadInput
from .table import Line, Section, read_lines

BUILT_IN = Path(__file__).resolve().parents[3] / "events"

# The features that CPUID does not report.
TABLE_FEATURES = {"smi-count", "prefetch-control", "smi-event"}


def built_in_models() -> dict[str, list[Line]]:
    """Each model's lines in events/models.tbl: on a hybrid part, one for each core type."""
    models: dict[str, list[Line]] = {}
    for line in read_lines(BUILT_IN / "models.tbl"):
        if line.keyword == "model":
            models.setdefault(line.operands[0].lower(), []).append(line)
    return models


def model_lines(name: str, option: str = "--like") -> list[Line]:
    models = built_in_models()
    if name.lower() not in models:
        close = difflib.get_close_matches(name.lower(), models, 1)
        hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(models)}"
        raise BadInput(f"{option}: no built-in table for the model {name!r}; {hint}")
    return models[name.lower()]


def table_lines(model: list[Line], pmu: str) -> Iterator[Line]:
    """The lines of the model's own tables, for its core type that is nearest to `pmu`."""
    by_type = {line.fields.get("pmu", "cpu"): line for line in reversed(model)}
    nearest = (pmu, "cpu_atom") if pmu == "cpu_lowpower" else (pmu,)
    chosen = next((by_type[name] for name in nearest if name in by_type), model[0])
    for table in filter(None, chosen.fields.get("tables", "").split(",")):
        current = "cpu"
        for line in read_lines(BUILT_IN / f"{table}.tbl"):
            if line.keyword in ("pmu", "box"):
                current = line.operands[0].lower()
            if current in ("cpu", chosen.fields.get("pmu")):
                yield line


def inherit(section: Section, model: list[Line]) -> list[str]:
    """Adds to the section what it can take from the model, and returns a report."""
    claims: dict[str, str] = {}
    spelling: dict[str, str] = {}
    generics: dict[str, Line] = {}
    for line in table_lines(model, section.pmu):
        if line.keyword == "pmu":
            section.features |= TABLE_FEATURES & set(line.fields.get("features", "").split(","))
        elif line.keyword == "generic":
            generics[line.operands[0].lower()] = line
        elif line.keyword == "event" and "claim" in line.fields:
            claims[line.operands[0].lower()] = line.fields["claim"]
            spelling[line.operands[0].lower()] = line.operands[0]
        elif line.keyword == "claim":
            for name in line.operands[:-1]:
                claims[name.lower()], spelling[name.lower()] = line.operands[-1], name
    claims = {name: claim for name, claim in claims.items() if claim != "none"}
    generics = {name: line for name, line in generics.items() if line.operands[1] != "none"}

    usable = {event.name.lower(): event for event in section.events if not event.unsupported}
    for name in claims.keys() & usable.keys():
        usable[name].claim = claims[name]
    lost_claims = sorted(spelling[name] for name in claims.keys() - usable.keys())

    lost_generics = []
    for name, line in sorted(generics.items()):
        if target := usable.get(line.operands[1].lower()):
            fields = (f"{key}={value}" for key, value in line.fields.items())
            section.rules.append(" ".join(["generic", name, target.name, *fields]))
        else:
            lost_generics.append(f"{name} ({line.operands[1]})")

    report = [
        f"{section.pmu}: inherited {len(claims) - len(lost_claims)} of {len(claims)} claims and "
        f"{len(generics) - len(lost_generics)} of {len(generics)} generic names "
        f"from {model[0].operands[0]}"
    ]
    report += (f"  not found: {name}" for name in lost_claims + lost_generics)
    return report
