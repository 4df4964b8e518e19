"""`make run` with the nightly script, on silicon with a defect; and a real serial log."""

import json
import subprocess
from collections import Counter

import pytest

from kit.boot import Boot, Session
from kit.report.diff import Change, compare
from reporting import Page, formats, run_of
from support import ROOT, boot

FAILING = {"dtlb-load-misses", "DTLB_LOAD_MISSES.WALK_COMPLETED",
           "DTLB_LOAD_MISSES.WALK_COMPLETED_1G", "dtlb-store-misses",
           "DTLB_STORE_MISSES.WALK_COMPLETED", "DTLB_STORE_MISSES.WALK_COMPLETED_1G"}


def make_run(out, options):
    """Boots the image that is already in build/, and leaves the results in `out`."""
    return subprocess.run(["make", "--old-file=all", "run", f"BUILD={out}",
                           f"BOOT_OPTIONS={options}"], cwd=ROOT, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    out = tmp_path_factory.mktemp("night")
    script = (ROOT / "examples/nightly/autorun.txt").read_text()
    (out / "script").write_text(script.replace("\nvalidate\n", "\nvalidate dtlb\n"))  # quicker
    return out, make_run(out, f"--script {out}/script --defect dtlb-1g-uncounted")


def test_make_run_writes_the_page_and_keeps_the_status(night):
    out, made = night
    assert made.returncode and "Error 1" in made.stderr
    page = Page((out / "report.html").read_text())
    assert page.text.startswith("Simulated These") and "Failed Simulated Intel" in page.text
    assert "misses load walks of 1G pages" in page.text.partition("by benchmark")[0]
    assert {row[0] for row in page.cells if row[2:3] == ["fail"]} == FAILING


def test_the_report_agrees_with_the_kit(night):
    lines = (night[0] / "results.jsonl").read_text()
    checks = Counter(record["verdict"] for record in map(json.loads, lines.splitlines())
                     if record["type"] == "check")
    run = run_of(lines)
    shown = formats(run)
    assert [trouble.kind for trouble in run.troubles] == ["status"]
    assert Counter(row["verdict"] for row in shown.rows if row["type"] == "check") == checks
    assert int(shown.xml.get("failures")) == checks["fail"] == len(FAILING)


def test_a_raw_serial_log_can_be_compared_with_a_results_file(night):
    raw = b""
    with Session(Boot("skx", commands=["validate dtlb-load-misses", "poweroff"],
                      read_only=True)) as session:
        while session.running:
            raw += session.poll()
    assert b"\x1b[" in raw and b"BdsDxe" in raw
    log = run_of(raw)
    assert log.outcome == "pass" and log.simulated

    comparison = compare(log, run_of((night[0] / "results.jsonl").read_bytes()))
    assert comparison.compared == sum(check.verdict != "skip" for check in log.checks)
    assert not comparison.tally["drift"]
    assert Change("new failure", "dtlb-load-misses (CPU 0)", "dtlb-load-1g",
                  "pass -> fail: measured 0, expected 0.83125 to 1.1 (too few)") \
        in comparison.changes


def test_a_boot_that_never_starts_leaves_no_stale_page(tmp_path):
    (tmp_path / "report.html").write_text("Passed")
    made = make_run(tmp_path, "--defect no-such-defect")
    assert "Error 2" in made.stderr and not (tmp_path / "report.html").exists()


def test_a_quick_run_is_whole_and_compares_by_verdict():
    def run(options, *defects):
        commands = [f"selftest {options}", f"validate dtlb branch {options}"]
        records = boot("power-isa", *commands, defects=defects).outcome.records
        return run_of("\n".join(map(json.dumps, records)))

    full, quick, broken = run(""), run("--quick"), run("--quick", "direct-misses-only")
    assert (quick.outcome, quick.marks) == ("pass", ["quick method", "simulated"])
    assert not compare(full, quick).changes and compare(full, quick).compared > 40
    assert not broken.incomplete and int(formats(broken).xml.get("failures"))
    worse, better = ({change.kind for change in compare(*runs).changes}
                     for runs in ((quick, broken), (broken, quick)))
    assert worse == {"new failure", "new error"} and better == {"fixed"}
