"""Built-in relations and signatures, on the booted kit."""

import pytest
from kit.report.assembly import assemble
from kit.report.diff import compare
from kit.report.record import Record
from support import boot, write_files

TABLES = {
    "events.tbl": """\
event MY.TAKEN    event=0xc4 umask=0x20
event MY.BRANCHES event=0xc4 umask=0x00
event MY.NOTHING  event=0xfe umask=0x00
event MY.NEVER    event=0xfd umask=0x00 unsupported="it hangs"
""",
    "relations.tbl": """\
relation my-sum     "r00fe = BR_INST_RETIRED.NEAR_CALL + BR_INST_RETIRED.NEAR_RETURN"
relation store-port "branches <= instructions"
"""}
SIGNATURES = "validate --all MY.* BR_INST_RETIRED.NEAR_CALL --table events.tbl"
RELATIONS = ("validate relations UOPS_RETIRED.STALL_CYCLES my-sum store-port two-load-ports "
             "three-load-port? --table relations.tbl")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("tables"), TABLES)


@pytest.fixture(scope="module")
def healthy(tables):
    return boot("skx", SIGNATURES, RELATIONS, files=tables)


def test_builtin_relations_that_hold_are_only_counted(healthy):
    command = healthy[RELATIONS]
    passed = command.of("relation", verdict="pass", builtin=True)
    assert passed and len(passed) + 1 == command.one("summary")["relations_passed"]
    assert not any(relation["name"] in healthy.console for relation in passed)
    assert {check["event"] for check in command.of("check")} == {"my-sum", "store-port"}
    assert not command.of("verdict")


def test_an_event_brings_in_no_builtin_relation(healthy):
    assert not healthy[SIGNATURES].of("relation")


def test_a_users_relation_replaces_a_builtin_one(healthy):
    assert healthy[RELATIONS].one("relation", name="store-port").items() >= dict(
        text="branches <= instructions", verdict="pass", builtin=False).items()


def test_a_relation_of_another_model_shows_only_if_named_in_full(healthy):
    command = healthy[RELATIONS]
    assert command.one("relation", name="two-load-ports")["verdict"] == "skip"
    assert not command.of("relation", name="three-load-ports")


def test_a_broken_relation_names_the_event_with_no_claim(healthy):
    command = healthy[RELATIONS]
    relation = command.one("relation", name="my-sum")
    assert command.status == 1 and relation["suspects"] == ["r00fe"]


def test_each_countable_event_has_one_signature(healthy):
    command = healthy[SIGNATURES]
    assert command.status == 0
    assert {each["event"]: each["follows"] for each in command.of("signature")} == {
        "MY.TAKEN": "near-taken-branches", "MY.BRANCHES": "branches", "MY.NOTHING": None}
    assert "never moves" in command.one("signature", event="MY.NOTHING")["text"]
    assert command.one("verdict")["slopes"].keys() == \
        command.one("signature", event="MY.TAKEN")["slopes"].keys()
    assert command.one("summary").items() >= {"signatures": 3, "still": 1}.items()


def test_a_defect_shows_in_a_diff_of_signatures_and_noise_does_not(healthy, tables):
    def run_of(run):
        records = [{"type": "run"}, *run[SIGNATURES].records,
                   {"type": "end", "status": 0}]
        return assemble("run", map(Record, records))[0]

    faulty = boot("skx", SIGNATURES, files=tables, seed=1,
                  defects=["branches-taken-only", "noisy", "smi-noise"])
    assert faulty.status == 0, "no claim that was judged sees the defect"
    assert [(change.kind, change.subject)
            for change in compare(run_of(healthy), run_of(faulty)).changes] == \
        [("changed signature", "MY.BRANCHES (CPU 0)")]
