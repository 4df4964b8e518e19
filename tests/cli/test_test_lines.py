"""The table lines that give tests: quantities, benchmarks, counts, relations and geometry."""

import pytest
from support import pmukit

EXAMPLE = """\
quantity  fp-scalar-double-adds exact default=0
quantity  fp-scalar-double-fmas exact default=0
quantity  locked-loads exact default=0 desc="Retired loads with a LOCK prefix"
benchmark lock-inc asm="lock inc dword ptr [r14]"
expect    lock-inc instructions=1 loads=1 stores=1 locked-loads=1
event     MY.LOCKS event=0xd0 umask=0x21 claim=locked-loads
event     MY.SCALAR event=0xc7 umask=0x01 claim=fp-scalar-double-adds+2*fp-scalar-double-fmas
relation  l2-reads "L2_RQSTS.ALL_DEMAND_DATA_RD = L2_RQSTS.DEMAND_DATA_RD_HIT + \
L2_RQSTS.DEMAND_DATA_RD_MISS" within=5%
"""

# Line 3 is the one under test.
BEFORE = "quantity q exact default=0\nbenchmark b hex=90\n"

QUANTITY_MISTAKES = [
    ("quantity", "expected 'quantity NAME'"),
    ("quantity exact default=0", "'exact' is a word of the table format"),
    ("quantity a+b", "which claims reserve"),
    ("quantity " + "a" * 128, "a name has 1 to 127 characters"),
    ("quantity a default=zero", "field 'default': 'zero' is not one of 0, open"),
    ("quantity a exact=yes", "field 'exact': it is a flag"),
    ("quantity a exat", "did you mean 'exact'?"),
    ("quantity a ceiling=5%", "field 'ceiling': '5%' is not a number"),
    ("quantity a ceiling=1000001", "field 'ceiling': it is at most 1000000"),
    ("quantity a family=", "a name has 1 to 127 characters"),
    ("quantity a arch=arm", "unknown architecture: 'arm'"),
    ("quantity a page=8k", "field 'page': '8k' is not one of"),
    ("quantity a part-of=lods", "field 'part-of': unknown quantity 'lods'; did you mean 'loads'?"),
    ("quantity q part-of=q", "cannot be a part of itself"),
    ("quantity a sum=a", "field 'sum': unknown quantity 'a'"),
    ("quantity a sum=loads+", "field 'sum': a quantity is missing"),
    ("quantity a sum=branches+returns", "counts returns twice"),
    ("quantity a sum=loads+stores default=0", "field 'default': a sum has none of its own"),
    ("quantity q sum=loads", "'q' is a basic quantity already (my.tbl:1)"),
    ("quantity walks sum=load-walks+stlb-hits", "the built-in sum 'walks' cannot change"),
]

