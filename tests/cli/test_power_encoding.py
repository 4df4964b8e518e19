"""The POWER back-end and tables, through `encode`, `list` and `lint`."""

import shutil
from pathlib import Path

import pytest
from oracle.program import records
from support import PROGRAM, ROOT, pmukit

MODELS = ["power-architected-v1", "power8", "power9", "power9-dd1", "power9-dd2.1", "power9-dd2.2",
          "power10", "power10-dd1"]
CTRL, MMCR3, MMCR2, MMCRA, MMCR0, MMCR1 = 152, 754, 785, 786, 795, 798
OPROFILE = [line.split() for line in
            Path(__file__).with_name("power-oprofile.txt").read_text().splitlines()
            if not line.startswith("#")]


def kit(*arguments, status=0):
    command = pmukit(*arguments)
    assert command.status == status, command.said()
    return command


def encode(model, events, *options, kind="encoding"):
    return kit("encode", "--model", model, "-e", events, *options).of(kind)


def registers(model, events, *options, phase="setup"):
    writes = encode(model, events, *options, kind="write")
    assert {(write["pass"], write["space"]) for write in writes} == {(0, "spr")}
    return {int(write["address"], 16): int(write["value"], 16)
            for write in writes if write["phase"] == phase}


def refusal(model, events):
    return kit("encode", "--model", model, "-e", events, status=2).said("error")


@pytest.mark.parametrize("model, code, mmcr1, mmcra, others", [
    ("power8", 0x3e054, 0x00e0000000005400, 0x40000000000, {}),
    ("power8", 0x0d8b8, 0xd0000008b8000000, 0x40000000000, {}),
    ("power9", 0x4d05e, 0x000d00000000005e, 0x80000000000, {}),
    ("power9", 0x0488c, 0x400000808c000000, 0x80000000000, {}),
    ("power9", 0x401e0, 0x00000000000000e0, 0x1, {}),
    ("power10", 0x010000046080, 0x0006000000000080, 0x82000000000, {MMCR2: 0x8}),
    ("power10", 0x1340000001c040, 0xc000000040000000, 0x82000000000, {MMCR3: 0x0134 << 48}),
    # DD1 has POWER8's one-bit combine and threshold position.
    ("power9-dd1", 0x0488c, 0x400000088c000000, 0x80000000000, {}),
    ("power9-dd1", 0x05_12_200101ec, 0xec000000, 0x5_00011201, {}),
    ("power9", 0x05_12_200101ec, 0xec000000, 0x5 << 45 | 0x11201, {}),
    # The fabric match takes the place of the threshold's ends, on POWER8 alone.
    ("power8", 0x12_00030156, 0x12 << 36 | 0x5600, 0x40000000001, {}),
    ("power9", 0x12_00030156, 0x5600, 0x1201, {}),
    ("power8", 0x61c042, 0xc000800042000000, 0x40000000000, {}),
    ("power8", 0x21c042, 0xc000000042000000, 0x40000000000, {}),
    ("power9", 0x21c042, 0xc000800042000000, 0x80000000000, {}),
    ("power9", 1 << 50 | 0x1001e, 0x1e000000, 0x40000000000, {}),
    ("power10", 0x1021e, 1 << 45 | 0x1e000000, 0x82000000000, {}),
    ("power10", 0x35340401e0, 0xe0, 0x2000013551, {}),
])
def test_worked_encodings(model, code, mmcr1, mmcra, others):
    written = registers(model, f"r{code:x}")
    expected = {MMCR1: mmcr1, MMCRA: mmcra, MMCR2: 0, CTRL: 1, **others}
    assert {spr: written[spr] for spr in expected} == expected
    assert (MMCR3 in written) == (model == "power10")


@pytest.mark.parametrize("value, stored", [(200, 200), (1000, 0x100 | 250), (261120, 0x500 | 255)])
def test_power10_threshold_is_a_plain_number(value, stored):
    mmcra = registers("power10", f"cpu/r200101ec,thresh_cmp={value}/")[MMCRA]
    assert mmcra >> 45 == stored


@pytest.mark.parametrize("model, tables", [("power-architected-v1", {"architected_v1"}),
                                           ("power8", {"architected_v1", "power8"})])
def test_every_oprofile_event(model, tables):
    assert len(OPROFILE) == 90
    for table, name, text, counters in OPROFILE:
        if table not in tables:
            continue
        code = int(text, 16)
        (encoding,), written = encode(model, name), registers(model, name)
        assert (encoding["code"], encoding["counter"]) == (text, int(counters[0])), name
        counter = encoding["counter"]
        fields = (code >> 12 & 15) << 60 - 4 * counter | (code & 255) << 24 - 8 * counter \
            if counter < 4 else 0
        assert (written[MMCR1], written[MMCRA] & 1) == (fields, code >> 8 & 1), name


def test_old_names_and_codes():
    assert encode("power8", "pm_ierat_miss")[0]["code"] == "0x100f6"
    assert "unknown event" in refusal("power8", "PM_PPC_CMPL")
    assert "unknown event" in refusal("power-architected-v1", "PM_BR_CMPL")
    for model in "power-architected-v1", "power8":
        assert not kit("list", "--model", model).of("event", code="0x300ea")
        assert registers(model, "r300ea")[MMCRA] & 1 == 0
        assert registers(model, "PM_THRESH_EXC_1024")[MMCRA] & 1 == 1


