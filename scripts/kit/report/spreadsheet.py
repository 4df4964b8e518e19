"""CSV: a row for each result, which carries its run's identity and outcome."""

import csv
import io
from collections.abc import Iterator

from .diff import Comparison
from .model import Judgement, Run
from .signatures import names, survey

COLUMNS = ("type", "event", "code", "claim", "benchmark", "cpu", "socket", "counter", "verdict",
           "expected", "low", "high", "measured", "unit", "samples", "reason", "diagnosis",
           "run", "outcome", "status", "complete", "simulated", "processor", "model", "signature",
           "microcode", "host", "platform")

_Row = dict[str, str | float | None]


def _cell(value: str | float | None) -> str | float | None:
    """A leading apostrophe keeps a spreadsheet from running a text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def _samples(samples: tuple[float, ...] | list[float]) -> str:
    return f"[{' '.join(map(str, samples))}]" if samples else ""


def _judgement_rows(judgement: Judgement) -> Iterator[_Row]:
    subject = judgement.subject
    shared: _Row = {"event": subject.event, "code": subject.code,
                    "claim": subject.relation or subject.claim,
                    "cpu": subject.cpu, "socket": subject.socket}
    diagnosis = "; ".join(judgement.diagnoses)
    if subject.relation:
        yield {"type": "relation", **shared, "verdict": judgement.verdict,
               "reason": judgement.reason, "diagnosis": diagnosis}
    elif not judgement.telling:
        yield {"type": "verdict", **shared, "counter": subject.pinned,
               "verdict": judgement.verdict, "reason": judgement.reason, "diagnosis": diagnosis}
    for check in judgement.checks:
        yield {"type": "check", **shared, "benchmark": check.benchmark, "counter": check.counter,
               "verdict": check.verdict, "expected": check.expected, "low": check.low,
               "high": check.high, "measured": check.measured, "samples": _samples(check.samples),
               "reason": check.reason, "diagnosis": diagnosis if check.verdict == "fail" else ""}


def _signature_rows(run: Run) -> Iterator[_Row]:
    """A row for each event that has no claim, with its highest slope."""
    for signature in run.signatures:
        subject = signature.subject
        if not subject.claim:
            yield {"type": "signature", "event": subject.event, "code": signature.encoding,
                   "cpu": subject.cpu, "socket": subject.socket,
                   "benchmark": signature.peak if signature.moves else "",
                   "measured": signature.slopes.get(signature.peak), "reason": signature.text}
    for group in survey(run).twins:
        yield {"type": "twins", "event": " ".join(names(group)), "reason": group[0].text}


def _rows(run: Run) -> Iterator[_Row]:
    for trouble in run.troubles:
        yield {"type": trouble.kind, "reason": trouble.text,
               "verdict": run.outcome if trouble.kind == "status" else trouble.kind}
    if run.outcome == "unjudged":
        yield {"type": "status", "verdict": "unjudged", "reason": "no event or counter was judged"}
    for judgement in run.judgements:
        yield from _judgement_rows(judgement)
    yield from _signature_rows(run)
    for count in run.results("count"):
        iterations = count.text("iterations")
        yield {"type": "count", "measured": count.number("value"),
               "unit": f"in {iterations} iterations" if "per_iteration" in count.fields else "",
               "samples": _samples(count.numbers("samples")),
               **{key: count.text(key)
                  for key in ("event", "code", "benchmark", "cpu", "socket", "counter")}}
    for finding in run.findings:
        yield {"type": "finding", "event": finding.name, "cpu": finding.cpu,
               "verdict": finding.verdict, "expected": finding.claimed, "measured": finding.value,
               "low": finding.low, "high": finding.high, "unit": finding.unit,
               "reason": finding.remark}
    for candidate in run.results("candidate"):
        ties = " ".join(candidate.texts("ties"))
        yield {"type": "candidate", "event": " ".join(candidate.texts("names")),
               "code": candidate.text("code"), "cpu": candidate.text("cpu"),
               "reason": f"rank {candidate.text('rank')}" + (f"; ties with {ties}" if ties else "")}


def _change_rows(comparison: Comparison) -> Iterator[_Row]:
    for change in comparison.changes:
        yield {"type": "change", "event": change.subject, "benchmark": change.benchmark,
               "verdict": change.kind, "reason": change.text}


def render(runs: list[Run], comparison: Comparison | None) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, COLUMNS, extrasaction="ignore")
    writer.writeheader()
    for run in runs:
        shared: _Row = {"run": run.name, "outcome": run.outcome, "status": run.status,
                        "complete": "no" if run.incomplete else "yes",
                        "simulated": "yes" if run.simulated else "no", **run.identity}
        for row in [*(_change_rows(comparison) if comparison else ()), *_rows(run)]:
            writer.writerow({key: _cell(value) for key, value in {**shared, **row}.items()})
    return out.getvalue()