BENCHMARK_MISTAKES = [
    ("benchmark asm=nop", "expected 'benchmark NAME'"),
    ("benchmark c", "'c' has no code"),
    ("benchmark c hex_init=90", "'c' has no code"),
    ("benchmark c* hex=90", "which patterns and records reserve"),
    ("benchmark c hex=9", "two hex digits at '9'"),
    ("benchmark c hex=90 asm=nop", "only one of the fields 'asm', 'code' and 'hex'"),
    ('benchmark c asm="mov rax, rbz"', "'rbz' is neither a register nor a label"),
    ('benchmark c asm="nop\n  nop\nexpect c instructions=2', "quote is never closed"),
    ("benchmark c hex=90 asm_int=nop", "did you mean 'asm_init'?"),
    ("benchmark c code=missing.bin", "there is no file 'missing.bin'"),
    ("benchmark c like=lop", "unknown benchmark 'lop'; did you mean 'loop'?"),
    ("benchmark c hex=90 needs=avx3", "field 'needs': 'avx3' is not one of sse,"),
    ("benchmark c hex=90 for=kit", "field 'for': 'kit' is only for the built-in code"),
    ("benchmark kit-loop hex=90", "belongs to probe and selftest"),
    ("benchmark c hex=90 layout=tlbs", "field 'layout': 'tlbs' is not one of"),
    ("benchmark c hex=90 page=2m", "field 'page': it goes with layout=tlb"),
    ("benchmark c like=loop level=2", "field 'level': it goes with layout=tlb or cache"),
    ("benchmark c hex=90 layout=tlb level=3", "the layout 'tlb' takes level=1, 2 or beyond"),
    ("benchmark c hex=90 layout=pattern ones=0.3", "a number of eighths"),
    ("benchmark c hex=90 layout=flushed step=100", "field 'step': it is a multiple of 64"),
    ("benchmark c hex=90 layout=flushed step=8192", "the most is 4096"),
    ("benchmark c hex=90 layout=cache step=192", "'step' is a power of two"),
    ("benchmark c hex=90 layout=cache access=fetch", "access=fetch needs 'fill'"),
    ("benchmark c hex=90 layout=cache fill=" + "90" * 65, "field 'fill': it has at most 64 bytes"),
    ("benchmark c hex=90 remote", "'remote' goes with layout=flushed"),
    ("benchmark c like=itlb-4k fill=" + "90" * 9, "with layout=tlb it has at most 8 bytes"),
    ("benchmark c hex=90 partner=peer", "field 'partner': it goes with layout=placed"),
    ("benchmark c hex=90 layout=placed state=modified", "field 'state': it needs a 'partner'"),
    ("benchmark c hex=90 layout=placed access=run", "'placed' takes access=load or store"),
    ("benchmark c hex=90 layout=placed partner=peer remote", "'remote' does not go with"),
]

EXPECT_MISTAKES = [
    ("expect q=1", "expected 'expect BENCHMARK'"),
    ("expect lop q=1", "unknown benchmark 'lop'; did you mean 'loop'?"),
    ("expect kit-loop q=1", "belongs to probe and selftest"),
    ("expect b", "expected counts after the benchmark"),
    ("expect b q", "expected QUANTITY=COUNT"),
    ("expect b q = 1", "no spaces around the '='"),
    ("expect b instrucions=1", "did you mean 'instructions'?"),
    ("expect b q=1,loads=1", "'1,loads=1' is not a count"),
    ("expect b q=-1", "'-1' is not a count"),
    ("expect b q=1-2", "rising range such as 0.5..1"),
    ("expect b q=2..1", "'2..1' is not a count"),
    ("expect b q=1000001", "a count is at most 1000000"),
    ("expect b q=1 loads=1 Q=2", "is given twice"),
    ("expect b 2*q=1", "has a coefficient, which only a claim may have"),
    ("expect b q?=1", "has a '?', which only a claim may have"),
]

RELATION_MISTAKES = [
    ('relation "A = B"', "expected 'relation NAME'"),
    ("relation r", "in quotes"),
    ("relation r A = B", "in quotes"),
    ('relation r "A + B"', "expected events and one of '=', '<=' and '>='"),
    ('relation r "1 = 1"', "expected events"),
    ('relation r "A = B +"', "an event or a number is missing"),
    ('relation r "A < B"', "exactly one of '=', '<=' and '>='"),
    ('relation r "A => B"', "exactly one of '=', '<=' and '>='"),
    ('relation r "A = B = C"', "exactly one of '=', '<=' and '>='"),
    ('relation r "A = B C"', "'B C' is not one event"),
    ('relation r "A = B?"', "'B?' is not one event"),
    ('relation r "A = B * 2"', "'B' is not a coefficient"),
    ('relation r "A = 0 * B"', "'0' is not a coefficient above 0"),
    ('relation r "A = 1001 * B"', "up to 1000"),
    ('relation r "A = 1000001"', "a number is at most 1000000"),
    ('relation r "A = B / 2"', "each side is a plain sum"),
    ('relation r "A = 2 * (B + C)"', "each side is a plain sum"),
    ('relation r "A = B" within=5', "field 'within': expected a percentage"),
    ('relation r "A = B" within=100%', "below 100"),
    ('relation r "A = B" withn=5%', "did you mean 'within'?"),
    ('relation r within=5% "A = B"', "it goes after the relation's text"),
    ('relation r "A = ' + " + ".join("B" * 64) + '"', "at most 64 terms"),
]