@pytest.mark.parametrize("model", ["power-architected-v1", "power8", "power9", "power10"])
@pytest.mark.parametrize("wrong, right", [("60005", "0x600f4"), ("50009", "0x500fa")])
def test_oprofiles_mistakes_are_refused_with_the_reason(model, wrong, right, tmp_path):
    table = tmp_path / "old.tbl"
    table.write_text(f"event OLD event=0x{wrong}\ngeneric older r{wrong}\n")
    first, second = kit("lint", table, "--model", model, status=1).of("error")
    for message in refusal(model, f"r{wrong}"), first["message"], second["message"]:
        assert right in message and "mistake" in message


@pytest.mark.parametrize("model, branches, instructions", [
    ("power8", "0x10068", "0x2"), ("power9", "0x4d05e", "0x2"), ("power9-dd2.2", "0x4d05e", "0x2"),
    ("power9-dd1", "0x10012", "0x200f2"), ("power10", "0x2f04a", "0x500fa"),
    ("power10-dd1", "0x4d05e", "0x500fa")])
def test_generic_names_follow_the_revision(model, branches, instructions):
    encodings = encode(model, "branches,branch-instructions,instructions")
    codes = {encoding["event"]: encoding["code"] for encoding in encodings}
    assert codes == {"branches": branches, "branch-instructions": branches,
                     "instructions": instructions}


def test_dd1_never_uses_pmc5():
    events = "r2,r2,r2,r2,r500fa"
    assert {e["pass"] for e in encode("power9", events)} == {0}
    assert {e["counter"] for e in encode("power9-dd1", events)} == {0, 1, 2, 3}


def test_blacklists_hold_by_name_and_by_code_on_their_revision_only(tmp_path):
    assert "DD2.1" in refusal("power9-dd2.1", "r100f4")
    assert "DD2.2" in refusal("power9-dd2.2", "PM_DTLB_MISS_4K")
    assert encode("power9-dd2.2", "r100f4,PM_DTLB_MISS")
    assert encode("power9-dd2.1", "r2c056")
    assert encode("power9", "r100f4,r2c056,r4003c")
    assert [e["event"] for e in encode("power9-dd2.2", "PM_DTLB_MISS*")] == ["PM_DTLB_MISS"]
    table = tmp_path / "anyway.tbl"
    table.write_text("refuse 0x2c056 reason=none\n")
    assert encode("power9-dd2.2", "r2c056", "--table", table)


def test_alternative_codes_save_a_pass():
    assert [e["counter"] for e in encode("power8", "{PM_DTLB_MISS,PM_LD_MISS_L1}")] == [2, 3]
    assert registers("power8", "PM_DTLB_MISS,PM_LD_MISS_L1")[MMCR1] == 0xfcf0
    six = "cycles,instructions,r100fc,r200fa,r300fc,r400f6"
    assert [e["counter"] for e in encode("power9", "{%s}" % six)] == [5, 4, 0, 1, 2, 3]
    assert "PMC3" in refusal("power10", "{r300fc,r3e054}")


@pytest.mark.parametrize("model, events, reason", [
    ("power9", "r4d05e,r400f6", "can use only PMC4"),
    ("power8", "r101e0,r10201e0", "sampling mode"),
    ("power8", "r100f8,r200201e6", "threshold"),
    ("power8", "r100030156,r20004f152", "fabric match"),
    ("power8", "r61c042,r42c048", "cache select"),
    ("power8", "PM_DATA_ALL_FROM_L2,PM_DATA_FROM_L3", "cache select"),
    ("power8", "PM_INST_FROM_L2,PM_INST_ALL_FROM_L3", "cache select"),
    ("power8", "PM_DATA_ALL_FROM_L2,PM_DATA_FROM_L3MISS", "cache select"),
    ("power8", "PM_INST_ALL_FROM_L2,PM_L1_ICACHE_MISS", "cache select"),
    ("power8", "r61c042,rfe", "cache select"),
    ("power8", "r61c042,r24c042", "cache select"),  # without bit 22, bit 21 asks for nothing
    ("power9", "r21c042,r200fa", "cache select"),
    ("power9", "r200101e8,r400201e6", "threshold"),
    ("power9", "r16080,r26082", "bank"),
    ("power9", "r16080,r4d05e", "bank"),
    ("power10", "r10000046080,r26880", "L2/L3 select"),
    ("power10", "r102f8,r200fa", "radix scope"),
])
def test_group_constraints(model, events, reason):
    assert reason in refusal(model, "{%s}" % events)
    assert [e["pass"] for e in encode(model, events)] == [0, 1]


@pytest.mark.parametrize("model, events", [
    ("power9", "r100f8,r200201e6"), ("power8", "r61c042,r200fa"), ("power8", "r16080,r26082"),
    ("power9", "r16080,r26880,r36080,r46880"), ("power9", "r21c042,r500fa,r600f4")])
