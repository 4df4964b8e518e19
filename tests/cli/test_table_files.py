"""Tables and scripts as people write them, and `lint`."""

import pytest
from support import pmukit

TABLE = """\
# A board's own events
format 1
event Mine.Walks event=0x08 umask=0x0e counters=1-2 claim=load-walks \
desc="it's ""quoted""; <b>\u00e9"
generic walks Mine.Walks
"""

SAVED_AS = {
    "crlf": TABLE.replace("\n", "\r\n").encode(),
    "cr": TABLE.replace("\n", "\r").encode(),
    "utf-8 mark": TABLE.encode("utf-8-sig"),
    "utf-16le": TABLE.replace("\n", "\r\n").encode("utf-16"),
    "utf-16be": ("\ufeff" + TABLE).encode("utf-16-be"),
    "no final newline": TABLE.rstrip().encode(),
    "spacing": TABLE.replace(" umask", "\t\u00a0umask").replace("\n", " \t\n\n \t").encode(),
    "case": TABLE.replace("event", "EVENT").replace("0x0e", "0X0E").replace("lo", "Lo").encode(),
    "comments": TABLE.replace("\n", " # don't mind this\n").encode(),
}


def test_a_table_adds_events(with_table):
    assert with_table(TABLE, "list", "walks").one("event", name="walks").items() >= {
        "code": "0xe08", "claim": "load-walks", "description": 'it\'s "quoted"; <b>\u00e9'}.items()
    assert with_table(TABLE, "encode", "-e", "walks").one("encoding")["counter"] == 1


@pytest.mark.parametrize("way", SAVED_AS)
def test_however_it_was_saved(with_table, way):
    """The records include the tables' hash."""
    clean = with_table(TABLE, "list", "walks").records
    assert with_table(SAVED_AS[way], "list", "walks").records == clean


def test_an_override_keeps_the_claim_and_reaches_generic_names(with_table):
    line = "event dtlb_load_misses.walk_completed event=8 umask=6"
    event = with_table(line, "list", "dtlb-load-misses").one("event")
    assert (event["code"], event["claim"]) == ("0x608", "load-walks")
    assert with_table(line + " claim=none", "list", "dtlb_load_misses.walk_completed").of(
        "event")[0]["claim"] is None


def test_bytes_that_are_not_utf8_stay_valid_json(with_table):
    event = with_table(b'event X.Y event=1 desc="caf\xe9 \x1b[2J\\"', "list", "x.y").one("event")
    assert event["description"] == "caf\ufffd \x1b[2J\\"


@pytest.mark.parametrize("line, message", [
    ("event A event=0x100", "field 'event': 0x100 is too wide"),
    ("event A event=8 umsk=1", "unknown field 'umsk'; did you mean 'umask'?"),
    ("event A event=8 umask = 1", "field 'umask': it needs a value"),
    ("event A event=8,umask=1", "field 'event': '8,umask=1' is not a"),
    ("event A event=8 event=9", "field 'event': an earlier field"),
    ("event A claim=loads", "field 'event' is missing"),
    ("event A event=8 counters=0-99", "field 'counters'"),
    ("event A event=8 claim=load-wlaks", "field 'claim': unknown quantity 'load-wlaks'; did you"),
    ("event A event=8 claim=branches+calls", "counts calls twice"),
    ("event A event=8 needs=umask3", "did you mean 'umask2'?"),
    ('event A event=8 desc="open', "quote is never closed"),
    ("event A,B event=8", "event strings reserve"),
    ("event event=8", "expected 'event NAME' before any field"),
    ("evnet A event=8", "did you mean 'event'?"),
    ("pmu cpu_atmo", "did you mean 'cpu_atom'?"),
    ("limit 0x1c4 mask=0xff counters=0", "bits outside the mask"),
    ('erratum E event=A benchmarks=* source="s"', "must give the erratum's size"),
    ("format 2", "this pmukit reads up to format 1"),
    ('{"Events": [', "scripts/import-events"),
    pytest.param("#" * 70000, "longer than the limit of 64 KiB", id="long"),
])
def test_a_bad_line_names_its_file_line_and_field(with_table, line, message):
    command = with_table(f"event GOOD event=1\n\n{line}\n", "list")
    error = command.one("error")
    assert command.status == 2 and not command.of("event")
    assert (error["file"], error["line"]) == ("my.tbl", 3) and message in error["message"]


def test_what_is_not_a_table_is_refused_briefly(with_table, tmp_path):
    assert "no byte-order mark" in with_table(TABLE.encode("utf-16-le"), "list").said()
    assert len(with_table("rubbish\n" * 100000, "list").of("error")) == 21
    for path, message in ("/dev/zero", "limit of 64 MiB"), (tmp_path, "cannot be read"):
        assert message in pmukit("list", "--model", "skylake", "--table", path).said()


def test_lint_passes_a_sound_table(with_table):
    command = with_table(TABLE.replace("0x0e", "0x0c"), "lint")
    assert (command.status, command.said(), command.one("lint")["events"]) == (0, "", 2)


def test_lint_finds_every_kind_of_mistake(with_table):
    command = with_table("""\
event TWICE event=0x11
event twice event=0x12
event ONE event=0x13
event OTHER event=0x13
event WIDE event=0x14 cmask=256
event NOWHERE event=0x15 counters=6
event CONFINED event=0xc0 umask=1 counters=0
generic lost DTLB_LOAD_MISSES.WALK_COMPLETE
generic circle circle
event LIAR event=0x08 umask=0x0e claim=store-walks
event BEYOND event=0x16 counters=0-11
""", "lint")
    found = {error["line"]: error["message"] for error in command.of("error", file="my.tbl")}
    wanted = {1: "duplicate name", 4: "same encoding, 0x13, as 'ONE'", 5: "too wide",
              6: "impossible", 7: "impossible",
              8: "did you mean 'DTLB_LOAD_MISSES.WALK_COMPLETED'?",
              9: "points nowhere", 10: "but another claim", 11: "which this PMU lacks"}
    assert command.status == 1 and found.keys() == wanted.keys()
    for line, message in wanted.items():
        assert message in found[line]


def test_a_table_with_nothing_in_it_is_pointed_out(with_table):
    assert "changes nothing" in with_table("# exported\n", "list", "branches").said("warning")
