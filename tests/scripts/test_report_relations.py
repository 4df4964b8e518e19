"""Relations, the checks of `exec -expect`, and the command that repeats a verdict."""

import pytest

from kit.report.diff import compare
from reporting import boot, check, formats, run_of, verdict

MARKUP = "=<script>a</script> <= b"


def relation(word, **fields):
    return {"type": "relation", "name": "l2-reads", "text": "A = B + C", "verdict": word,
            "reason": "off on cache-l2", "cpu": 0, **fields}


def test_a_failed_relation_is_in_every_format():
    run = run_of(boot(relation("fail", text=MARKUP), relation("pass", name="other")))
    shown = formats(run)
    assert run.outcome == "fail" and "2 verdicts: 1 fail, 1 pass" in shown.text
    assert MARKUP in shown.text and "script" not in shown.page.tags
    assert ["l2-reads", MARKUP, "fail", "off on cache-l2"] in shown.page.cells
    assert shown.messages("failure") == ["fail: off on cache-l2"]
    assert [(row["type"], row["claim"]) for row in shown.rows] == \
        [("relation", f"'{MARKUP}"), ("relation", "A = B + C")]
    assert ["l2-reads", "fail", "pass"] in formats(run, run_of(boot(relation("pass")))).page.cells


def test_a_relation_is_counted_and_takes_no_events_checks():
    records = [verdict("pass", 1), relation("pass", name="walks"), check(),
               {"type": "summary", "passed": 2}]
    assert run_of(boot(*records)).outcome == "pass"
    del records[1]
    assert run_of(boot(*records)).outcome == "incomplete"


@pytest.mark.parametrize("old, new, kinds, status", [
    (["pass"], ["pass"], [], 0),
    (["pass"], ["fail"], ["new failure"], 1),
    (["fail"], ["pass"], ["fixed"], 0),
    (["pass"], ["inconclusive"], ["lost coverage"], 1),
    (["pass"], [], ["lost coverage"], 1),
    ([], ["pass"], ["new coverage"], 3),
])
def test_relations_are_compared(old, new, kinds, status):
    compared = compare(*(run_of(boot(*map(relation, words))) for words in (old, new)))
    assert ([change.kind for change in compared.changes], compared.status) == (kinds, status)


def test_exec_checks_need_no_verdict():
    run = run_of(boot(check("fail", 2.0, benchmark="exec", claim=None)))
    shown = formats(run)
    assert run.outcome == "fail" and not run.incomplete
    assert "exec: measured 2" in shown.text and len(shown.messages("failure")) == 1


def test_a_failure_shows_how_to_repeat_it():
    shown = formats(run_of(boot(verdict("fail", 2, repeat=MARKUP), check(benchmark="loop:k"),
                                check("fail", 0.0, benchmark="loop:u"))))
    assert f"Repeat: {MARKUP}" in shown.page.text and "script" not in shown.page.tags
    assert f"repeat: {MARKUP}" in shown.xml.find(".//failure").text
    assert [row["benchmark"] for row in shown.rows] == ["loop:k", "loop:u"]


def of_relation(word, **fields):
    return check(word, 2.0, event="l2-reads", code="0x0", claim="A = B + C", **fields)


def test_a_relation_has_its_checks_and_its_suspect():
    diagnosis = {"type": "diagnosis", "event": "l2-reads", "claim": "A = B + C", "cpu": 0,
                 "text": "the suspect is A"}
    run = run_of(boot(relation("fail", checks=2), of_relation("pass"),
                      of_relation("fail", benchmark="cache-l2"), diagnosis,
                      {"type": "summary", "relations_failed": 1}))
    shown = formats(run)
    assert not run.incomplete and "1 verdict: 1 fail" in shown.text
    assert "cache-l2: measured 2" in shown.text and "diagnosis: the suspect is A" in shown.text
    [failure] = shown.xml.iter("failure")
    assert "the suspect is A" in failure.text and "cache-l2: measured 2" in failure.text
    assert "Events by benchmark" not in shown.page.text
    assert [(row["type"], row["claim"]) for row in shown.rows] == \
        [(kind, "A = B + C") for kind in ("relation", "check", "check")]


def test_only_a_builtin_relation_may_lack_its_checks():
    assert run_of(boot(relation("pass", checks=80, builtin=True))).outcome == "pass"
    assert run_of(boot(relation("pass", checks=80, builtin=False))).outcome == "incomplete"
    assert run_of(boot({"type": "summary", "relations_skipped": 1})).outcome == "incomplete"


def test_hundreds_of_builtin_relations_take_one_line():
    run = run_of(boot(*(relation("skip" if number % 3 else "pass", name=f"r{number}", builtin=True)
                        for number in range(300))))
    assert formats(run).text.splitlines()[1:] == ["  300 built-in relations: 100 pass, 200 skip"]
    assert len(formats(run, run).text.splitlines()) == 4


def test_a_mended_builtin_relation_has_lost_no_checks():
    old = run_of(boot(relation("fail", builtin=True), of_relation("fail")))
    compared = compare(old, run_of(boot(relation("pass", builtin=True))))
    assert [change.kind for change in compared.changes] == ["fixed"]


@pytest.mark.parametrize("signal, status", [(0.02, 3), (1, 1)])
def test_a_relation_that_barely_moved_may_be_skipped_next_time(signal, status):
    old = run_of(boot(relation("pass", builtin=True, signal=signal)))
    assert compare(old, run_of(boot(relation("skip", builtin=True)))).status == status