def test_groups_that_are_allowed(model, events):
    assert {e["pass"] for e in encode(model, "{%s}" % events)} == {0}


def test_power8s_demand_events_never_run_with_prefetches_selected():
    """IBM's text has MMCR1[16] and [17] add prefetches to each of these."""
    events = "PM_DATA_*FROM_*,PM_INST_*FROM_L2*,PM_INST_*FROM_L3*,PM_INST_*FROM_*MEM*"
    select = {write["pass"]: int(write["value"], 16) >> 46 & 3
              for write in encode("power8", events, kind="write")
              if int(write["address"], 16) == MMCR1}
    found = {(e["event"].split("_FROM_")[0], select[e["pass"]]) for e in encode("power8", events)}
    assert found == {("PM_DATA", 0), ("PM_INST", 0), ("PM_DATA_ALL", 2), ("PM_INST_ALL", 1)}


def test_power9_selects_the_l2_bank_on_pmc4():
    assert registers("power9", "r16080")[MMCR1] == 0x6006000080000080
    assert 3 not in {e["counter"] for e in encode("power9", "r16080,r2,r2,r2,r2") if not e["pass"]}


@pytest.mark.parametrize("model, event, reason", [
    ("power8", "r7001e", "PMC7"), ("power9", "r5001e", "0x500fa"), ("power8", "r41e", "0x400"),
    ("power9", "r21e", "0x200"), ("power9-dd1", "r400000000001e", "0x4000000000000"),
    ("power10", "r800000000000001e", "0x8000000000000000"), ("power8", "r116080", "MMCRC"),
    ("power9", "r30401e0", "reserved"), ("power9", "rc0401e0", "reserved"),
    ("power10", "r100401e0", "reserved"), ("power10", "rf200101ec", "reserved"),
    ("power8", "r8000200101ec", "mantissa"), ("power9", "cpu/r1e,config1=1/", "config1"),
    ("power9", "cpu/r46080,l2l3_sel=1/", "power10-codes"),
    ("power10", "cpu/r200101ec,thresh_cmp=261121/", "261120")])
def test_impossible_codes(model, event, reason):
    assert reason in refusal(model, event)


@pytest.mark.parametrize("model, code", [("power9", 1 << 50 | 0x41e), ("power10", 1 << 22 | 0x41e)])
def test_a_tables_terms_have_its_models_layout(model, code, tmp_path):
    table = tmp_path / "terms.tbl"
    table.write_text("event MINE pmcxsel=0x1e combine=1 sdar_mode=1\n")
    assert int(encode(model, "MINE", "--table", table)[0]["code"], 16) == code


def test_one_write_each_way_gates_the_counters():
    assert registers("power9", "r2", phase="start") == {MMCR0: 0x10}
    assert registers("power9", "r2", phase="stop") == {MMCR0: 0x80000010}
    assert registers("power9", "r500fa", phase="start") == {MMCR0: 0}
    assert registers("power10", "r500fa", phase="start") == {MMCR0: 0x300}


def test_rings_freeze_each_counter_apart():
    assert registers("power9", "r100f8:k,r200fa:u,r300fc")[MMCR2] == 3 << 61 | 1 << 54 | 1 << 48


@pytest.mark.parametrize("model", MODELS)
def test_tables_lint_with_and_without_the_catalogue(model, tmp_path):
    (alone,) = (r for r in records("lint", "--model", model, program=shutil.copy(PROGRAM, tmp_path))
                if r["type"] == "lint")
    full = kit("lint", "--model", model).one("lint")
    assert alone["events"] < 200
    assert full["events"] > 600 or model == "power-architected-v1"


@pytest.mark.parametrize("model, different", [
    ("power8", {"PM_MRK_DATA_FROM_L2MISS", "PM_BR_2PATH", "PM_BR_MRK_2PATH"} |
     {f"PM_{kind}_EXC_{n}" for kind in ("L1MISS_LAT", "RC_LIFETIME")
      for n in (32, 256, 1024, 2048)}),
    ("power9", {"PM_RUN_CYC", "PM_RUN_INST_CMPL"}),
    ("power10", {"PM_RUN_CYC", "PM_CYC", "PM_INST_CMPL"})])
def test_built_in_codes_are_perfs_but_for_those_that_say_why_not(model, different):
    def codes(*options):
        listed = kit("list", "PM_*", "--model", model, *options)
        return {(event["name"], event["code"]) for event in listed.of("event")}

    theirs = codes("--table", PROGRAM.parent / f"events/{model}.tbl")
    assert {name for name, _ in codes() - theirs} == different


def test_the_architecture_alone_has_none_of_ibms_codes_or_fields():
    """On IBM's cores the second of each would be counted with 0x2 or 0x1e."""
    values = registers("power-isa", "instructions,cycles,instructions:u,cycles:u")
    assert values[MMCR1] in (0xf00000fa, 0x00f400fa, 0xfef40000) and values[MMCRA] == 0
    assert "unknown event" in refusal("power-isa", "PM_ST_FIN")


def test_every_cores_line_is_sound():
    assert not kit("lint", "--model", "power-isa", ROOT / "events/power-cores.tbl").of("error")
