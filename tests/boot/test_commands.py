"""The commands that need hardware, on one simulated machine."""

import pytest
from support import boot

PASTE = "event MY.WALKS event=0x08 umask=0x0e claim=load-walks desc=\"typed; at the prompt\""
EVENTS = "instructions,INST_RETIRED.ANY,branches:u,llc-loads,r00c5,r00c4"
COMMANDS = [
    "info",
    "stat -e instructions,branches,r10c4,dtlb-load-misses,l1-dcache-loads,cycles branch-not-taken",
    "stat -e cpu/event=0xc0,name=mine/,instructions:u loop iterations=12345",
    "stat -e dtlb-load-misses dtlb-load-4k pages=16",
    "stat -e MEM_LOAD_RETIRED.L2_HIT cache-l1 size=128K",
    "stat -e instructions loop iterations=0",
    "stat -e instructions loop pages=4",
    "stat -e instructions dtlb-laod-4k",
    f"encode -e {EVENTS} --trace",
    f"stat -e {EVENTS} loop samples=1 --trace",
    "msr read 0xdead",
    "msr write 0x38e 1",
    "msr write 0xc1 0x1234",
    "msr read 0xc1",
    "validate --cpu 2",
    "validate --model amdzen3",
    PASTE,
    "event BAD event=0x100",
    "validate my.*",
    "list my. --json",
]


@pytest.fixture(scope="module")
def run():
    return boot("skl", *COMMANDS)


def counts(command):
    return {count["event"]: count["value"] for count in command.of("count")}


def test_info(run):
    info = run["info"]
    assert info.one("pmu").items() >= dict(version=4, counters=4, width=48, fixed=3).items()
    assert info.one("processor")["threads"] == 2
    assert [cache["size"] for cache in info.of("cache")] == [32 << 10, 256 << 10, 2 << 20]
    assert [(tlb["loads"], tlb["second_level"]) for tlb in info.of("tlb")] == [
        (64, 1536), (32, 1536), (4, 16)]


def test_stat_leaves_no_overhead_in_a_count(run):
    found = counts(run[COMMANDS[1]])
    assert found.pop("cycles") >= 14000 / 4  # the most that retire in one
    assert found == {"instructions": 14000, "branches": 4000, "r10c4": 3000,
                     "dtlb-load-misses": 0, "l1-dcache-loads": 0}
    assert counts(run[COMMANDS[2]]) == {"mine": 8 * 12345, "instructions:u": 8 * 12345}


def test_stat_takes_a_size(run):
    assert counts(run[COMMANDS[3]]) == {"dtlb-load-misses": 0}
    assert counts(run[COMMANDS[4]])["MEM_LOAD_RETIRED.L2_HIT"] > 750


@pytest.mark.parametrize("text, message", [
    (COMMANDS[5], "iterations takes a number from 1 to"),
    (COMMANDS[6], "unknown parameter 'pages'"),
    (COMMANDS[7], "did you mean 'dtlb-load-4k'?"),
    ("validate --cpu 2", "there is no CPU '2'; give 0 to 1"),
    ("validate --model amdzen3", "this CPU has an intel one"),
    ("event BAD event=0x100", "field 'event': 0x100 is too wide"),
])
def test_bad_input(run, text, message):
    assert run[text].status == 2 and message in run[text].said()


def test_encode_prints_the_program_that_runs_and_touches_nothing(run):
    encode, stat = run[COMMANDS[8]], run[COMMANDS[9]]
    planned = [(write["address"], write["value"]) for write in encode.of("write", phase="setup")]
    made = iter((access["address"], access["value"])
                for access in stat.of("access", access="write"))
    assert not encode.of("access")
    assert ("0x10f", "0x1") in planned, "counter 3 needs the TSX erratum's workaround"
    assert all(write in made for write in planned), "each must follow the one before it"


def test_a_faulting_msr_is_a_message(run):
    for text in "msr read 0xdead", "msr write 0x38e 1":
        assert run[text].status == 3 and "#GP" in run[text].said("error")
    assert run["msr read 0xc1"].one("register")["value"] == "0x1234"


def test_a_pasted_line_lasts(run):
    assert run["validate my.*"].verdicts() == {"MY.WALKS": "pass"}
    assert run["list my. --json"].one("event")["description"] == "typed; at the prompt"
    assert '{"type":"event","name":"MY.WALKS"' in run.console


def test_the_gravest_status_wins(run):
    assert run.status == 2


def test_a_table_edited_on_the_stick_changes_the_next_run(tmp_path):
    table, stick = tmp_path / "bringup.tbl", tmp_path / "stick.img"
    command = "validate dtlb-load-misses --table bringup.tbl"
    line = "event DTLB_LOAD_MISSES.WALK_COMPLETED event=0x08 umask={}\r\n"

    table.write_text(line.format("0x06"))
    first = boot("skx", command, files=[table], keep_image=stick)
    table.write_text(line.format("0x0e"), encoding="utf-16")
    second = boot("skx", command, files=[table], image=stick)

    assert first[command].failed() == {"dtlb-load-misses": {"dtlb-load-1g"}}
    assert second.status == 0 and second[command].one("verdict")["code"] == "0xe08"
    assert first[command].one("tables") != second[command].one("tables")
    assert "0001.jsonl" in first.console and "0002.jsonl" in second.console