OTHER_MISTAKES = [
    ("cache size=1M", "expected 'cache LEVEL'"),
    ("core isa=3.0", "expected 'core NAME'"),
    ("core Soft isa=2.06", "field 'isa': '2.06' is not"),
    ("core Soft block=48", "field 'block': it is a power of two"),
    ("core Soft memory=64", "is an M missing?"),
    ("core Soft timebase=100", "it is in hertz"),
    ("core Soft pages=64k", "4k must be among them"),
    ("core Soft features=vsx", "vsx needs fp and altivec"),
    ("core Soft features=none,fp", "'none' stands alone"),
    ("core Soft pvr=0x100000000", "field 'pvr'"),
    ("core A-name-that-is-too-long", "at most 15 characters"),
    ("cache l4 size=1M", "unknown level: 'l4'"),
    ("cache l1", "expected size=, line=, ways= or victim"),
    ("cache l1 size=32", "is a K missing?"),
    ("cache l3 size=1.5M", "field 'size': '1.5M' is not a"),
    ("cache l3 size=8G", "too large"),
    ("cache l1 line=48", "field 'line': it is a power of two"),
    ("cache l1 line=0", "field 'line': it is a power of two"),
    ("cache l2 victim", "only L3"),
    ("tlb 8k loads=1", "unknown page size: '8k'"),
    ("tlb 4k", "expected loads=, stores=, second=, fetches="),
    ("tlb 4k load=64", "did you mean 'loads'?"),
    ("tlb 4k loads=65536", "the most is 65535"),
    ("arch", "expected 'arch NAME'"),
    ("arch i386 arm", "unknown architecture: 'arm'"),
    ("event A event=1 claim=q*2", "field 'claim': 'q' is not a coefficient"),
    ("event A event=1 claim=0*q", "'0' is not a coefficient above 0"),
    ("event A event=1 claim=1001*q", "up to 1000"),
    ("event A event=1 claim=q++loads", "a quantity is missing"),
    ("event A event=1 claim=q+2*q", "counts q twice"),
    ("event A event=1 claim=later", "define it first on a 'quantity' line"),
]

MISTAKES = (QUANTITY_MISTAKES + BENCHMARK_MISTAKES + EXPECT_MISTAKES + RELATION_MISTAKES
            + OTHER_MISTAKES)


def findings(command):
    return {error["line"]: error["message"] for error in command.of("error", file="my.tbl")}


@pytest.mark.parametrize("line, message", MISTAKES, ids=[line[:50] for line, _ in MISTAKES])
def test_a_mistake_has_a_file_a_line_and_a_cause(with_table, line, message):
    command = with_table(f"{BEFORE}{line}\n", "list", "benchmarks")
    error = command.one("error")
    assert command.status == 2 and not command.of("benchmark")
    assert (error["file"], error["line"]) == ("my.tbl", 3) and message in error["message"]


def test_the_example_is_listed_encoded_and_sound(with_table):
    assert with_table(EXAMPLE, "list", "quantities").one("quantity", name="locked-loads")[
        "description"] == "Retired loads with a LOCK prefix"
    assert with_table(EXAMPLE, "list", "benchmarks").of("benchmark", name="lock-inc")
    assert [event["claim"] for event in with_table(EXAMPLE, "list", "MY.*").of("event")] == [
        "locked-loads", "fp-scalar-double-adds+2*fp-scalar-double-fmas"]
    assert with_table(EXAMPLE, "encode", "-e", "MY.LOCKS").one("encoding")["code"] == "0x21d0"
    # The built-in claim of MY.SCALAR's code has more than additions.
    lint = with_table(EXAMPLE, "lint")
    assert "but only a part of its claim" in lint.said("warning")
    assert (lint.status, lint.one("lint")["mistakes"]) == (0, 0)


@pytest.mark.parametrize("claim, listed", [
    ('"stores + 2 * loads"', "2*loads+stores"),
    ("0.5*LOADS+stores?", "0.5*loads+stores?"),
    ("3*direct-calls+3*indirect-calls", "3*calls"),
    ("direct-calls+2*indirect-calls", "direct-calls+2*indirect-calls"),
    ("taken-branches+far-branches+cond-not-taken-branches", "branches"),
])
def test_a_claim_is_listed_in_its_shortest_spelling(with_table, claim, listed):
    assert with_table(f"event X.Y event=1 claim={claim}", "list", "x.y").one("event")[
        "claim"] == listed


