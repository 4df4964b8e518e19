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
