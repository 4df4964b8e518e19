"""The `claim` line, which gives a claim to an event without repeating its code."""

import pytest


def listed(with_table, table, name):
    event = with_table(table, "list", name).one("event", name=name)
    return event["code"], event["claim"]


def test_it_keeps_the_code_of_each_event(with_table):
    table = "claim baclears.any LSD.UOPS calls"
    assert listed(with_table, table, "BACLEARS.ANY") == ("0x1e6", "calls")
    assert listed(with_table, table, "LSD.UOPS") == ("0x1a8", "calls")


def test_it_reaches_generic_names_and_outlasts_a_new_code(with_table):
    name = "DTLB_LOAD_MISSES.WALK_COMPLETED"
    table = f"claim {name} store-walks\nevent {name} event=0x49 umask=0x0e"
    assert listed(with_table, table, "dtlb-load-misses") == ("0xe49", "store-walks")


def test_none_withdraws_a_claim(with_table):
    assert listed(with_table, "claim instructions none", "instructions") == ("0xc0", None)


@pytest.mark.parametrize("line, message", [
    ("claim LSD.UOPZ loads", "did you mean 'LSD.UOPS'"),
    ("claim LSD.UOPS lods", "lods"),
    ("claim LSD.UOPS loads+loads-from-l1", "twice"),
    ("claim LSD.UOPS", "expected 'claim EVENT SUM'"),
    ("claim LSD.UOPS claim=loads", "expected 'claim EVENT SUM'"),
])
def test_a_bad_line_is_refused(with_table, line, message):
    result = with_table(line, "list", "LSD.UOPS")
    assert result.status == 2
    assert message in result.said("error")