@pytest.mark.parametrize("text", [
    "cycles>=instructions", "cycles == instructions", "0.25*instructions <= cycles + 2",
    "branch-misses - branches <= 0", "cpu/event=0xc0,cmask=1/ <= r3c:u",
    "cycles\t\u2265\u00a02 \u00d7 branches \u2212 instructions",
])
def test_relations_as_people_write_them(with_table, text):
    lint = with_table(f'relation r "{text}" within=2.5%', "lint")
    assert (lint.status, lint.said()) == (0, "")


def test_a_relation_may_have_the_terms_of_libpfm(tmp_path):
    (tmp_path / "my.tbl").write_text(
        'relation r "instr_retired:NBOGUSNTAG:thr=1 <= instr_retired:NBOGUSNTAG"')
    lint = pmukit("lint", "my.tbl", "--model", "netburst", cwd=tmp_path)
    assert (lint.status, lint.said()) == (0, "")


def test_lines_keep_their_numbers_after_code_of_several_lines(with_table):
    table = 'benchmark b asm="\n  nop # it\'s idle\n  nop"\nexpect b instructions=two\n'
    for ending in "\n", "\r\n":
        assert findings(with_table(table.replace("\n", ending), "lint")).keys() == {4}


def test_the_hash_does_not_depend_on_how_lines_of_code_end(with_table):
    table = 'benchmark b hex="90\n  90\n\n  90"\nexpect b instructions=3\n'
    hashes = {with_table(table.replace("\n", ending), "list", "benchmarks").one("tables")["tables"]
              for ending in ("\n", "\r\n", "\r", " \t\n")}
    assert len(hashes) == 1


def test_counts_for_a_refused_benchmark_point_to_its_line(with_table):
    found = findings(with_table("benchmark b hex=9\nexpect b loads=1\n", "lint"))
    assert "because of the mistake in line 1" in found[2]


def test_another_architecture_s_tests_are_passed_over(with_table):
    table = """\
arch ppc64le
benchmark theirs asm="
    addi r5, r5, 1" needs=vsx
expect theirs instructions=1
arch i386 x86-64
benchmark ours hex=90
arch any
quantity foreign arch=ppc64le
"""
    names = {record["name"] for subject in ("benchmarks", "quantities")
             for record in with_table(table, "list", subject).records if "name" in record}
    assert names & {"theirs", "ours", "foreign"} == {"ours"}


def test_a_later_line_changes_only_the_fields_that_it_gives(with_table):
    listed = with_table('quantity calls desc="BL"\nquantity returns desc="BLR"', "list",
                        "quantities")
    assert listed.one("quantity", name="calls", sum=True, family="branch")["description"] == "BL"
    assert listed.one("quantity", name="returns", family="branch")["description"] == "BLR"


def test_a_code_file_is_found_beside_its_table_or_as_typed(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/my.tbl").write_text("benchmark a code=a.bin\nbenchmark b code=b.bin\n")
    (tmp_path / "lab/a.bin").write_bytes(b"\x90")
    (tmp_path / "b.bin").write_bytes(b"\x90")
    listed = pmukit("list", "benchmarks", "--table", "lab/my.tbl", cwd=tmp_path)
    assert listed.of("benchmark", name="a") and listed.of("benchmark", name="b")


def test_the_tables_hash_follows_a_code_file(tmp_path):
    def hash_with(code):
        (tmp_path / "a.bin").write_bytes(code)
        return pmukit("list", "benchmarks", "--table", "my.tbl", cwd=tmp_path).one("tables")

    (tmp_path / "my.tbl").write_text("benchmark a code=a.bin\n")
    assert hash_with(b"\x90") == hash_with(b"\x90") != hash_with(b"\x90\x90")


def test_lint_finds_every_kind_of_mistake(with_table):
    lint = with_table("""\
event TWICE event=0x11 claim=loads+loads-from-l1
benchmark paused hex=043f81c2b113b5f0
benchmark uneven hex=90
expect uneven calls=1 direct-calls=2
benchmark swollen hex=90
expect swollen loads=1 loads-from-l1=2
relation lost "cycles >= instructons"
relation again "cycles >= 0"
relation again "cycles >= 1"
benchmark double hex=90
benchmark double hex=9090
quantity unused default=0
""", "lint")
    wanted = {1: "'loads-from-l1' is a part of 'loads'", 2: "marker for pausing",
              3: "expects of calls contradicts", 5: "more of loads-from-l1 than of loads",
              7: "did you mean 'instructions'?", 8: "duplicate name", 10: "duplicate name"}
    assert lint.status == 1 and findings(lint).keys() == wanted.keys()
    for line, message in wanted.items():
        assert message in findings(lint)[line]
    assert "my.tbl:12: no benchmark causes 'unused'" in lint.said("warning")


@pytest.mark.parametrize("fields, counts, twin", [
    ("exact default=0", "expect b q=1 r=1", "q"),
    ("default=0", "expect b q=1 r=1.02", "q"),
    ("exact default=0", "expect b q=1 r=2", None),
    ("exact default=0", "expect b q=1 r=1\nexpect c r=1", None),
    ("exact default=0", "expect b q=1 r=1\nexpect c q=open r=1", "q"),
    ("exact default=0", "expect b q=1 r=open\nexpect c q=open r=1", "q"),
    ("exact default=0", "expect branch-far r=1\nexpect interrupt r=1..2\nexpect exception r=1..2",
     "far-branches"),
    ("exact default=open", "expect b r=1", "load-walks-4k"),
])
def test_lint_names_two_quantities_that_no_benchmark_tells_apart(with_table, fields, counts, twin):
    lint = with_table(f"quantity q {fields}\nquantity r {fields}\n"
                      f"benchmark b hex=90\nbenchmark c hex=90\n{counts}\n", "lint")
    assert lint.status == (1 if twin else 0)
    assert not twin or f"no benchmark tells 'r' from '{twin}'" in findings(lint)[2]


def many(count):
    return "".join(f"quantity q{n} exact default=0\nbenchmark b{n} hex=90\nexpect b{n} q{n}=1\n"
                   f"event E{n} event={n % 64 + 0x10} umask={n // 64} cmask=77 "
                   f"claim=q{n // 2}+2*returns\n" for n in range(count))


def test_thousands_of_quantities(with_table):
    table = many(8000)
    assert len(with_table(table, "list", "quantities").of("quantity", family="user")) == 8000
    assert with_table(table, "list", "E7999").one("event")["claim"] == "2*returns+q3999"
    lint = with_table(table + "quantity twin exact default=0\nexpect b7000 twin=1\n", "lint")
    assert "no benchmark tells 'twin' from 'q7000'" in lint.one("error")["message"]


WIDE = ("".join(f"quantity q{n} default=0\n" for n in range(8000))
        + "quantity all sum=" + "+".join(f"q{n}" for n in range(8000)) + "\nbenchmark b hex=90\n")


@pytest.mark.parametrize("start, line, message", [
    ("", "quantity q{}", "more quantities than the limit of 16384"),
    ("", "benchmark b{} hex=90", "more benchmarks than the limit of 16384"),
    (BEFORE, "expect b calls=1..{}9", "at most 32 sums"),
    (BEFORE, "expect b branches+lines-from-l2=0 # {}", "than the limit of 1048576"),
    (WIDE, "expect b all=1 # {}", "at most 256 parts"),
    (WIDE, "event E{} event=1 claim=all", "than the limit of 1048576"),
    (WIDE + "expect b all=0\n", "benchmark b{} like=b", "than the limit of 1048576"),
], ids=["quantities", "benchmarks", "sums", "counts", "parts", "claims", "copies"])
def test_reading_stops_soon_after_a_limit(with_table, start, line, message):
    command = with_table(start + "\n".join(map(line.format, range(200000))), "list", "quantities")
    first, *_, last = command.of("error")
    assert command.status == 2 and message in first["message"]
    assert "giving up" in last["message"] and last["line"] == first["line"] + 19
